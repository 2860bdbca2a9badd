import { addressToXdr, parseAddress } from "../xdr/address.js";
import { XdrReader } from "../xdr/reader.js";
import { skipScAddress, skipScVal } from "../xdr/skip.generated.js";
import { UnknownXdrError, viewOf, XdrError } from "../xdr/walk.js";
import { NewerEnvelopeError } from "./newer-envelope.js";
import { undecodableLedger } from "./pairing.js";
import type { ContractCall, EnvelopeView, LedgerSlice, OperationView, TransactionView } from "./views.js";

export const INVOKE_HOST_FUNCTION = 24;
/** The arms of HostFunction. The first calls a contract, and the others deploy one. */
const HOST_FUNCTIONS = [0, 1, 2, 3];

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

/** One function of one contract, to be found in envelopes. */
class Target {
  private readonly address: Buffer;
  /** With its length, so that `claim` is not found in `claim_rewards`. */
  private readonly symbol: Buffer;

  constructor(
    contractId: string,
    private readonly functionName: string,
  ) {
    this.address = addressToXdr(parseAddress(contractId));
    this.symbol = Buffer.concat([Buffer.of(0, 0, 0, functionName.length), Buffer.from(functionName)]);
  }

  /** Reads no further than the function's name. */
  isCalledBy({ type, bytes, bodyAt }: OperationView): boolean {
    if (type !== INVOKE_HOST_FUNCTION) return false;
    const reader = new XdrReader(bytes, bodyAt + 4);
    if (reader.oneOf(HOST_FUNCTIONS, "HostFunction") !== 0) return false;
    const nameAt = reader.at + this.address.length;
    return (
      nameAt <= bytes.length &&
      this.address.compare(bytes, reader.at, nameAt) === 0 &&
      functionNameAt(bytes, nameAt) === this.functionName
    );
  }

  /** However a protocol lays out a call, it has to name the contract and the function. */
  isNamedIn(bytes: Buffer): boolean {
    return bytes.includes(this.address.subarray(4)) && bytes.includes(this.symbol);
  }
}

/** The transaction's envelope, or nothing if it is of a later protocol and cannot be a successful call of the target. */
function envelopeFor(target: Target, transaction: TransactionView): EnvelopeView | [] {
  try {
    return transaction.envelope;
  } catch (error) {
    if (!(error instanceof NewerEnvelopeError)) throw error;
    return transaction.status === "SUCCESS" && target.isNamedIn(error.bytes) ? error.unwalked() : [];
  }
}

/** Undefined if an argument is of a later protocol. No window has such an argument, since none can be encoded. */
function argumentsOf(operation: OperationView): string[] | undefined {
  try {
    const call = invocationOf(operation);
    return call?.argsAt.map((at, index) => operation.bytes.toString("base64", at, call.argsAt[index + 1] ?? call.end));
  } catch (error) {
    if (error instanceof UnknownXdrError) return undefined;
    throw error;
  }
}

/**
 * The top-level calls of one function, failed ones too, in apply order. Verdicts rest on a call's absence, so an
 * envelope that is damaged, or that may hide a successful call, throws `ledger_undecodable` rather than be passed over.
 * What a later protocol adds to anyone else's transaction does not matter.
 */
export function findCalls(
  slice: LedgerSlice,
  { contractId, functionName }: { readonly contractId: string; readonly functionName: string },
): ContractCall[] {
  const target = new Target(contractId, functionName);
  const { sequence: ledger, closeTime } = slice;
  const calls: ContractCall[] = [];
  try {
    for (const envelope of slice.envelopes ?? slice.transactions.flatMap((each) => envelopeFor(target, each))) {
      for (const operation of envelope.operations) {
        const args = target.isCalledBy(operation) ? argumentsOf(operation) : undefined;
        if (!args) continue;
        const { order, hash: txHash, status } = envelope.transaction;
        calls.push({ ledger, closeTime, order, txHash, status, by: operation.source, contractId, functionName, args });
      }
    }
  } catch (error) {
    throw error instanceof XdrError ? undecodableLedger(ledger, error.message, error) : error;
  }
  return calls.sort((a, b) => a.order - b.order);
}
