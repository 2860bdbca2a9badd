import { backoff } from "../../base/backoff.js";
import type { DeliveryError } from "../sinks/sink.js";
import type { Delivery, LaneReport } from "./outbox.js";
import type { Route } from "./route.js";

export const MAX_BACKOFF_MS = 600_000;
const MAX_RETRY_AFTER_MS = 3_600_000;
/** A receiver that rejects one message for its content gets few tries, since the lane waits behind it. */
const REJECTED_ATTEMPTS = 3;

export type Failed = NonNullable<LaneReport["failed"]>;

/** The wait after a failure that follows this many others. */
export function backoffMs({ retryMs }: Pick<Route, "retryMs">, earlierFailures: number): number {
  return backoff({ first: retryMs, most: MAX_BACKOFF_MS }, earlierFailures + 1);
}

/** The deliveries that a sink was given when it failed. */
export type Undelivered = readonly [Delivery, ...Delivery[]];

/** What becomes of the first delivery, which met this error. */
export function afterFailure(route: Route, [{ id, attempts }, ...behind]: Undelivered, error: DeliveryError): Failed {
  const uncounted = { id, attempts, error: error.message };
  // The hold sets the pace, for all of the sink's lanes.
  if (error.hold) return { ...uncounted, retryInMs: route.retryMs };
  if (error.retryAfterMs !== undefined) {
    return { ...uncounted, retryInMs: Math.min(Math.max(error.retryAfterMs, route.retryMs), MAX_RETRY_AFTER_MS) };
  }
  const counted = { ...uncounted, attempts: attempts + 1 };
  if (error.deadLetters) return { ...counted, others: behind.slice(0, error.deadLetters - 1).map((next) => next.id) };
  const allowed = error.retryable ? route.maxAttempts : Math.min(route.maxAttempts, REJECTED_ATTEMPTS);
  return counted.attempts >= allowed ? counted : { ...counted, retryInMs: backoffMs(route, attempts) };
}
