import { messageOf, SiderealError } from "../../base/errors.js";
import type { Revision } from "../definition/revision.js";
import type { RunnerContext } from "../runner-context.js";
import { kindOf } from "../triggers/kinds.js";
import type { Poll } from "../triggers/trigger-kind.js";
import type { BookChange, WindowBook } from "../windows/window-book.js";

/** Opens the windows of one worker whose trigger reads a contract in every ledger. */
export class Polling {
  private compiled?: { hash: string; poll: Poll };

  constructor(private readonly context: RunnerContext) {}

  /**
   * Polls for the ledger that the book has reached, and gives undefined if the trigger in force there is not polled.
   * `holds` is undefined if the condition could not be read.
   */
  async run(book: WindowBook, clearedLedger: number, signal?: AbortSignal) {
    const revision = book.timetable.at(book.through.sequence);
    if (!revision || !kindOf(revision.trigger).poller) return undefined;
    const polled = await this.poll(revision, book, clearedLedger, signal);
    const opened: BookChange[] = [];
    for (const cause of polled?.causes ?? []) {
      const window = book.timetable.window(revision, cause);
      const message = `Cannot build the arguments: ${window.problem}`;
      if (window.problem === undefined) opened.push(book.add(window));
      else await this.context.alerts.send("unbuildable", window, message, revision.hash);
    }
    return { holds: polled?.holds, clearedLedger: polled?.clearedLedger, opened };
  }

  private async poll(revision: Revision, book: WindowBook, clearedLedger: number, signal?: AbortSignal) {
    const { client, specs, alerts } = this.context;
    const { hash, trigger, operator, workerId } = revision;
    const { through: ledger, lastCall } = book.position;
    try {
      if (this.compiled?.hash !== hash) {
        const poll = await kindOf(trigger).poller?.(trigger, (contractId) => specs.get(contractId));
        this.compiled = poll && { hash, poll };
      }
      const past = { lastCallLedger: lastCall?.ledger, clearedLedger, hasUnsettled: book.unsettled.size > 0 };
      return await this.compiled?.poll({ client, operator, ledger, ...past, signal });
    } catch (error) {
      if (signal?.aborted || (error instanceof SiderealError && error.retryable)) throw error;
      const day = Math.floor(ledger.closeTime / 86_400);
      await alerts.send("condition", revision, messageOf(error), `${workerId}:${day}`);
      return undefined;
    }
  }
}
