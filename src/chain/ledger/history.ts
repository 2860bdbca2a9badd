import type { LedgerSlice, LedgerStamp, LedgerView } from "./views.js";

/** Both ends inclusive. */
export interface LedgerSpan {
  readonly from: number;
  readonly to: number;
}

/**
 * Closed ledgers, from an RPC pool or an export. A ledger that is not there throws a SiderealError with the code
 * `ledger_missing`, and one that cannot be walked `ledger_undecodable`; neither is ever passed over.
 */
export interface LedgerHistory {
  networkPassphrase(signal?: AbortSignal): Promise<string>;
  /**
   * The oldest and the newest ledger on offer right now. A caller that needs nothing before `backTo` (Unix seconds)
   * may be given a later ledger as the oldest, as long as it closed before then.
   */
  bounds(signal?: AbortSignal, backTo?: number): Promise<{ oldest: LedgerStamp; latest: LedgerStamp }>;
  stamp(sequence: number, signal?: AbortSignal): Promise<LedgerStamp>;
  /** Every ledger of the span, in order. */
  ledgers(span: LedgerSpan, signal?: AbortSignal): AsyncIterable<LedgerView>;
  /** Every transaction of the span, in order, the cheapest way. Ledgers that have none may be left out. */
  transactions(span: LedgerSpan, signal?: AbortSignal): AsyncIterable<LedgerSlice>;
}
