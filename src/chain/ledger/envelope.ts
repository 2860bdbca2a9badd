import { hash } from "node:crypto";
import { addressAt } from "../xdr/address.js";
import { type OperationBody, readOperationBody } from "../xdr/operations.generated.js";
import { XdrReader } from "../xdr/reader.js";
import {
  skipFeeBumpTransaction,
  skipMemo,
  skipMuxedAccount,
  skipOperationBody,
  skipPreconditions,
  skipSorobanTransactionDataExt,
  skipTransaction,
} from "../xdr/skip.generated.js";
import type { AddressFormat } from "../xdr/value.js";
import { type UnknownXdrError, viewOf, XdrError } from "../xdr/walk.js";
import { readMemo } from "./memo.js";
import type { EnvelopeView, Memo, OperationView, TransactionView } from "./views.js";

const V0 = 0;
const V1 = 2;
const FEE_BUMP = 5;
const V1_TAG = Buffer.of(0, 0, 0, V1);

/** Where the key of the MuxedAccount at `at` starts: after the type, and after the id if it has one. */
export function accountKeyAt(bytes: Buffer, at: number): number {
  return bytes[at + 2] === 0 ? at + 4 : at + 12;
}

/** The G form of the MuxedAccount at `at`. */
export function baseAccountAt(bytes: Buffer, at: number, format?: AddressFormat): string {
  return addressAt("account", bytes, accountKeyAt(bytes, at), format);
}

/** Where the SorobanResources start, after a transaction's last operation. Undefined if it declares none. */
export function sorobanResourcesAt({ bytes, bodyAt }: OperationView): number | undefined {
  const view = viewOf(bytes);
  const extensionAt = skipOperationBody(view, bodyAt);
  return view.getInt32(extensionAt) === 0 ? undefined : skipSorobanTransactionDataExt(view, extensionAt + 4);
}

class Operation implements OperationView {
  constructor(
    readonly index: number,
    readonly type: number,
    readonly bytes: Buffer,
    readonly sourceAt: number,
    readonly bodyAt: number,
  ) {}

  get source(): string {
    return baseAccountAt(this.bytes, this.sourceAt);
  }

  get body(): OperationBody {
    return readOperationBody(new XdrReader(this.bytes, this.bodyAt));
  }
}

/** A TransactionEnvelope that has already been walked. */
export class Envelope implements EnvelopeView {
  private knownOperations: OperationView[] | undefined = undefined;
  private knownTransaction: TransactionView | undefined = undefined;

  constructor(
    readonly bytes: Buffer,
    readonly at: number,
    private readonly results: { transactionOf(envelope: Envelope): TransactionView },
  ) {}

  private get type(): number | undefined {
    return this.bytes[this.at + 3];
  }

  /** A v0 envelope, zero tag included, has the very layout of a v1 transaction. */
  get feeSourceAt(): number {
    return this.type === V0 ? this.at : this.at + 4;
  }

  get sourceAt(): number {
    // In a fee bump, the fee and the inner envelope's tag come between the two accounts.
    return this.type === FEE_BUMP ? skipMuxedAccount(viewOf(this.bytes), this.at + 4) + 12 : this.feeSourceAt;
  }

  get memoAt(): number {
    const view = viewOf(this.bytes);
    return skipPreconditions(view, skipMuxedAccount(view, this.sourceAt) + 12);
  }

  get memo(): Memo {
    return readMemo(new XdrReader(this.bytes, this.memoAt));
  }

  get operations(): readonly OperationView[] {
    if (this.knownOperations) return this.knownOperations;
    const { bytes, sourceAt } = this;
    const view = viewOf(bytes);
    const operations: OperationView[] = [];
    let at = skipMemo(view, this.memoAt) + 4;
    for (let index = 0, count = view.getInt32(at - 4); index < count; index++) {
      const hasSource = view.getInt32(at) === 1;
      const bodyAt = hasSource ? skipMuxedAccount(view, at + 4) : at + 4;
      operations.push(new Operation(index, view.getInt32(bodyAt), bytes, hasSource ? at + 4 : sourceAt, bodyAt));
      if (index + 1 < count) at = skipOperationBody(view, bodyAt);
    }
    this.knownOperations = operations;
    return operations;
  }

  get transaction(): TransactionView {
    this.knownTransaction ??= this.results.transactionOf(this);
    return this.knownTransaction;
  }

  /** In hex. It covers the network, the tag and the body; a v0 envelope is hashed as its v1 equivalent. */
  hashOn(networkId: Buffer): string {
    const skipBody = this.type === FEE_BUMP ? skipFeeBumpTransaction : skipTransaction;
    const signed = this.bytes.subarray(this.at, skipBody(viewOf(this.bytes), this.feeSourceAt));
    return hash("sha256", Buffer.concat(this.type === V0 ? [networkId, V1_TAG, signed] : [networkId, signed]), "hex");
  }
}

/**
 * An envelope from getTransactions that holds something of a later protocol. XDR cannot step over what it does not
 * know, but all that comes before it can still be read.
 */
export class NewerEnvelopeError extends XdrError {
  constructor(
    cause: UnknownXdrError,
    readonly bytes: Buffer,
    private readonly transaction: TransactionView,
  ) {
    super(cause.message);
  }

  /** A view that has not been walked: reading it throws UnknownXdrError on reaching what is new. */
  unwalked(): EnvelopeView {
    const { bytes, transaction } = this;
    const reader = new XdrReader(bytes);
    if (reader.oneOf([V0, V1, FEE_BUMP], "EnvelopeType") === FEE_BUMP) {
      reader.at = skipMuxedAccount(viewOf(bytes), reader.at) + 8;
      reader.expect(V1, "FeeBumpTransactionInnerTx");
    }
    return new Envelope(bytes, 0, { transactionOf: () => transaction });
  }
}
