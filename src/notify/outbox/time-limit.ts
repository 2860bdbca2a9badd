import { watchersOf } from "../transport/abort-watchers.js";

/** How long a sink gets to wind up, once it has been told to. */
export const GRACE_MS = 1_000;

export const LATE = Symbol("late");

/**
 * Runs a sink's code, which may ignore its signal and never return. Gives `LATE` once `limitMs` have passed, or
 * `GRACE_MS` after `stop` aborts. The work's own signal, that of `told`, aborts in either case.
 */
export async function withinLimit<T>(
  limitMs: number,
  work: (signal: AbortSignal) => T | Promise<T>,
  stop?: AbortSignal,
  told = new AbortController(),
): Promise<T | typeof LATE> {
  let giveUp = () => {};
  const late = new Promise<typeof LATE>((resolve) => {
    giveUp = () => {
      resolve(LATE);
      told.abort();
    };
  });
  let timer = setTimeout(giveUp, limitMs);
  const windUp = () => {
    told.abort();
    clearTimeout(timer);
    timer = setTimeout(giveUp, GRACE_MS);
  };
  const watchers = stop && watchersOf(stop).add(windUp);
  try {
    return await Promise.race([late, work(told.signal)]);
  } finally {
    clearTimeout(timer);
    watchers?.delete(windUp);
  }
}
