import { breathe } from "../../base/breathe.js";
import { SiderealError } from "../../base/errors.js";
import type { LedgerCalls, SharedHistory } from "../../chain/feed/shared-history.js";
import { CallFinder, targetKey } from "../../chain/ledger/calls/call-finder.js";
import { isUnreadable, type LedgerSpan } from "../../chain/ledger/history.js";
import type { LedgerSlice, LedgerStamp } from "../../chain/ledger/views.js";
import { type Revision, targetOf } from "../definition/revision.js";
import { type Finding, ledgerOf } from "../events/cancellation.js";
import type { WindowFinder } from "./event-windows.js";
import { finderFor } from "./event-windows.js";
import type { BookChange, WindowBook } from "./window-book.js";

export interface FollowOptions {
  history: SharedHistory;
  /** The last ledger to account for. It must have closed. */
  to: number;
  /** Picks the revisions whose events are found here too, which takes every ledger. Default: none. */
  findsEventsOf?: ((revision: Revision) => boolean) | undefined;
  /** What the trigger finds in the ledger `to`, where that is known already. */
  lastFindings?: readonly Finding[];
  signal?: AbortSignal;
}

/** Reads the ledgers that one book needs, and applies them to it. */
class BookReader {
  private events?: { revision: Revision; finder: WindowFinder };
  private readonly calls = new CallFinder();

  constructor(
    private readonly book: WindowBook,
    private readonly options: FollowOptions,
  ) {
    for (const target of book.timetable.targets) this.calls.add(target);
  }

  /** Covers what it can of the span, which lies within one revision or between two, the cheapest way. */
  async *cover(span: LedgerSpan): AsyncGenerator<BookChange[]> {
    const { book } = this;
    const { history, signal } = this.options;
    const finder = await this.finderAt(span.from);
    if (finder) {
      for await (const ledger of history.ledgers(span, signal)) yield this.applyWhole(ledger, finder);
      return;
    }
    if (!book.watching) {
      const last = await this.stamp(span.to);
      const stop = (await this.conditionBefore(last)) ?? last;
      if (!book.needsCalls(stop, this.findingsAt(stop))) return yield book.apply(stop, [], this.findingsAt(stop));
      // The ledger is read with those after it, which its window is likely to need.
      return yield* this.read({ from: stop.sequence, to: span.to }, stop);
    }
    yield* this.read(span);
  }

  /** Takes the next ledger alone, so that a fault is laid on the ledger that has it. */
  async step(): Promise<BookChange[]> {
    const { history, signal, to, lastFindings = [] } = this.options;
    const sequence = this.book.through.sequence + 1;
    let stamp: LedgerStamp | undefined;
    try {
      stamp = await this.stamp(sequence);
      return await this.visit(stamp);
    } catch (error) {
      if (!isUnreadable(error)) throw error;
      const { oldest, latest } = await history.bounds(signal);
      if (sequence > latest.sequence) throw error;
      const last = stamp ?? Math.min(lastFindings.length > 0 ? to - 1 : to, Math.max(sequence, oldest.sequence - 1));
      return this.book.lose(
        last,
        error.message,
        stamp && this.findingsAt(stamp),
        this.listening(sequence) !== undefined,
      );
    }
  }

  /** Reads until the span ends or no window is watched. `first` is the span's first ledger, if its stamp is known. */
  private async *read(span: LedgerSpan, first?: LedgerStamp): AsyncGenerator<BookChange[]> {
    const { book } = this;
    const { history, signal } = this.options;
    for await (const ledger of history.calls(span, book.timetable.targets, signal)) {
      if (first && book.through.sequence < first.sequence && first.sequence < ledger.sequence) yield book.apply(first);
      yield* this.emptyConditionsBefore(ledger);
      yield this.apply(ledger);
      if (!book.watching) return;
    }
    if (first && book.through.sequence < first.sequence) yield book.apply(first, [], this.findingsAt(first));
    if (book.through.sequence === span.to) return;
    const last = await this.stamp(span.to);
    yield* this.emptyConditionsBefore(last);
    yield book.apply(last, [], this.findingsAt(last));
  }

  /** A ledger without transactions may be left out of a read, and may still be a condition ledger. */
  private async *emptyConditionsBefore(limit: LedgerStamp): AsyncGenerator<BookChange[]> {
    for (let stop = await this.conditionBefore(limit); stop; stop = await this.conditionBefore(limit)) {
      yield this.book.apply(stop);
    }
  }

