import { setImmediate as nextTurn } from "node:timers/promises";

const SLICE_MS = 10;

/** Runs a long computation to its result. Where it yields, other work gets a turn if it has waited for a while. */
export async function inSlices<Result>(steps: Generator<void, Result>, signal?: AbortSignal): Promise<Result> {
  for (;;) {
    for (const end = performance.now() + SLICE_MS; performance.now() < end; ) {
      const step = steps.next();
      if (step.done) return step.value;
    }
    await nextTurn(undefined, { signal });
  }
}
