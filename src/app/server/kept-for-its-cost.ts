import type { Clock } from "../../base/clock.js";

/** An answer is kept for this many times its cost, so polling it takes 5% of the process at most. */
const KEPT_FOR_COSTS = 20;

/** Gives the function that shares a costly answer between requests. A failure is not kept, and nothing beyond `mostMs`. */
export function keptForItsCost<T>(
  clock: Pick<Clock, "now">,
  work: () => Promise<T>,
  mostMs = Infinity,
): () => Promise<T> {
  let kept: Promise<T> | undefined;
  let keptUntil = 0;
  return () => {
    const startedAt = clock.now();
    if (kept && startedAt < keptUntil) return kept;
    keptUntil = Infinity;
    kept = work();
    kept.then(
      () => (keptUntil = Math.min(startedAt + (clock.now() - startedAt) * KEPT_FOR_COSTS, clock.now() + mostMs)),
      () => (keptUntil = 0),
    );
    return kept;
  };
}
