import type { Worker } from "../definition/worker-schema.js";
import type { SubmissionReport } from "../firing/report.js";
import type { OwedWindow } from "../windows/window.js";
import type { Queue } from "./backlog.js";
import type { Offer } from "./offers.js";

/** A chance to fire one queue of a worker. */
export interface Turn {
  readonly worker: Worker;
  readonly offer: Offer;
  /** The chain has been read up to this ledger. */
  readonly tip: number;
  /** A claim that is won must be fired. */
  claim(subscriptionId?: string): Promise<{ fire: () => Promise<SubmissionReport> } | "lost" | "no-account">;
}

/** When the runner may fire a worker's windows, and what it does about each call. */
export interface FiringPolicy {
  /** Whether a queue's call may be made in this ledger, given the window that it is for. */
  allows(window: OwedWindow, tip: number): boolean;
  /** Is shown a worker's owed windows whenever they are up to date. */
  observe?(workerId: string, queues: Iterable<Queue>, tip: number): Promise<void>;
  take(turn: Turn): Promise<void>;
}

/** For the workers of other operators. Those that it does not cover are not fired. */
export interface CoverPolicy extends FiringPolicy {
  covers(workerId: string): boolean;
}

/** A worker's own operator fires each window as soon as it can. */
export const AS_OPERATOR: FiringPolicy = {
  allows: () => true,
  async take(turn) {
    const claim = await turn.claim();
    if (typeof claim === "object") await claim.fire();
  },
};
