import { type OperationResult, readOperationResult } from "../xdr/operations.generated.js";
import type { XdrReader } from "../xdr/reader.js";
import { type ErrorCode, takeResultCode } from "./calls/result-codes.js";
import { baseAccountAt } from "./envelope.js";
import type { MetaPlaces } from "./meta-places.js";
import type { EnvelopeView, EventView, TransactionView, TxStatus, XdrPlace } from "./views.js";

const code = { success: 0, failed: -1, innerSuccess: 1, innerFailed: -13 };

function isFeeBump(resultCode: number): boolean {
  return resultCode === code.innerSuccess || resultCode === code.innerFailed;
}

export function statusOf(resultCode: number): TxStatus {
  return resultCode === code.success || resultCode === code.innerSuccess ? "SUCCESS" : "FAILED";
}

/** The members that read the same whether a transaction came from a ledger or from getTransactions. */
export abstract class Transaction implements TransactionView {
  abstract readonly order: number;
  abstract readonly hash: string;
  abstract readonly status: TxStatus;
  abstract readonly envelope: EnvelopeView;
  abstract readonly events: readonly EventView[];
  abstract readonly diagnostics: readonly XdrPlace[];
  abstract readonly returnValue: XdrPlace | undefined;

  abstract changePlaces(): MetaPlaces;

  /** A reader at the start of the TransactionResult. */
  protected abstract result(): XdrReader;

  get source(): string {
    return baseAccountAt(this.envelope.bytes, this.envelope.sourceAt);
  }

  get feeSource(): string {
    return baseAccountAt(this.envelope.bytes, this.envelope.feeSourceAt);
  }

  get feeCharged(): bigint {
    return this.result().int64();
  }

  get innerHash(): string {
    const reader = this.result();
    reader.take(8);
    return isFeeBump(reader.int32()) ? reader.hex(32).slice(2) : this.hash;
  }

  get resultCode(): ErrorCode {
    const reader = this.result();
    reader.take(8);
    return takeResultCode(reader);
  }

  get results(): readonly OperationResult[] {
    const reader = this.result();
    reader.take(8);
    let resultCode = reader.int32();
    if (isFeeBump(resultCode)) {
      // The inner hash and the inner fee.
      reader.take(40);
      resultCode = reader.int32();
    }
    return resultCode === code.success || resultCode === code.failed ? reader.list(undefined, readOperationResult) : [];
  }
}
