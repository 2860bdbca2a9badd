import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { getOrAdd } from "../../base/get-or-add.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { addressToXdr, parseAddress } from "../../chain/xdr/address.js";
import { instanceKey } from "../../decode/specs/imports/code-entries.js";
import { failure, type SubmitFailed } from "../call-result.js";
import type { ReadOptions } from "../channels/accounts.js";
import type { NodeAnswer } from "../fate/ask-nodes.js";
import type { Call } from "../sending/envelopes.js";

const REMEMBERED_CALLS = 10_000;

/**
 * The ledger in which each call first missed a value. What nodes have said is a fact about the client, so the runner,
 * the guards and the verifier share one record.
 */
const firstMissed = new WeakMap<SorobanRpcClient, LRUCache<string, number>>();

function idOf({ contractId, functionName, encodedArgs }: Call): string {
  return hash("sha256", [contractId, functionName, ...encodedArgs].join(" "), "base64");
}

/**
 * What a simulation's `Error(Storage, MissingValue)` means. It asks the same node for the contract's instance. Unlike a
 * simulation, that read fails when core is away, and this then throws, so nothing is held against the call.
 */
export async function judgeMissingValue(
  client: SorobanRpcClient,
  call: Call,
  { node, answer, headline }: NodeAnswer,
  options: ReadOptions,
): Promise<SubmitFailed> {
  const keys = [instanceKey(addressToXdr(parseAddress(call.contractId)))];
  const { entries } = await client.pool.callMember(node, { method: "getLedgerEntries", params: { keys } }, options);
  if (entries.length === 0) {
    return failure(`The contract ${call.contractId} does not exist on this network: ${headline}`, false);
  }

  // The node may have lost its core for a moment, so the value must be missing in a later ledger too.
  const calls = getOrAdd(firstMissed, client, () => new LRUCache({ max: REMEMBERED_CALLS }));
  if (answer.latestLedger > getOrAdd(calls, idOf(call), () => answer.latestLedger)) {
    return failure(`The contract, or an entry that it reads, does not exist: ${headline}`, false);
  }
  const reason = `An entry that the call reads does not exist, or the node failed to read it: ${headline}`;
  return { ...failure(reason, true), unconfirmed: true };
}

/** The host has given the call some other answer. */
export function forgetMissingValue(client: SorobanRpcClient, call: Call): void {
  const calls = firstMissed.get(client);
  if (calls?.size) calls.delete(idOf(call));
}
