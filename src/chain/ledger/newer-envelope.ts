import { XdrReader } from "../xdr/reader.js";
import { skipMuxedAccount } from "../xdr/skip.generated.js";
import { type UnknownXdrError, viewOf, XdrError } from "../xdr/walk.js";
import { Envelope } from "./envelope.js";
import type { EnvelopeView, TransactionView } from "./views.js";

const EnvelopeType = { v0: 0, v1: 2, feeBump: 5 };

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
    if (reader.oneOf(Object.values(EnvelopeType), "EnvelopeType") === EnvelopeType.feeBump) {
      reader.at = skipMuxedAccount(viewOf(bytes), reader.at) + 8;
      reader.expect(EnvelopeType.v1, "FeeBumpTransactionInnerTx");
    }
    return new Envelope(bytes, 0, { transactionOf: () => transaction });
  }
}
