import { CallFinder, type CallTarget, targetKey } from "../ledger/calls/call-finder.js";
import type { LedgerSpan } from "../ledger/history.js";
import { rpcSlice } from "../ledger/rpc-slice.js";
import type { ContractCall } from "../ledger/views.js";
import type { SorobanRpcClient } from "../rpc/client.js";
import type { EventFilter } from "../rpc/methods.js";
import { eventPages } from "../rpc/pages/event-pages.js";
import { topicOf } from "./endpoints/event-filters.js";

/** Each is a request, so beyond this many it is quicker to read the ledgers. */
const MOST_TRANSACTIONS = 50;

/** The contract's own events, and those that name it second, as a token's do when the contract pays. */
function tracesOf(contractId: string): EventFilter[] {
  return [{ contractIds: [contractId] }, { topics: [["*", topicOf(contractId), "**"]] }];
}

/**
 * The calls of a target that left an event, found without downloading a ledger. Undefined if that cannot be told this
 * way, as for a busy contract.
 */
export async function tracedCalls(
  client: SorobanRpcClient,
  target: CallTarget,
  span: LedgerSpan,
  signal?: AbortSignal,
): Promise<ContractCall[] | undefined> {
  const hashes = new Map<string, number>();
  // Older nodes lose events when one request's filters differ in shape.
  for (const filter of tracesOf(target.contractId)) {
    for await (const page of eventPages(client, span, [filter], { signal })) {
      for (const { items } of page.ledgers) for (const { txHash, ledger } of items) hashes.set(txHash, ledger);
      if (hashes.size > MOST_TRANSACTIONS) return undefined;
    }
  }
  const finder = new CallFinder();
  finder.add(target);
  const calls: ContractCall[] = [];
  for (const [hash, minLedger] of hashes) {
    const item = await client.getTransaction(hash, { minLedger, signal });
    if (item.status === "NOT_FOUND") return undefined;
    const slice = rpcSlice({ sequence: item.ledger, closeTime: item.createdAt }, { transactions: [item] });
    const found = finder.find(slice).get(targetKey(target));
    if (found?.error) return undefined;
    calls.push(...(found?.calls ?? []));
  }
  return calls;
}
