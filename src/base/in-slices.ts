import { breathe } from "./breathe.js";

/** Runs a long computation to its result. Where it yields, other work gets a turn if it has waited for a while. */
export async function inSlices<Result>(steps: Generator<void, Result>, signal?: AbortSignal): Promise<Result> {
  for (let step = steps.next(); ; step = steps.next()) {
    if (step.done) return step.value;
    const turn = breathe();
    if (turn) await turn.then(() => signal?.throwIfAborted());
  }
}
