import { setTimeout as delay } from "node:timers/promises";

/** Wall-clock time, passed in so that tests need not wait. Schedules never use it: their clock is the ledger's. */
export interface Clock {
  /** Unix milliseconds. */
  now(): number;
  /** Rejects when the signal aborts. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (ms, signal) => delay(ms, undefined, { signal }),
};
