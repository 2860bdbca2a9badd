import { XdrReader } from "../../xdr/reader.js";
import { skipSorobanResources } from "../../xdr/skip.generated.js";
import { present, viewOf, XdrError } from "../../xdr/walk.js";
import { sorobanResourcesAt } from "../envelope.js";
import { skipChanges } from "../meta-events.js";
import type { MetaPlaces } from "../meta-places.js";
import type { EnvelopeView } from "../views.js";
import type { AppliedTransaction } from "./derive-events.js";
import { accountRoom, EntryChanges } from "./entry-changes.js";
import { type Fees, gainOf } from "./fees.js";

const UNKNOWN: Fees = { charge: undefined, refundAfterTransaction: 0n, refundAfterAll: undefined };

/**
 * Soroban fees without the ledger's own record of them, which getTransactions leaves out. The result has the net fee,
 * so the charge follows from the refund. Before protocol 23 the meta shows the refund being paid. Since then it is what
 * the meta's fee extension leaves of the resource fee that the envelope declares:
 *
 *     declared 900, used 500 that is not refundable and 100 that is    refund  300
 *     the result says 700                                              charge  1,000
 */
export class FeesFromMeta {
  private knownRoom: Map<string, bigint> | undefined;

  constructor(private readonly transactions: readonly AppliedTransaction[]) {}

  /** Ask once for each Soroban transaction of the ledger, in apply order. */
  of(transaction: AppliedTransaction): Fees {
    const { feeSource, feeCharged, envelope } = transaction;
    const places = transaction.changePlaces();
    const declared = declaredResourceFee(envelope);
    const refundAfterTransaction = gainOf(feeSource, new EntryChanges(places.bytes, places.afterTransaction)) ?? 0n;
    if (places.metaVersion < 4 || refundAfterTransaction > 0n) {
      // Protocol 20 left the refund out of a fee bump's result, which was then always above the resource fee.
      const isFeeBump = envelope.feeSourceAt !== envelope.sourceAt;
      const mayBeGross = isFeeBump && refundAfterTransaction > 0n && feeCharged > declared;
      const charge = mayBeGross ? undefined : feeCharged + refundAfterTransaction;
      return { charge, refundAfterTransaction, refundAfterAll: 0n };
    }
    const used = usedResourceFee(places);
    if (used === undefined || used > declared) return UNKNOWN;
    const refundAfterAll = this.pay(feeSource, declared - used);
    return { charge: feeCharged + refundAfterAll, refundAfterTransaction, refundAfterAll };
  }

  /** stellar-core drops a refund whose payer has been merged or has no room for it, and the result then leaves it out. */
  private pay(payer: string, refund: bigint): bigint {
    const room = this.room.get(payer);
    // An account that no operation changed still has the room that its charge left.
    if (room === undefined) return refund;
    if (refund > room) return 0n;
    this.room.set(payer, room - refund);
    return refund;
  }

  /** For the accounts that the ledger's operations changed, as the last of them left it. */
  private get room(): Map<string, bigint> {
    if (this.knownRoom) return this.knownRoom;
    const room = new Map<string, bigint>();
    for (const transaction of this.transactions) {
      const { bytes, operations } = transaction.changePlaces();
      for (const at of operations) {
        for (const [account, { after }] of new EntryChanges(bytes, at).of(accountRoom)) room.set(account, after ?? 0n);
      }
    }
    this.knownRoom = room;
    return room;
  }
}

/** The Soroban data follows the transaction's only operation, and ends with this fee. */
function declaredResourceFee({ bytes, operations }: EnvelopeView): bigint {
  const last = operations.at(-1);
  const resourcesAt = last && sorobanResourcesAt(last);
  if (resourcesAt === undefined) throw new XdrError("it declares no Soroban resources");
  return bytes.readBigInt64BE(skipSorobanResources(viewOf(bytes), resourcesAt));
}

/** Undefined if the node runs without EMIT_SOROBAN_TRANSACTION_META_EXT_V1. */
function usedResourceFee({ bytes, afterTransaction }: MetaPlaces): bigint | undefined {
  if (afterTransaction === undefined) return undefined;
  const view = viewOf(bytes);
  const sorobanMetaAt = skipChanges(view, afterTransaction);
  if (!present(view, sorobanMetaAt) || view.getInt32(sorobanMetaAt + 4) !== 1) return undefined;
  // The extension starts with an extension point of its own.
  const reader = new XdrReader(bytes, sorobanMetaAt + 12);
  const nonRefundable = reader.int64();
  const refundable = reader.int64();
  return nonRefundable + refundable;
}
