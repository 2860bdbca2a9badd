import { CYCLE, mainnetStore } from "../support/mainnet-store.js";
import { runCommand } from "../support/processes.js";
import { checkOutput, sdkRate } from "../support/reference.js";
import { type Row, short, timesAtLeast, whole } from "../support/row.js";
import { everything } from "../support/selections.js";

const LEDGERS = 40 * CYCLE;

export async function* measure(): AsyncGenerator<Row> {
  const { args } = (await mainnetStore()).first(LEDGERS);
  const sdk = await sdkRate();
  const { cpuSeconds, output } = await runCommand(["scan", ...args, "--threads", "1"], { oneCore: true });
  const found = await checkOutput(output, LEDGERS, everything.wanted);
  const rate = LEDGERS / cpuSeconds;
  yield {
    work: `${everything.name} to jsonl, one core (${whole(found)} in ${LEDGERS} ledgers)`,
    figure: `${short(rate)} ledgers/s, ${short(found / cpuSeconds)} lines/s: ${short(rate / sdk)} times the SDK`,
    baseline: `SDK ${short(sdk)} ledgers/s`,
    target: timesAtLeast(6, rate / sdk),
  };
}
