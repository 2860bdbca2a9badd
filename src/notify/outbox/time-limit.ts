import { watchersOf } from "../transport/abort-watchers.js";

/** How long a sink gets to wind up, once it has been told to. */
export const GRACE_MS = 1_000;

export const LATE = Symbol("late");

/**
 * Runs a sink's code, which may ignore its signal and never return. Gives `LATE` once `limitMs` have passed, or
 * `GRACE_MS` after `stop` aborts. The work's own signal, that of `told`, aborts in either case.
 */
export function withinLimit<T>(
  limitMs: number,
  work: (signal: AbortSignal) => T | Promise<T>,
  stop?: AbortSignal,
  told = new AbortController(),
): Promise<T | typeof LATE> {
  return new Promise((resolve, reject) => {
    const release = () => {
      clearTimeout(timer);
      watchers?.delete(windUp);
    };
    const succeed = (result: T | typeof LATE) => {
      release();
      resolve(result);
    };
    const fail = (error: unknown) => {
      release();
      reject(error);
    };
    const giveUp = () => {
      succeed(LATE);
      told.abort();
    };
    const windUp = () => {
      told.abort();
      clearTimeout(timer);
      timer = setTimeout(giveUp, GRACE_MS);
    };
    let timer = setTimeout(giveUp, limitMs);
    const watchers = stop && watchersOf(stop).add(windUp);
    try {
      Promise.resolve(work(told.signal)).then(succeed, fail);
    } catch (error) {
      fail(error);
    }
  });
}
