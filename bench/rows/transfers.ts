import { CYCLE, mainnetStore } from "../support/mainnet-store.js";
import { runCommand } from "../support/processes.js";
import { checkOutput, readStoreWith, sdkRate } from "../support/reference.js";
import { inTurns, type Row, short, whole } from "../support/row.js";
import { usdcTransfers, xlmTransfers } from "../support/selections.js";

const LEDGERS = 400 * CYCLE;

export async function* measure(): AsyncGenerator<Row> {
  const { args } = (await mainnetStore()).first(LEDGERS);
  const found = new Map<string, number>();
  const scanOf =
    ({ name, flags, wanted }: typeof usdcTransfers) =>
    async () => {
      const { cpuSeconds, output } = await runCommand(["scan", ...args, ...flags, "--threads", "1"], { oneCore: true });
      found.set(name, await checkOutput(output, LEDGERS, wanted));
      return LEDGERS / cpuSeconds;
    };
  const { sdk, zstd, inPlace, usdc, xlm } = await inTurns(5, {
    sdk: sdkRate,
    zstd: () => readStoreWith("zstd", LEDGERS / 4),
    inPlace: () => readStoreWith("zstd-in-place", LEDGERS / 4),
    usdc: scanOf(usdcTransfers),
    xlm: scanOf(xlmTransfers),
  });
  for (const [{ name }, rate] of [
    [usdcTransfers, usdc],
    [xlmTransfers, xlm],
  ] as const) {
    const shareOf = (limit: number) => `${short((100 * rate) / limit)}%`;
    yield {
      work: `${name} from a zstd store, one core (${whole(found.get(name)!)} in ${whole(LEDGERS)} ledgers)`,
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
