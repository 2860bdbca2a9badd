import type { Scrub } from "../format/scrub.js";
import type { Sink } from "../sinks/sink.js";

/** An open sink, and how to deliver to it. */
export interface Route {
  readonly sink: Sink;
  readonly maxAttempts: number;
  readonly retryMs: number;
  /** Its settings as text, secrets and all. */
  readonly settings?: string;
  /** Set for a sink of an embedding program, whose counts and errors are taken with care. */
  readonly custom?: { readonly scrub: Scrub };
}

export type RouteTable = ReadonlyMap<string, Route>;
