import { messageOf, SiderealError } from "../../base/errors.js";
import type { ComputationTrigger } from "../definition/definition.js";
import type { Revision } from "../definition/revision.js";
import type { RunnerContext } from "../runner/runner-options.js";
import type { BookChange, WindowBook } from "../windows/window-book.js";
import { type Condition, compileCondition, DEFAULT_COOLDOWN_LEDGERS } from "./computation.js";

export interface Computed {
  /** Undefined if the condition could not be read. */
  readonly holds?: boolean;
  readonly opened?: BookChange;
  /** Set when the condition is first seen to be false after a call. */
  readonly clearedLedger?: number;
}

/** Evaluates one worker's computation trigger, and opens its window. */
export class Computing {
  private condition?: { hash: string; evaluate: Condition };

  constructor(private readonly context: RunnerContext) {}

  /** For the ledger that the book has reached. Undefined if the revision in force there has another kind of trigger. */
  async run(book: WindowBook, clearedLedger: number, signal?: AbortSignal): Promise<Computed | undefined> {
    const { alerts } = this.context;
    const ledger = book.through;
    const revision = book.timetable.at(ledger.sequence);
    if (revision?.trigger.kind !== "computation") return undefined;
    const { trigger } = revision;
    const landed = book.position.lastCall?.ledger;
    const armed = landed === undefined || clearedLedger >= landed;
    try {
      // The book has read every landing up to this ledger, so a simulation from before one is never believed.
      const seen = await this.evaluate(revision, trigger, ledger.sequence, signal);
      if (!seen.holds) return { holds: false, clearedLedger: armed ? undefined : seen.ledger };
    } catch (error) {
      if (signal?.aborted || (error instanceof SiderealError && error.retryable)) throw error;
      const day = Math.floor(ledger.closeTime / 86_400);
      await alerts.send("condition", revision, messageOf(error), `${revision.workerId}:${day}`);
      return {};
    }
    const rested = ledger.sequence >= (landed ?? 0) + (trigger.cooldownLedgers ?? DEFAULT_COOLDOWN_LEDGERS);
    if (book.unsettled.size > 0 || !(armed || rested)) return { holds: true };
    const window = book.timetable.window(revision, { ledger });
    if (window.problem === undefined) return { holds: true, opened: book.add(window) };
    await alerts.send("unbuildable", window, `Cannot build the arguments: ${window.problem}`, revision.hash);
    return { holds: true };
  }

  private async evaluate(revision: Revision, trigger: ComputationTrigger, minLedger: number, signal?: AbortSignal) {
    const { client, specs } = this.context;
    if (this.condition?.hash !== revision.hash) {
      const evaluate = compileCondition(trigger, await specs.get(trigger.contractId));
      this.condition = { hash: revision.hash, evaluate };
    }
    return this.condition.evaluate(client, { source: revision.operator, minLedger, signal });
  }
}
