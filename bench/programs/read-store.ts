// Reads the store without Sidereal's scanner. Starting up and one cycle of warming up are not timed.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { xdr } from "@stellar/stellar-sdk";
import { cpuTime } from "../support/cpu-time.js";
import { CYCLE, decompressFile, FIRST, ledgerPath } from "../support/mainnet-store.js";
import type { Reader } from "../support/reference.js";

/** Each gives the number of transactions that it finds in a batch. */
const readers: Record<Reader, () => Promise<(bytes: Buffer) => number>> = {
  sdk: async () => (bytes) => xdr.LedgerCloseMetaBatch.fromXdr(bytes).ledgerCloseMetas[0]!.value.txProcessing.length,
  async "xdr-json"() {
    const { initSync, decode } = await import("@stellar/stellar-xdr-json/stellar_xdr_json.js");
    initSync(
      readFileSync(createRequire(import.meta.url).resolve("@stellar/stellar-xdr-json/stellar_xdr_json_bg.wasm")),
    );
    return (bytes) => {
      const batch = JSON.parse(decode("LedgerCloseMetaBatch", bytes.toString("base64")));
      return batch.ledger_close_metas[0].v2.tx_processing.length;
    };
  },
};

const { reader, directory, ledgers } = JSON.parse(process.argv[2]!);
const read = await readers[reader as Reader]();

function readLedgers(from: number, count: number): number {
  let transactions = 0;
  for (let sequence = from; sequence < from + count; sequence++) {
    transactions += read(decompressFile(ledgerPath(directory, sequence)));
  }
  return transactions;
}

readLedgers(FIRST, CYCLE);
console.log(JSON.stringify(await cpuTime(() => readLedgers(FIRST + CYCLE, ledgers))));
