import type { Page, PageQuery } from "../../base/page.js";
import type { ReenableRecord } from "./circuit-breaker.js";

/** A counted guard failure. Times are the ledger's. */
export interface StoredTrip {
  workerId: string;
  operator: string;
  ledger: number;
  occurredAtUnix: number;
  windowId: string | null;
  reason: "stale" | "diverging" | "no-price";
  message: string;
}

export interface StoredBreaker {
  workerId: string;
  consecutiveTrips: number;
  /** The ledger of the trip that opened it. Null while it is closed. */
  openedAtLedger: number | null;
  lastTrip: Pick<StoredTrip, "ledger" | "occurredAtUnix" | "windowId" | "message">;
}

export type BreakerEvent =
  (StoredTrip & { kind: "trip"; opened: boolean }) | (ReenableRecord & { kind: "reenable"; workerId: string });

/** Each change is atomic, with any number of processes on one store. */
export interface BreakerStore {
  /** Undefined for a worker that has never tripped. */
  get(workerId: string): Promise<StoredBreaker | undefined>;
  /** Applies `afterTrip`. Gives the new state, or undefined if the failure did not count. */
  recordTrip(trip: StoredTrip, maxConsecutiveTrips: number): Promise<StoredBreaker | undefined>;
  /** Ends the run of trips, unless the breaker is open or has tripped at `ledger` or later. */
  recordSuccess(workerId: string, ledger: number): Promise<void>;
  /** Throws unless the breaker is open and the record says who and why. */
  reenable(workerId: string, record: ReenableRecord): Promise<void>;
  history(workerId: string, page: PageQuery): Promise<Page<BreakerEvent>>;
}

/** The usual resolution of a SEP-40 feed: after this long, a failure is about a new price. */
const RETRY_COUNTS_AFTER_SECONDS = 300;

/**
 * The breaker after a guard failure, or undefined if the failure does not count. A window is tried again ledger after
 * ledger, and on several replicas; were each try a trip, one late price would stop a worker until a person came.
 */
export function afterTrip(
  breaker: StoredBreaker | undefined,
  trip: StoredTrip,
  maxConsecutiveTrips: number,
): StoredBreaker | undefined {
  const { workerId, ledger, occurredAtUnix, windowId, message } = trip;
  if (breaker) {
    const { lastTrip } = breaker;
    if (breaker.openedAtLedger !== null || ledger <= lastTrip.ledger) return undefined;
    const retry = breaker.consecutiveTrips > 0 && windowId === lastTrip.windowId;
    if (retry && occurredAtUnix - lastTrip.occurredAtUnix < RETRY_COUNTS_AFTER_SECONDS) return undefined;
  }
  const consecutiveTrips = (breaker?.consecutiveTrips ?? 0) + 1;
  const openedAtLedger = consecutiveTrips >= maxConsecutiveTrips ? ledger : null;
  return { workerId, consecutiveTrips, openedAtLedger, lastTrip: { ledger, occurredAtUnix, windowId, message } };
}
