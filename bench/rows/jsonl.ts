import { CYCLE, mainnetStore } from "../support/mainnet-store.js";
import { runCommand } from "../support/processes.js";
import { checkOutput, sdkRate } from "../support/reference.js";
import { inTurns, type Row, short, timesAtLeast, whole } from "../support/row.js";
import { everything } from "../support/selections.js";

const LEDGERS = 40 * CYCLE;

export async function* measure(): AsyncGenerator<Row> {
  const { args } = (await mainnetStore()).first(LEDGERS);
  let found = 0;
  const { sdk, rate } = await inTurns(5, {
    sdk: sdkRate,
    async rate() {
      const { cpuSeconds, output } = await runCommand(["scan", ...args, "--threads", "1"], { oneCore: true });
      found = await checkOutput(output, LEDGERS, everything.wanted);
      return LEDGERS / cpuSeconds;
    },
  });
  yield {
    work: `${everything.name} to jsonl, one core (${whole(found)} in ${LEDGERS} ledgers)`,
    figure: `${short(rate)} ledgers/s, ${short((rate * found) / LEDGERS)} lines/s: ${short(rate / sdk)} times the SDK`,
    baseline: `SDK ${short(sdk)} ledgers/s`,
    target: timesAtLeast(10, rate / sdk),
  };
}
