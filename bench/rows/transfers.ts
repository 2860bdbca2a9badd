import { CYCLE, mainnetStore } from "../support/mainnet-store.js";
import { runCommand } from "../support/processes.js";
import { checkOutput, readStoreWith, sdkRate } from "../support/reference.js";
import { median, type Row, short, whole } from "../support/row.js";
import { usdcTransfers, xlmTransfers } from "../support/selections.js";

const LEDGERS = 400 * CYCLE;
/** A shared machine's speed drifts, so the scans and their baselines take turns, and each rate is a median. */
const ROUNDS = 5;

export async function* measure(): AsyncGenerator<Row> {
  const { args } = (await mainnetStore()).first(LEDGERS);
  const assets = [usdcTransfers, xlmTransfers].map((asset) => ({ ...asset, found: 0, rates: [] as number[] }));
  const baselines: { sdk: number; zstd: number; inPlace: number }[] = [];
  while (baselines.length < ROUNDS) {
    baselines.push({
      sdk: await sdkRate(),
      zstd: await readStoreWith("zstd", LEDGERS / 4),
      inPlace: await readStoreWith("zstd-in-place", LEDGERS / 4),
    });
    for (const asset of assets) {
      const command = ["scan", ...args, ...asset.flags, "--threads", "1"];
      const { cpuSeconds, output } = await runCommand(command, { oneCore: true });
      asset.found = await checkOutput(output, LEDGERS, asset.wanted);
      asset.rates.push(LEDGERS / cpuSeconds);
    }
  }
  const baseline = (name: "sdk" | "zstd" | "inPlace") => median(baselines.map((round) => round[name]));
  const [sdk, zstd, inPlace] = [baseline("sdk"), baseline("zstd"), baseline("inPlace")];
  for (const { name, found, rates } of assets) {
    const rate = median(rates);
    const shareOf = (limit: number) => `${short((100 * rate) / limit)}%`;
    yield {
      work: `${name} from a zstd store, one core (${whole(found)} in ${whole(LEDGERS)} ledgers)`,
      figure: `${short(rate)} ledgers/s: ${short(rate / sdk)} times the SDK, ${shareOf(zstd)} of zstd alone, ${shareOf(inPlace)} of zstd in place`,
      baseline: `SDK ${short(sdk)} ledgers/s; zstd alone ${short(zstd)}, and in place, into one reused buffer, ${short(inPlace)}`,
      target: { text: "50 times, and 55% of zstd alone", met: rate >= 50 * sdk && rate >= 0.55 * zstd },
    };
  }
  const rust = await readStoreWith("xdr-json", 3 * CYCLE);
  yield {
    work: "The same store through @stellar/stellar-xdr-json and JSON.parse",
    figure: `${short(rust)} ledgers/s: ${short(rust / sdk)} times the SDK`,
  };
}
