import { CallFinder, type CallTarget } from "../../chain/ledger/calls/call-finder.js";
import { Envelope } from "../../chain/ledger/envelope.js";
import { isUnreadable } from "../../chain/ledger/history.js";
import { transactionsSlice } from "../../chain/ledger/transactions-slice.js";
import type { ContractCall } from "../../chain/ledger/views.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { RpcError } from "../../chain/rpc/rpc-error.js";
import { networkId } from "../../chain/xdr/address.js";
import { XdrError } from "../../chain/xdr/walk.js";

/** What a node knows of a transaction that a person has named. */
export type NamedTransaction =
  | { readonly kind: "absent"; readonly from: number; readonly to: number }
  | { readonly kind: "failed" }
  | { readonly kind: "unreadable" }
  | {
      readonly kind: "landed";
      readonly ledger: number;
      /** Of a fee bump, the outer one, which settlements have. */
      readonly hash: string;
      readonly calls: readonly ContractCall[];
      /** It may have made calls that the node did not record. */
      readonly hasUnseen: boolean;
    };

interface LookUp {
  readonly client: SorobanRpcClient;
  readonly targets: readonly CallTarget[];
  readonly tip: number;
  readonly signal: AbortSignal | undefined;
}

export async function lookUp(named: string, { client, targets, tip, signal }: LookUp): Promise<NamedTransaction> {
  const item = await client.getTransaction(named, { minLedger: tip, signal }).catch((error: unknown) => {
    // A refusal that would never end must not stop the worker.
    if (error instanceof RpcError && !error.retryable) return undefined;
    throw error;
  });
  if (!item) return { kind: "unreadable" };
  if (item.status === "NOT_FOUND") return { kind: "absent", from: item.oldestLedger, to: item.latestLedger };
  if (item.status !== "SUCCESS") return { kind: "failed" };
  const passphrase = await client.networkPassphrase(signal);
  const stamp = { sequence: item.ledger, closeTime: item.createdAt };
  const sliceWith = (txHash: string) => transactionsSlice(stamp, [{ ...item, txHash }], passphrase);
  const finder = new CallFinder();
  for (const target of targets) finder.add(target);
  try {
    // Asked for the inner hash of a fee bump, a node echoes that one.
    const envelope = sliceWith(named).transactions[0]?.envelope;
    const hash = envelope instanceof Envelope ? envelope.hashOn(networkId(passphrase)) : named;
    const found = [...finder.find(sliceWith(hash)).values()];
    const hasUnseen = found.some(({ unseen, error }) => unseen.length > 0 || error);
    return { kind: "landed", ledger: item.ledger, hash, calls: found.flatMap(({ calls }) => calls), hasUnseen };
  } catch (error) {
    if (error instanceof XdrError || isUnreadable(error)) return { kind: "unreadable" };
    throw error;
  }
}
