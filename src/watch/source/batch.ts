import type { LedgerSpan } from "../../chain/ledger/history.js";
import type { LedgerSlice } from "../../chain/ledger/views.js";

/** All that was needed of the ledgers from `from` through `through`. One batch starts where the last one ended. */
export interface SourceBatch {
  readonly from: number;
  readonly through: number;
  /** In order. Ledgers that hold nothing of interest may be left out. */
  readonly slices: readonly LedgerSlice[];
  /** Set when the batch's ledgers could not be read at all. It then has no slices. */
  readonly gap?: LedgerSpan;
}
