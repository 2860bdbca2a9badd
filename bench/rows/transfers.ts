import { CYCLE, mainnetStore } from "../support/mainnet-store.js";
import { runCommand } from "../support/processes.js";
import { checkOutput, readStoreWith, sdkRate } from "../support/reference.js";
import { type Row, short, whole } from "../support/row.js";
import { usdcTransfers, xlmTransfers } from "../support/selections.js";

const LEDGERS = 400 * CYCLE;

export async function* measure(): AsyncGenerator<Row> {
  const { args } = (await mainnetStore()).first(LEDGERS);
  const sdk = await sdkRate();
  const zstd = await readStoreWith("zstd", LEDGERS / 2);
  for (const { name, flags, wanted } of [usdcTransfers, xlmTransfers]) {
    const { cpuSeconds, output } = await runCommand(["scan", ...args, ...flags, "--threads", "1"], { oneCore: true });
    const found = await checkOutput(output, LEDGERS, wanted);
    const rate = LEDGERS / cpuSeconds;
    yield {
      work: `${name} from a zstd store, one core (${whole(found)} in ${whole(LEDGERS)} ledgers)`,
      figure: `${short(rate)} ledgers/s: ${short(rate / sdk)} times the SDK, ${short((100 * rate) / zstd)}% of zstd alone`,
      baseline: `SDK ${short(sdk)} ledgers/s; zstd alone ${short(zstd)}`,
      target: { text: "50 times, and 55%", met: rate >= 50 * sdk && rate >= 0.55 * zstd },
    };
  }
  const rust = await readStoreWith("xdr-json", 2 * CYCLE);
  yield {
    work: "The same store through @stellar/stellar-xdr-json and JSON.parse",
    figure: `${short(rust)} ledgers/s: ${short(rust / sdk)} times the SDK`,
  };
}
