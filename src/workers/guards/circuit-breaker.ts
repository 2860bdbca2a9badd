import { InputError } from "../../base/errors.js";

export interface CircuitBreakerConfig {
  maxConsecutiveTrips: number;
}

export interface GuardTripRecord {
  workerId: string;
  occurredAtUnix: number;
  reason: string;
  detail?: unknown;
}

export interface ReenableRecord {
  reenabledBy: string;
  reenabledAtUnix: number;
  rationale: string;
}

export type CircuitBreakerState =
  | { status: "closed"; consecutiveTrips: number }
  | { status: "open"; trippedAtUnix: number; trippingTrips: readonly GuardTripRecord[] };

export class CircuitBreakerNotOpenError extends InputError {
  constructor() {
    super("breaker_not_open", "The breaker is closed, so it cannot be re-enabled");
  }
}

const MAX_TEXT = 1000;

export function assertAccountable({ reenabledBy, rationale }: ReenableRecord): void {
  for (const text of [reenabledBy, rationale]) {
    if (typeof text === "string" && text.trim() !== "" && text.length <= MAX_TEXT) continue;
    throw new InputError(
      "invalid_reenable",
      `Re-enabling a breaker needs who and why, each 1 to ${MAX_TEXT} characters`,
    );
  }
}

/**
 * Opens after a run of guard failures, and stays open until a person re-enables it. This one lives in memory; the
 * daemon keeps its breakers in the store.
 *
 * @example
 * const breaker = new CircuitBreaker({ maxConsecutiveTrips: 3 }, (trip) => breaker.isOpen && page(trip));
 * breaker.recordTrip({ workerId: "rebalance", occurredAtUnix, reason: "stale" });
 */
export class CircuitBreaker {
  private readonly limit: number;
  private readonly trips: GuardTripRecord[] = [];
  private readonly reenables: ReenableRecord[] = [];
  private state: CircuitBreakerState = { status: "closed", consecutiveTrips: 0 };

  /** `onTrip` hears of each trip once it is counted, so `isOpen` is already true for the one that opens the breaker. */
  constructor(
    { maxConsecutiveTrips }: CircuitBreakerConfig,
    private readonly onTrip?: (trip: GuardTripRecord) => void,
  ) {
    if (!Number.isInteger(maxConsecutiveTrips) || maxConsecutiveTrips < 1) {
      throw new InputError("invalid_guard", `maxConsecutiveTrips must be 1 or more, not ${maxConsecutiveTrips}`);
    }
    this.limit = maxConsecutiveTrips;
  }

  get isOpen(): boolean {
    return this.state.status === "open";
  }

  recordTrip(trip: GuardTripRecord): CircuitBreakerState {
    this.trips.push(trip);
    if (this.state.status === "closed") {
      const run = this.state.consecutiveTrips + 1;
      this.state =
        run < this.limit
          ? { status: "closed", consecutiveTrips: run }
          : { status: "open", trippedAtUnix: trip.occurredAtUnix, trippingTrips: this.trips.slice(-run) };
    }
    this.onTrip?.(trip);
    return this.state;
  }

  /** Ends the run of trips. It does nothing to an open breaker. */
  recordSuccess(): CircuitBreakerState {
    return this.isOpen ? this.state : this.reset();
  }

  manualReenable(reenabledBy: string, reenabledAtUnix: number, rationale: string): CircuitBreakerState {
    const record = { reenabledBy, reenabledAtUnix, rationale };
    assertAccountable(record);
    if (!this.isOpen) throw new CircuitBreakerNotOpenError();
    this.reenables.push(record);
    return this.reset();
  }

  getState(): CircuitBreakerState {
    return this.state;
  }

  getTrips(): readonly GuardTripRecord[] {
    return [...this.trips];
  }

  getReenables(): readonly ReenableRecord[] {
    return [...this.reenables];
  }

  private reset(): CircuitBreakerState {
    this.state = { status: "closed", consecutiveTrips: 0 };
    return this.state;
  }
}
