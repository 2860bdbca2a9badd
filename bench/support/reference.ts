import assert from "node:assert/strict";
import { createReadStream } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { xdr } from "@stellar/stellar-sdk";
import type { Occurrence } from "../../dist/decode/occurrence.js";
import { expectedOccurrences, openLedger } from "../../test/support/oracle.js";
import { CYCLE, decompressFile, FIRST, ledgerPath, mainnetStore, PASSPHRASE } from "./mainnet-store.js";
import { runProgram, start } from "./processes.js";
import { lazy, scratchPath } from "./scratch.js";

export type Reader = "sdk" | "xdr-json";

/** How fast something other than Sidereal gets through the store, and how many transactions it saw in a cycle. */
export async function readStoreWith(reader: Reader, ledgers: number) {
  const { directory } = (await mainnetStore()).first(ledgers + CYCLE);
  const input = { reader, directory, ledgers };
  const { cpuSeconds, result } = await runProgram<{ cpuSeconds: number; result: number }>("read-store", input);
  assert.equal(result, ((await reference()).transactions * ledgers) / CYCLE);
  return ledgers / cpuSeconds;
}

/** The CPU seconds of a whole process that only reads and decompresses the store's first ledgers. */
export async function decompressionSeconds(ledgers: number): Promise<number> {
  const list = scratchPath("files");
  await writeFile(list, (await mainnetStore()).filesOf(ledgers).join("\n"));
  const args = [join(import.meta.dirname, "../programs/decompress-store.js"), list];
  return Number(await start(process.execPath, args, ["ignore", "ignore", "pipe"], { oneCore: true }).succeeded);
}

/** Ledgers a second for decompression and `fromXdr`, with nothing done to the result. */
export const sdkRate = () => readStoreWith("sdk", 3 * CYCLE);

/** What the SDK's full decode finds in the store's first cycle, failed transactions left out, as JSON has it. */
export const reference = lazy(async () => {
  const { directory } = (await mainnetStore()).first(CYCLE);
  const occurrences: Occurrence[] = [];
  let transactions = 0;
  for (let sequence = FIRST; sequence < FIRST + CYCLE; sequence++) {
    const batch = xdr.LedgerCloseMetaBatch.fromXdr(decompressFile(ledgerPath(directory, sequence)));
    const ledger = openLedger(batch.ledgerCloseMetas[0], PASSPHRASE);
    const found = expectedOccurrences(ledger, PASSPHRASE).filter(({ tx }) => tx.status !== "FAILED");
    const asJson = JSON.stringify(found, (_key, value) => (typeof value === "bigint" ? `${value}` : value));
    occurrences.push(...JSON.parse(asJson));
    transactions += ledger.transactions.length;
  }
  return { occurrences, transactions };
});

/** Checks that a scan's first cycle equals the SDK's, and that each other cycle gave as much. Removes the file. */
export async function checkOutput(path: string, ledgers: number, wanted: (occurrence: Occurrence) => boolean) {
  const expected = (await reference()).occurrences.filter(wanted);
  assert(expected.length > 0, "The SDK finds nothing to compare with");
  let count = 0;
  for await (const line of createInterface({ input: createReadStream(path) })) {
    if (count < expected.length) assert.deepEqual(JSON.parse(line), expected[count]);
    count++;
  }
  assert.equal(count, (expected.length * ledgers) / CYCLE, "Sidereal and the SDK find different numbers of things");
  await rm(path);
  return count;
}
