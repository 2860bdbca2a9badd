import { type Clock, pause, systemClock } from "./clock.js";

/** The result of `work`, or undefined if that takes longer than `ms`. The work goes on either way. */
export async function within<T>(ms: number, work: Promise<T>, clock: Clock = systemClock): Promise<T | undefined> {
  const timer = new AbortController();
  try {
    return await Promise.race([work, pause(clock, ms, timer.signal).then(() => undefined)]);
  } finally {
    timer.abort();
  }
}