  private async visit(stamp: LedgerStamp): Promise<BookChange[]> {
    const { book } = this;
    const { history, signal } = this.options;
    const span = { from: stamp.sequence, to: stamp.sequence };
    const finder = await this.finderAt(stamp.sequence);
    if (finder) {
      for await (const ledger of history.ledgers(span, signal)) return this.applyWhole(ledger, finder);
    } else if (book.needsCalls(stamp, this.findingsAt(stamp))) {
      for await (const ledger of history.calls(span, book.timetable.targets, signal)) return this.apply(ledger);
    }
    return book.apply(stamp, [], this.findingsAt(stamp));
  }

  private applyWhole(slice: LedgerSlice, finder: WindowFinder): BookChange[] {
    const { sequence, closeTime } = slice;
    const { findings } = finder.find(slice);
    if (!this.book.needsCalls(slice, findings)) return this.book.apply(slice, [], findings);
    return this.apply({ sequence, closeTime, found: this.calls.find(slice) }, findings);
  }

  private apply(ledger: LedgerCalls, findings = this.findingsAt(ledger)): BookChange[] {
    const { book } = this;
    if (ledger.found.size === 0) return book.apply(ledger, [], findings);
    const revision = book.timetable.at(ledger.sequence);
    const opening = [...book.waiting.due(ledger.closeTime * 1000), ...(revision ? [targetOf(revision)] : [])];
    // After unreadable ledgers, windows also open for the revisions that ended in them.
    const ended = book.blind ? book.timetable.targets : [];
    const targets = new Set([...book.unsettled.targets(), ...opening, ...ended].map(targetKey));
    const found = [...targets].flatMap((key) => ledger.found.get(key) ?? []);
    const error = found.find((each) => each.error)?.error;
    if (error) throw error;
    const calls = found.flatMap((each) => [...each.calls, ...each.unseen]).sort((a, b) => a.order - b.order);
    return book.apply(ledger, calls, findings);
  }

  private async stamp(sequence: number): Promise<LedgerStamp> {
    const [finding] = this.findingsAt({ sequence });
    return finding ? ledgerOf(finding) : this.options.history.stamp(sequence, this.options.signal);
  }

  private findingsAt({ sequence }: Pick<LedgerStamp, "sequence">): readonly Finding[] {
    const { to, lastFindings = [] } = this.options;
    return sequence === to ? lastFindings : [];
  }

  /** The next condition ledger, if it comes before `limit`. */
  private async conditionBefore(limit: LedgerStamp): Promise<LedgerStamp | undefined> {
    const { history, signal } = this.options;
    const { through: after, openedThrough = 0 } = this.book.position;
    const revision = this.book.timetable.at(after.sequence + 1);
    const due = this.book.nextOpening(revision);
    if (due === undefined || due > limit.closeTime * 1000 || after.sequence + 1 === limit.sequence) return undefined;
    const found =
      due <= after.closeTime * 1000
        ? await history.stamp(Math.min(Math.max(after.sequence, openedThrough) + 1, limit.sequence), signal)
        : await history.locate(due, after, limit, signal);
    if (!found)
      throw new SiderealError("history_behind", `Ledger ${limit.sequence} is not on offer yet`, { retryable: true });
    return found.sequence < limit.sequence ? found : undefined;
  }

  private listening(ledger: number): Revision | undefined {
    const { findsEventsOf } = this.options;
    return findsEventsOf && this.book.listening(ledger, findsEventsOf);
  }

  private async finderAt(ledger: number): Promise<WindowFinder | undefined> {
    const { history, signal } = this.options;
    const revision = this.listening(ledger);
    if (!revision) return undefined;
    if (this.events?.revision !== revision) {
      const finder = await finderFor(this.book.timetable, revision, await history.networkPassphrase(signal));
      this.events = { revision, finder };
    }
    return this.events.finder;
  }
}

/**
 * Brings a book up to a ledger, and yields what changed in each ledger that it stops at. Ledgers are read only while a
 * window is watched; condition ledgers are found by their close times. Between yields `book.state` is a checkpoint.
 */
export async function* followWindows(book: WindowBook, options: FollowOptions): AsyncGenerator<BookChange[]> {
  const reader = new BookReader(book, options);
  let careful = false;
  while (book.through.sequence < options.to) {
    options.signal?.throwIfAborted();
    if (careful || book.blind) {
      const changes = await reader.step();
      if (changes.length > 0) careful = false;
      yield changes;
      continue;
    }
    const from = book.through.sequence + 1;
    const revision = book.timetable.atOrAfter(from);
    const end = revision && revision.activeFrom > from ? revision.activeFrom - 1 : revision?.activeUntil;
    try {
      yield* reader.cover({ from, to: Math.min(options.to, end ?? Infinity) });
    } catch (error) {
      if (!isUnreadable(error)) throw error;
      careful = true;
    }
    await breathe();
  }
}
