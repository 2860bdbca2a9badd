import { XdrError } from "../../xdr/walk.js";
import { undecodableLedger } from "../pairing.js";
import { Transaction } from "../transaction.js";
import type { LedgerSlice, TransactionView } from "../views.js";
import { type DataEntry, dataEntries, dataKey, EntryChanges } from "./entry-changes.js";

const MANAGE_DATA = 10;

/** What one ledger did to an account's data entry, all its transactions taken together. */
export interface DataWrite {
  /** Absent if the entry did not exist. */
  readonly before: DataEntry | undefined;
  /** Absent if it was deleted. */
  readonly after: DataEntry | undefined;
  /** The last transaction that wrote it. Of a fee bump, the outer hash. */
  readonly txHash: string;
}

/** A stranger's envelope of a later protocol must not make the ledger unreadable. */
function managesData(transaction: TransactionView, account: string): boolean {
  try {
    const operations = transaction.status === "SUCCESS" ? transaction.envelope.operations : [];
    return operations.some(({ type, source }) => type === MANAGE_DATA && source === account);
  } catch (error) {
    if (error instanceof XdrError) return false;
    throw error;
  }
}

/** Undefined if the ledger left the entry alone. Throws `ledger_undecodable` if its meta does not tell. */
export function dataWriteIn(slice: LedgerSlice, account: string, name: string): DataWrite | undefined {
  let write: DataWrite | undefined;
  for (const transaction of slice.transactions) {
    if (!(transaction instanceof Transaction && managesData(transaction, account))) continue;
    try {
      const { bytes, operations } = transaction.changePlaces();
      if (operations.length === 0) throw new XdrError("a successful transaction's meta has no operations");
      for (const at of operations) {
        const change = new EntryChanges(bytes, at).of(dataEntries).get(dataKey(account, name));
        if (change) write = { before: (write ?? change).before, after: change.after, txHash: transaction.hash };
      }
    } catch (error) {
      throw error instanceof XdrError ? undecodableLedger(slice.sequence, error.message, error) : error;
    }
  }
  return write;
}
