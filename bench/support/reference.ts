import assert from "node:assert/strict";
import { createReadStream } from "node:fs";
import { rm } from "node:fs/promises";
import { createInterface } from "node:readline";
import { xdr } from "@stellar/stellar-sdk";
import type { Occurrence } from "../../dist/decode/occurrence.js";
import { expectedOccurrences, openLedger } from "../../test/support/oracle.js";
import { CYCLE, decompressFile, FIRST, ledgerPath, mainnetStore, PASSPHRASE } from "./mainnet-store.js";
import { runProgram } from "./processes.js";
import { lazy } from "./scratch.js";

export type Reader = "zstd" | "zstd-in-place" | "sdk" | "xdr-json";

/** How fast something other than Sidereal gets through the store, and how many transactions it saw in a cycle. */
export async function readStoreWith(reader: Reader, ledgers: number) {
  const { directory } = (await mainnetStore()).first(ledgers + CYCLE);
  const input = { reader, directory, ledgers };
  const { cpuSeconds, result } = await runProgram<{ cpuSeconds: number; result: number }>("read-store", input);
  if (!reader.startsWith("zstd")) assert.equal(result, ((await reference()).transactions * ledgers) / CYCLE);
  return ledgers / cpuSeconds;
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
