import type { Message } from "./message.js";

/** The queue of one stream for one sink. One process at a time delivers from it, in order. */
export interface Lane {
  readonly stream: string;
  readonly sink: string;
}

export interface Delivery {
  readonly id: number;
  /** Failed attempts so far. */
  readonly attempts: number;
  readonly message: Message;
}

export interface LaneReport {
  readonly delivered: readonly number[];
  /** The delivery at which the lane stopped. */
  readonly failed?: {
    readonly id: number;
    readonly attempts: number;
    readonly error: string;
    /** Absent: it is now a dead letter. */
    readonly retryInMs?: number;
    /** Those that were sent with it and share its end. */
    readonly others?: readonly number[];
  };
}

export interface Outbox {
  /** Leases lanes that have something due, those that have waited longest first. */
  take(holder: string, leaseMs: number, sinks: readonly string[], most: number): Promise<Lane[]>;
  renew(holder: string, leaseMs: number, lanes: readonly Lane[]): Promise<void>;
  /** The lane's oldest pending deliveries. */
  pending(lane: Lane, most: number): Promise<Delivery[]>;
  /** How many deliveries are pending for each sink that is not among these. */
  stranded(sinks: readonly string[]): Promise<{ sink: string; pending: number }[]>;
  /** Records what happened and gives the lane back. */
  finish(holder: string, lane: Lane, report: LaneReport): Promise<void>;
  inOneCommit(work: (outbox: Outbox) => Promise<void>): Promise<void>;
}

export function strandedAdvice({ sink, pending }: { sink: string; pending: number }): string {
  const discard = `sidereal deliveries discard --sink ${sink} --state pending`;
  return `The sink ${sink} is gone, and has undelivered alerts (${pending}). Declare it again, or run: ${discard}`;
}
