import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { hasGo, NO_GO, runGoPeer } from "../support/go-peer.js";
import { CYCLE, mainnetStore } from "../support/mainnet-store.js";
import { runCommand } from "../support/processes.js";
import { checkOutput, decompressionSeconds, readStoreWith, reference, sdkRate } from "../support/reference.js";
import { inTurns, type Row, short, timesAtLeast, whole } from "../support/row.js";
import { rarePayee, usdcTransfers } from "../support/selections.js";

const LEDGERS = 200 * CYCLE;

export async function* measure(): AsyncGenerator<Row> {
  const { args } = (await mainnetStore()).first(LEDGERS);
  const rareAddress = rarePayee((await reference()).occurrences);
  const results = new Map<object, { found: number; printed: Buffer }>();
  const scanOf = (selection: typeof rareAddress) => async () => {
    const command = ["scan", ...args, ...selection.flags, "--threads", "1"];
    const { cpuSeconds, output } = await runCommand(command, { oneCore: true });
    const printed = readFileSync(output);
    results.set(selection, { printed, found: await checkOutput(output, LEDGERS, selection.wanted) });
    return cpuSeconds;
  };
  const { usdc, go, rare, zstd } = await inTurns(5, {
    usdc: scanOf(usdcTransfers),
    async go() {
      if (!hasGo) return Number.NaN;
      const { cpuSeconds, output } = await runGoPeer("transfers", usdcTransfers.contractId, LEDGERS);
      assert(readFileSync(output).equals(results.get(usdcTransfers)!.printed), "Go and Sidereal print different bytes");
      rmSync(output);
      return cpuSeconds;
    },
    rare: scanOf(rareAddress),
    zstd: () => decompressionSeconds(LEDGERS),
  });

  const workOf = (selection: typeof rareAddress) =>
    `${selection.name}, one core, whole process (${whole(results.get(selection)!.found)} in ${whole(LEDGERS)} ledgers)`;
  const timeOf = (seconds: number) => `${short(seconds)} CPU s, ${short(LEDGERS / seconds)} ledgers/s`;
  yield {
    work: workOf(usdcTransfers),
    figure: hasGo ? `${timeOf(usdc)}: ${short(go / usdc)} times the speed of Go` : timeOf(usdc),
    baseline: `go-stellar-sdk's extractors, ${hasGo ? `printing the same bytes, ${timeOf(go)}` : NO_GO}`,
    target: hasGo ? timesAtLeast(1.3, go / usdc) : undefined,
  };
  yield {
    work: workOf(rareAddress),
    figure: `${timeOf(rare)}: ${(Math.ceil((100 * rare) / zstd) / 100).toFixed(2)} times the time of decompression`,
    baseline: `decompression alone, ${timeOf(zstd)}`,
    target: { text: "at most 1.25 times", met: rare <= 1.25 * zstd },
  };

  const [sdk, rust] = [await sdkRate(), await readStoreWith("xdr-json", 3 * CYCLE)];
  yield {
    work: "The same store through other decoders for JavaScript, which select and print nothing",
    figure: `the SDK ${short(sdk)} ledgers/s; @stellar/stellar-xdr-json and JSON.parse ${short(rust)}`,
    baseline: `the scan for ${usdcTransfers.name} is ${short(LEDGERS / usdc / sdk)} times the SDK`,
  };
}
