import type { MetaPlaces } from "../meta-places.js";
import type { TransactionView } from "../views.js";
import { accountBalances, EntryChanges } from "./entry-changes.js";

/** In stroops, none negative. At most one of the refunds is not zero. Undefined stands for a figure that is not known. */
export interface Fees {
  readonly charge: bigint | undefined;
  readonly refundAfterTransaction: bigint;
  readonly refundAfterAll: bigint | undefined;
}

/** A whole ledger has two more lists of changes for each transaction. */
interface ChangePlaces extends MetaPlaces {
  /** The charge, made before any transaction of the ledger is applied. */
  readonly fee: number;
  /** From LedgerCloseMeta v2. It holds a refund since protocol 23. */
  readonly afterAll: number | undefined;
}

export function classicFees({ feeCharged }: TransactionView): Fees {
  return { charge: feeCharged, refundAfterTransaction: 0n, refundAfterAll: 0n };
}

export function gainOf(account: string, changes: EntryChanges): bigint | undefined {
  const { before, after } = changes.of(accountBalances).get(account) ?? {};
  return before === undefined || after === undefined ? undefined : after - before;
}

/**
 * A Soroban transaction is charged all that it may need, and gets back what it did not use, also when it fails. Its
 * result has one figure, which cannot be split and is not always the difference. Of a charge of 1,000 and a refund of 300:
 *
 *     protocol   the refund comes        the result says
 *     20         after the transaction   700, but 1,000 for a fee bump
 *     21, 22     after the transaction   700
 *     23 on      after all transactions  700
 *
 * So both figures are read from the payer's balance, and the refund is placed where it is found.
 */
export function sorobanFees(transaction: TransactionView, places: ChangePlaces): Fees {
  const gainAt = (at: number | undefined) => gainOf(transaction.feeSource, new EntryChanges(places.bytes, at));
  const refundAfterTransaction = gainAt(places.afterTransaction) ?? 0n;
  const refundAfterAll = gainAt(places.afterAll) ?? 0n;
  const gainAtCharge = gainAt(places.fee);
  const beforeRefunds = transaction.feeCharged + refundAfterTransaction + refundAfterAll;
  return { charge: gainAtCharge === undefined ? beforeRefunds : -gainAtCharge, refundAfterTransaction, refundAfterAll };
}
