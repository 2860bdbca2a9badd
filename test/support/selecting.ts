import { expect } from "vitest";
import { readLedger } from "../../src/chain/ledger/read-ledger.js";
import { createDecoder } from "../../src/decode/decoder.js";
import { buildLedger, call, contract, type TestEvent, type TestTransaction, testPassphrase } from "./ledgers.js";

/** One transaction that emits these events. */
export const emitting = (...events: TestEvent[]) => [
  { operations: [call(contract("router"), "go")], events: [events] },
];

/** What subscriptions, which are named s0, s1 and so on, make of a ledger with these transactions. */
export async function decoded(subscriptions: object[], transactions: TestTransaction[] = []) {
  const named = subscriptions.map((subscription, index) => ({ id: `s${index}`, ...subscription }));
  const decoder = await createDecoder(named, { networkPassphrase: testPassphrase });
  const ledger = readLedger(buildLedger({ transactions }).bytes, testPassphrase);
  return { ...decoder.decode(ledger), warnings: decoder.warnings };
}

/** The occurrences of one subscription, which must meet no problem and get no warning. */
export async function found(subscription: object, transactions: TestTransaction[]) {
  const { matches, problems, warnings } = await decoded([subscription], transactions);
  expect([...problems, ...warnings]).toEqual([]);
  return matches.map(({ occurrence }) => occurrence);
}
