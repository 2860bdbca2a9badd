import type { DeliveryError, Receipts } from "../sinks/sink.js";
import type { Lane } from "./outbox.js";
import type { Route, RouteTable } from "./route.js";

/** A held sink gets nothing while it is `waiting`, and one lane at a time once a probe is `due`. */
export type Hold = "waiting" | "due";

/** What replicas know together about the sinks that fail. */
export interface SinkHealth {
  /** The sinks that are held under their present settings. */
  holds(routes: RouteTable): Promise<ReadonlyMap<string, Hold>>;
  /** Lifts the sink's hold, and ends the lane's run of failures. */
  delivered(lane: Lane): Promise<void>;
  failed(lane: Lane, route: Route, error: DeliveryError): Promise<void>;
  /** Mends the count of a lane that was due and had nothing pending. */
  recount(lane: Lane): Promise<void>;
  receipts(sink: string): Receipts;
}

/** With the default `retryMs`, these take 15 s and 3 s. */
const LASTING_FAILURES = 5;
const LASTING_SETUP_FAULTS = 3;
const LASTING_MS = 30_000;
const LONG_PAUSE_MS = 300_000;

/** Whether a run of failures, the latest of which is `error`, is more than a blip. */
export function isLasting(error: DeliveryError, failures: number, forMs: number): boolean {
  const hasGoneOn = forMs >= LASTING_MS;
  if (error.hold) return error.hold === "stop" || hasGoneOn || failures >= LASTING_SETUP_FAULTS;
  if (error.retryAfterMs !== undefined) return hasGoneOn || error.retryAfterMs >= LONG_PAUSE_MS;
  // A sink that refuses one alert is working, and the dead letter has a notice of its own.
  return error.retryable && (hasGoneOn || failures >= LASTING_FAILURES);
}
