import { addressToXdr, parseAddress } from "../xdr/address.js";
import { XdrReader } from "../xdr/reader.js";
import { skipScAddress, skipScVal } from "../xdr/skip.generated.js";
import { viewOf, XdrError } from "../xdr/walk.js";
import { undecodableLedger } from "./pairing.js";
import type { ContractCall, LedgerSlice, OperationView } from "./views.js";

export const INVOKE_HOST_FUNCTION = 24;

/** Where the parts of an InvokeContractArgs start in its operation's bytes. */
export interface Invocation {
  /** An ScAddress. */
  readonly addressAt: number;
  /** A length, then the name. */
  readonly nameAt: number;
  readonly argsAt: readonly number[];
  readonly end: number;
}

/** Undefined unless the operation calls a contract. */
export function invocationOf({ type, bytes, bodyAt }: OperationView): Invocation | undefined {
  const view = viewOf(bytes);
  if (type !== INVOKE_HOST_FUNCTION || view.getInt32(bodyAt + 4) !== 0) return undefined;
  const addressAt = bodyAt + 8;
  const nameAt = skipScAddress(view, addressAt);
  const argsAt: number[] = [];
  let end = nameAt + 8 + ((view.getInt32(nameAt) + 3) & ~3);
  for (let left = view.getInt32(end - 4); left > 0; left--) {
    argsAt.push(end);
    end = skipScVal(view, end);
  }
  return { addressAt, nameAt, argsAt, end };
}

export function functionNameAt(bytes: Buffer, nameAt: number): string {
  const reader = new XdrReader(bytes, nameAt);
  return reader.text(reader.length());
}

/**
 * The top-level calls of one function, failed ones too, in apply order. Verdicts rest on a call's absence, so an
 * envelope that cannot be read throws `ledger_undecodable` rather than be passed over.
 */
export function findCalls(
  slice: LedgerSlice,
  { contractId, functionName }: { readonly contractId: string; readonly functionName: string },
): ContractCall[] {
  const target = addressToXdr(parseAddress(contractId));
  const calls: ContractCall[] = [];
  try {
    for (const envelope of slice.envelopes ?? slice.transactions.map((transaction) => transaction.envelope)) {
      for (const operation of envelope.operations) {
        const { bytes } = operation;
        const call = invocationOf(operation);
        if (!call || target.compare(bytes, call.addressAt, call.nameAt) !== 0) continue;
        if (functionNameAt(bytes, call.nameAt) !== functionName) continue;
        const { order, hash, status } = envelope.transaction;
        calls.push({
          ledger: slice.sequence,
          closeTime: slice.closeTime,
          order,
          txHash: hash,
          status,
          by: operation.source,
          contractId,
          functionName,
          args: call.argsAt.map((at, index) => bytes.toString("base64", at, call.argsAt[index + 1] ?? call.end)),
        });
      }
    }
  } catch (error) {
    throw error instanceof XdrError ? undecodableLedger(slice.sequence, error.message, error) : error;
  }
  return calls.sort((a, b) => a.order - b.order);
}
