import { setTimeout as delay } from "node:timers/promises";

/** The host's time, passed in so that tests need not wait. Schedules never use it: their clock is the ledger's. */
export interface Clock {
  /** Milliseconds that never step when the host's clock is set. Every wait and every age is measured with this. */
  now(): number;
  /** Unix milliseconds, for a time that is shown, or compared with one from elsewhere. */
  date(): number;
  /** Rejects when the signal aborts. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

export const systemClock: Clock = {
  now: () => performance.timeOrigin + performance.now(),
  date: () => Date.now(),
  sleep: (ms, signal) => delay(ms, undefined, { signal }),
};

/** The pause of a loop that checks its signal itself: an abort ends it early, and is no error. */
export function pause(clock: Pick<Clock, "sleep">, ms: number, signal: AbortSignal): Promise<void> {
  return clock.sleep(ms, signal).catch(() => {});
}
