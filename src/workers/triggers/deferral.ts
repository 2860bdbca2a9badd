import type { Occurrence } from "../../decode/occurrence.js";
import type { Subscription } from "../../decode/subscription.js";

/** What a window keeps so that a cancellation can find it. Plain JSON. */
export interface CancelTerms {
  /** Set if it can be cancelled, by an event with the same key. */
  readonly cancelKey?: string;
  /** Its event, if the key alone does not decide. */
  readonly packedEvent?: string;
}

/** Which windows an event cancels: those with its key that pass its test. The test may throw. */
export interface CancelMatch {
  readonly key: string;
  cancels(window: CancelTerms): boolean;
}

/** A trigger's delay and cancellation, compiled. Its functions throw for an event that they cannot read. */
export interface Deferral {
  /** What the decoder must look for to find cancellations. */
  readonly subscriptions: readonly Omit<Subscription, "id">[];
  /** When an event's window comes due, in Unix milliseconds, and never before the event. */
  dueMs(event: Occurrence): number | undefined;
  cancelTerms(event: Occurrence): CancelTerms;
  cancelMatch(cancel: Occurrence): CancelMatch | undefined;
}
