import { expect } from "vitest";
import { CallFinder, type CallTarget, targetKey } from "../../src/chain/ledger/calls/call-finder.js";
import { readLedger } from "../../src/chain/ledger/read-ledger.js";
import { rpcSlice } from "../../src/chain/ledger/rpc-slice.js";
import type { Sandbox } from "../../src/sandbox/index.js";

export function finderOf(...targets: CallTarget[]) {
  const finder = new CallFinder();
  for (const target of targets) finder.add(target);
  return finder;
}

/** What getTransactions answers for the sandbox's latest ledger. */
export async function latestItems(sandbox: Sandbox) {
  const params = { startLedger: sandbox.latest.sequence };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "getTransactions", params });
  const answer = await sandbox.node.fetch(sandbox.url, { method: "POST", body });
  return (await answer.json()).result.transactions;
}

/** What the latest ledger holds for a target, which must be the same read whole and from getTransactions. */
export async function foundInLatest(sandbox: Sandbox, target: CallTarget) {
  const finder = finderOf(target);
  const whole = finder.find(readLedger(sandbox.ledgerXdr(sandbox.latest.sequence), sandbox.networkPassphrase));
  expect(finder.find(rpcSlice(sandbox.latest, { transactions: await latestItems(sandbox) }))).toEqual(whole);
  return whole.get(targetKey(target));
}
