import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { getOrAdd } from "../../base/get-or-add.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { addressToXdr, parseAddress } from "../../chain/xdr/address.js";
import { instanceKey } from "../../decode/specs/imports/code-entries.js";
import type { ReadOptions } from "../channels/accounts.js";
import type { NodeAnswer } from "../fate/ask-nodes.js";
import type { Call } from "../sending/envelopes.js";

/**
 * - `no-contract`: the node's core says that the contract has no instance.
 * - `repeated`: the same call missed a value in an earlier ledger, and has had no other answer since.
 * - `unconfirmed`: the node may have lost its core for a moment.
 */
export type MissingValue = "no-contract" | "repeated" | "unconfirmed";

const REMEMBERED_CALLS = 10_000;

function idOf({ contractId, functionName, encodedArgs }: Call): string {
  return hash("sha256", [contractId, functionName, ...encodedArgs].join(" "), "base64");
}

/** Decides when a simulation's `Error(Storage, MissingValue)` is to be believed. */
export class MissingValues {
  private static readonly byClient = new WeakMap<SorobanRpcClient, MissingValues>();
  /** The ledger in which each call first missed a value. */
  private readonly since = new LRUCache<string, number>({ max: REMEMBERED_CALLS });

  private constructor(private readonly client: SorobanRpcClient) {}

  /** What nodes have said is a fact about the client, so the runner, the guards and the verifier share one record. */
  static of(client: SorobanRpcClient): MissingValues {
    return getOrAdd(MissingValues.byClient, client, () => new MissingValues(client));
  }

  /**
   * Asks the same node for the contract's instance. Unlike a simulation, that read fails when core is away, and this
   * then throws. So however long core stays away, nothing is held against the call.
   */
  async judge(call: Call, { node, answer }: NodeAnswer, options: ReadOptions): Promise<MissingValue> {
    const keys = [instanceKey(addressToXdr(parseAddress(call.contractId)))];
    const { entries } = await this.client.pool.callMember(
      node,
      { method: "getLedgerEntries", params: { keys } },
      options,
    );
    if (entries.length === 0) return "no-contract";

    const id = idOf(call);
    const first = this.since.get(id);
    if (first !== undefined) return answer.latestLedger > first ? "repeated" : "unconfirmed";
    this.since.set(id, answer.latestLedger);
    return "unconfirmed";
  }

  /** The host has given the call some other answer. */
  forget(call: Call): void {
    if (this.since.size > 0) this.since.delete(idOf(call));
  }
}
