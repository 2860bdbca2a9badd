import { account } from "./ledgers.js";

const people = Array.from({ length: 7 }, (_, index) => account(`person ${index}`));

/** A line of a JSONL export in the galexie format: one of seven accounts pays the next as many stroops as the ledger's number. */
export function paymentLine(sequence: number) {
  const [source_account, destination] = [sequence, sequence + 1].map((index) => people[index % people.length]);
  const amount = `0.${`${sequence}`.padStart(7, "0")}`;
  const operations = [{ type: "payment", source_account, destination, amount, asset: { asset_type: "native" } }];
  return {
    ledger_sequence: sequence,
    close_time: sequence * 5,
    network: "testnet",
    transactions: [{ transaction_id: `tx${sequence}`, operations }],
  };
}

export const toJsonl = (records: unknown[]) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

export const fromJsonl = (text: string) => text.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
