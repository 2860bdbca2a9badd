import { InputError, SiderealError } from "../../base/errors.js";
import type { LedgerSlice, LedgerStamp, LedgerView } from "./views.js";

/** Ledger 1 is the genesis ledger, which no history holds. */
export const FIRST_LEDGER = 2;

/** Both ends inclusive. */
export interface LedgerSpan {
  readonly from: number;
  readonly to: number;
}

/** Cuts a span into pieces, each of which ends just before a multiple of `size`. */
export function* alignedPieces(span: LedgerSpan, size: number): Generator<LedgerSpan> {
  for (let { from } = span; from <= span.to; ) {
    const next = from - (from % size) + size;
    yield { from, to: Math.min(span.to, next - 1) };
    from = next;
  }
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

export function missingLedger(sequence: number, reason: string): SiderealError {
  return new SiderealError("ledger_missing", `Ledger ${sequence} is missing: ${reason}`);
}

/** Fills in the ends that are not given, and throws `ledger_missing` for one that is not held. */
export function spanWithin(held: LedgerSpan, wanted: Partial<LedgerSpan>, holder: string): LedgerSpan {
  const { from = held.from, to = held.to } = wanted;
  const outside = [from, to].find((end) => end < held.from || end > held.to);
  if (outside !== undefined) throw missingLedger(outside, `${holder} runs from ${held.from} to ${held.to}`);
  return { from, to };
}

/** Puts where the bytes came from before the message of an error about them. */
export function readFrom<T>(place: string, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    if (!(cause instanceof SiderealError)) throw cause;
    const Kind = cause instanceof InputError ? InputError : SiderealError;
    throw new Kind(cause.code, `${place}: ${cause.message}`, { hint: cause.hint, cause });
  }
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
