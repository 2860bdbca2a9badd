import { SiderealError } from "../../base/errors.js";
import type { LedgerSlice, LedgerStamp, LedgerView } from "./views.js";

/** Ledger 1 is the genesis ledger, which no history holds. */
export const FIRST_LEDGER = 2;

/** Both ends inclusive. */
export interface LedgerSpan {
  readonly from: number;
  readonly to: number;
}

export interface HistoryBounds {
  readonly oldest: LedgerStamp;
  readonly latest: LedgerStamp;
  /** Set when ledgers at an end are there but cannot be decoded. `oldest` and `latest` are then the nearest that can. */
  readonly held?: LedgerSpan;
}

/** Every ledger that is there, readable or not. */
export function heldBy({ oldest, latest, held }: HistoryBounds): LedgerSpan {
  return held ?? { from: oldest.sequence, to: latest.sequence };
}

export function isUnreadable(error: unknown): error is SiderealError {
  return error instanceof SiderealError && (error.code === "ledger_missing" || error.code === "ledger_undecodable");
}

/** For `catch`: gives undefined for a ledger that is missing or cannot be decoded. */
export function unlessUnreadable(error: unknown): undefined {
  if (isUnreadable(error)) return undefined;
  throw error;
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
  bounds(signal?: AbortSignal, backTo?: number): Promise<HistoryBounds>;
  stamp(sequence: number, signal?: AbortSignal): Promise<LedgerStamp>;
  /** Every ledger of the span, in order. */
  ledgers(span: LedgerSpan, signal?: AbortSignal): AsyncIterable<LedgerView>;
  /** Every transaction of the span, in order, the cheapest way. Ledgers that have none may be left out. */
  transactions(span: LedgerSpan, signal?: AbortSignal): AsyncIterable<LedgerSlice>;
}
