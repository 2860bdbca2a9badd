import { isUnreadable, type LedgerHistory, type LedgerSpan } from "../../chain/ledger/history.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { hasCooldown } from "../../workers/definition/revision.js";
import { bookSteps, type StepOptions } from "../../workers/events/book-steps.js";
import { bookOpeningAt, emptyBook } from "../../workers/windows/empty-book.js";
import type { Timetable } from "../../workers/windows/timetable.js";
import { graceEnd, type OwedWindow, queueOf } from "../../workers/windows/window.js";
import { type BookChange, type BookState, WindowBook } from "../../workers/windows/window-book.js";
import { Judge, type OpenCase } from "./judge.js";

/** A problem may quote its event, so each window can have one of its own. */
const MOST_PROBLEMS = 20;

/** All that is needed to carry on from a ledger. Plain JSON. */
export interface WindowCheckpoint {
  readonly workerId: string;
  readonly book: BookState;
  readonly cases: readonly OpenCase[];
  /** Set when verification began after `activeFrom`: nothing is taken to have been owed before this ledger. */
  readonly assumedFrom?: number;
  /** After a rewind: the hashes of calls still ahead that have already settled a window. */
  readonly used?: readonly string[];
  /** Queues in which a missed window was let go, so that no later one's settlement can be told. `*` is all of them. */
  readonly unfollowed?: readonly string[];
}

export type Gap = LedgerSpan & { readonly reason: string };

export interface AdvanceOptions extends StepOptions {
  /** Called at each ledger that is stopped at. Returning `"pause"` ends the piece there. */
  onStep?: (through: LedgerStamp) => "pause" | void;
}

const LISTED_QUEUES = 100;

/** The checkpoint before the ledger `from`, or before the history's oldest if that is later. */
export async function firstCheckpoint(
  timetable: Timetable,
  { workerId, activeFrom }: { workerId: string; activeFrom: number },
  { history, from, signal }: { history: LedgerHistory; from: number; signal?: AbortSignal },
): Promise<WindowCheckpoint> {
  const book = await emptyBook(history, from, signal).catch(async (error: unknown) => {
    if (!isUnreadable(error)) throw error;
    // The ledger before the first is in a hole. Nothing is lost by beginning at the first alone.
    return bookOpeningAt(history, await history.stamp(from, signal), signal);
  });
  const assumedFrom = book.through.sequence + 1;
  if (assumedFrom <= activeFrom) return { workerId, book, cases: [] };
  // Nothing says when a cooldown that is already running will end, so its first window cannot be judged.
  const blind = hasCooldown(timetable.at(assumedFrom));
  return { workerId, book: blind ? { ...book, blind } : book, cases: [], assumedFrom };
}

/** One worker's verification under way: its book, and the judge who hears of each change in it. */
export class Verification {
  readonly book: WindowBook;
  readonly judge: Judge;
  private readonly start: Omit<WindowCheckpoint, "book" | "cases" | "unfollowed">;
  private readonly unfollowed: Set<string>;
  private lastGraceEnd = 0;
  /** The changes of a step that a failed request cut short. */
  private unheard: readonly BookChange[] | undefined;

  constructor(timetable: Timetable, { book, cases, unfollowed, ...start }: WindowCheckpoint) {
    this.start = start;
    this.unfollowed = new Set(unfollowed);
    this.book = new WindowBook(timetable, book);
    this.book.expectAgain((start.used ?? []).map((txHash) => ({ txHash })));
    this.judge = new Judge(book.unsettled, cases, (window) => this.isFollowed(window));
    for (const window of book.unsettled) this.lastGraceEnd = Math.max(this.lastGraceEnd, graceEnd(window));
  }

  get checkpoint(): WindowCheckpoint {
    const book = this.book.state;
    const cases = book.unsettled.flatMap(({ windowId }) => this.judge.caseOf(windowId) ?? []);
    return { ...this.start, book, cases, ...(this.unfollowed.size > 0 && { unfollowed: [...this.unfollowed] }) };
  }

  /** The last ledger in which a window's grace ends or a call settled one. */
  get lastActive(): number {
    return Math.max(this.lastGraceEnd, this.book.position.lastCall?.ledger ?? 0);
  }

  /** Judges up to a ledger or a pause. After a failure it can be called again, and nothing is lost. */
  async advance(options: AdvanceOptions): Promise<{ paused: boolean; gaps: Gap[]; problems: string[] }> {
    const gaps: Gap[] = [];
    const problems = new Set<string>();
    let paused = false;
    if (this.unheard) await this.hear(this.unheard, options);
    for await (const changes of bookSteps(this.book, options)) {
      await this.hear(changes, options);
      note(changes, gaps, problems);
      paused = options.onStep?.(this.book.through) === "pause";
      if (paused) break;
    }
    return { paused, gaps, problems: [...problems] };
  }

  /** Stops reading ledgers for the windows that are decided, and so gives up learning which calls settle them. */
  letGo(): void {
    if (this.unheard) return;
    const decided = [...this.book.unsettled].filter(({ windowId }) => !this.judge.pending.has(windowId));
    for (const window of this.writeOff(decided)) {
      // Under fire-once any later call settles every missed window, whichever were left before.
      if (window.catchUp === "fire-once" || this.unfollowed.has("*")) continue;
      if (this.unfollowed.add(queueOf(window)).size <= LISTED_QUEUES) continue;
      this.unfollowed.clear();
      this.unfollowed.add("*");
    }
  }

  private isFollowed(window: OwedWindow): boolean {
    return this.unfollowed.size === 0 || !(this.unfollowed.has("*") || this.unfollowed.has(queueOf(window)));
  }

  private async hear(changes: readonly BookChange[], { history, signal }: AdvanceOptions): Promise<void> {
    const { judge } = this;
    const { through } = this.book;
    this.unheard = changes;
    // The close times that latencies count from are learned while the history still has them.
    for (const sequence of judge.untimed(through.sequence)) {
      try {
        const { closeTime } = sequence === through.sequence ? through : await history.stamp(sequence, signal);
        judge.time(sequence, closeTime);
      } catch (error) {
        if (!isUnreadable(error)) throw error;
      }
    }
    this.unheard = undefined;
    for (const change of changes) {
      if (change.kind === "opened") this.lastGraceEnd = Math.max(this.lastGraceEnd, graceEnd(change.window));
    }
    // A window whose call may have gone unseen would take the next window's, and that one would look missed.
    this.writeOff(judge.hear(changes, through.sequence));
  }

  /** Takes windows out of the book, and gives them. A cooldown's stays, to wait for the call that starts the next. */
  private writeOff(windows: readonly OwedWindow[]): OwedWindow[] {
    const leaving = windows.filter(({ conditionLedger }) => !hasCooldown(this.book.timetable.at(conditionLedger)));
    this.book.remove(leaving);
    this.judge.drop(leaving);
    return leaving;
  }
}

function note(changes: readonly BookChange[], gaps: Gap[], problems: Set<string>): void {
  for (const change of changes) {
    const problem = change.kind === "opened" ? change.window.problem : undefined;
    if (problem !== undefined && problems.size < MOST_PROBLEMS) problems.add(problem);
    if (change.kind === "unmatched") problems.add(change.reason);
    if (change.kind !== "gap") continue;
    const last = gaps.at(-1);
    if (last?.to === change.span.from - 1) gaps[gaps.length - 1] = { ...last, to: change.span.to };
    else gaps.push({ ...change.span, reason: change.reason });
  }
}
