import { owedWindows } from "../audit/calls.js";
import type { Decision } from "../audit/terms.js";
import type { World } from "./world.js";

/** The choices in the words of `claims resolve`. */
export const RESOLUTIONS = {
  present: { as: "unsettled" },
  original: { as: "unsettled", terms: "original" },
  drop: { as: "dropped" },
} as const;

/** Passes a choice on to the store, which may refuse it for some of the windows. */
export type Resolve = (windowIds: string[], choice: Decision["choice"], reason: string) => Promise<void>;

const TURNS = ["present", "original", "drop", "present"] as const;

/** Resolves held windows, each way in turn. */
export class Person {
  private visits = 0;
  private turn = 0;

  /** A window is left alone for its first `patience` ledgers. */
  constructor(
    private readonly world: World,
    private readonly resolve: Resolve,
    private readonly patience = 0,
  ) {}

  async visit(): Promise<void> {
    const { rows, sandbox, terms } = this.world;
    const isRipe = `state = 'held' and condition_ledger <= ${sandbox.latest.sequence - this.patience}`;
    const held = await rows(`select window_id, resolution from windows where ${isRipe} order by seq`);
    if (held.length === 0) return;
    const owed = new Set(owedWindows(this.world).map(({ id }) => id));
    const plan = { present: [], original: [], drop: [] };
    for (const { window_id: windowId, resolution } of held) {
      const choice = TURNS[this.turn++ % TURNS.length];
      // A stranger has made its call, which the runner must find when it is released.
      if (!owed.has(windowId)) plan[resolution ? "drop" : "original"].push(windowId);
      // One that is held for the second time may have been given another call than its first.
      else plan[choice === "original" && resolution ? "present" : choice].push(windowId);
    }

    for (const choice of ["present", "original", "drop"] as const) {
      if (plan[choice].length === 0) continue;
      const [at, reason] = [sandbox.latest.sequence, `visit ${++this.visits}.`];
      await this.resolve(plan[choice], choice, reason);
      const resolved = await rows(`select window_id from windows where resolution like '%${reason}%'`);
      for (const { window_id: windowId } of resolved) terms.decisions.push({ windowId, choice, at });
    }
  }
}
