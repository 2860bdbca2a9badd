import { findCalls } from "../../chain/ledger/calls.js";
import { isUnreadable, type LedgerHistory, type LedgerSpan } from "../../chain/ledger/history.js";
import { firstLedgerAtOrAfter } from "../../chain/ledger/search.js";
import type { LedgerSlice, LedgerStamp } from "../../chain/ledger/views.js";
import { SiderealError } from "../../errors.js";
import { createDecoder } from "../../watch/decode/decoder.js";
import type { Occurrence } from "../../watch/decode/occurrence.js";
import type { Revision } from "../revision.js";
import { eventSubscription } from "../triggers/event.js";
import type { BookChange, BookState, WindowBook } from "./window-book.js";

export interface FollowOptions {
  history: LedgerHistory;
  /** The last ledger to account for. It must have closed. */
  to: number;
  /** Open an event trigger's windows too, which takes every ledger. The runner has them from the source instead. */
  findEvents?: boolean;
  /** Stands in for the search of close times. */
  locate?: (unixMs: number, after: LedgerStamp) => Promise<LedgerStamp | undefined>;
  signal?: AbortSignal;
}

/** A book in which nothing is owed, whose first ledger is `from`, or the history's oldest if that is later. */
export async function emptyBook(history: LedgerHistory, from: number, signal?: AbortSignal): Promise<BookState> {
  const recent = await history.bounds(signal, Number.POSITIVE_INFINITY);
  const { oldest } = from > recent.oldest.sequence ? recent : await history.bounds(signal);
  if (from > oldest.sequence) {
    const { sequence, closeTime } = await history.stamp(from - 1, signal);
    return { through: { sequence, closeTime }, unsettled: [] };
  }
  return bookOpeningAt(history, oldest, signal);
}

/**
 * An empty book for a ledger whose predecessor cannot be read. What came due in the second in which it closed is this
 * ledger's, unless the predecessor may have closed in that second too.
 */
export async function bookOpeningAt(
  history: LedgerHistory,
  first: LedgerStamp,
  signal?: AbortSignal,
): Promise<BookState> {
  const closeTime = (await isFirstInItsSecond(history, first, signal)) ? first.closeTime - 1 : first.closeTime;
  return { through: { sequence: first.sequence - 1, closeTime }, unsettled: [] };
}

/** Before protocol 30, which brought milliseconds, no two ledgers shared a second. */
async function isFirstInItsSecond(history: LedgerHistory, { sequence }: LedgerStamp, signal?: AbortSignal) {
  try {
    for await (const { closeTimeMs = 0 } of history.ledgers({ from: sequence, to: sequence }, signal)) {
      return closeTimeMs % 1000 === 0;
    }
  } catch (error) {
    // Some providers block getLedgers.
    if (!(error instanceof SiderealError)) throw error;
  }
  return false;
}

class Follower {
  private events?: { revision: Revision; find(slice: LedgerSlice): Occurrence[] };

  constructor(
    private readonly book: WindowBook,
    private readonly options: FollowOptions,
  ) {}

  /** Covers what it can of the span, which lies within one revision or between two, the cheapest way. */
  async *stride(span: LedgerSpan): AsyncGenerator<BookChange[]> {
    const { book } = this;
    const { history, signal } = this.options;
    if (await this.eventFinder(span.from)) {
      for await (const ledger of history.ledgers(span, signal)) yield this.apply(ledger, ledger);
      return;
    }
    if (book.unsettled.length > 0) {
      for await (const slice of history.transactions(span, signal)) {
        // A ledger without transactions may be left out, and may still be a condition ledger.
        for (let stop = await this.conditionBefore(slice); stop; stop = await this.conditionBefore(slice)) {
          yield this.apply(stop);
        }
        yield this.apply(slice, slice);
        if (book.unsettled.length === 0) return;
      }
    }
    const read = book.unsettled.length > 0;
    while (book.through.sequence < span.to && (read || book.unsettled.length === 0)) {
      const last = await history.stamp(span.to, signal);
      const stop = (await this.conditionBefore(last)) ?? last;
      yield read ? this.apply(stop) : await this.visit(stop);
    }
  }

  /** Takes the next ledger alone, so that a fault is laid on the ledger that has it. */
  async step(): Promise<BookChange[]> {
    const { history, signal, to } = this.options;
    const sequence = this.book.through.sequence + 1;
    let stamp: LedgerStamp | undefined;
    try {
      stamp = await history.stamp(sequence, signal);
      return await this.visit(stamp);
    } catch (error) {
      if (!isUnreadable(error)) throw error;
      const { oldest, latest } = await history.bounds(signal);
      if (sequence > latest.sequence) throw error;
      return this.book.lose(stamp ?? Math.min(to, Math.max(sequence, oldest.sequence - 1)), error.message);
    }
  }

  private async visit(stamp: LedgerStamp): Promise<BookChange[]> {
    const { history, signal } = this.options;
    const span = { from: stamp.sequence, to: stamp.sequence };
    const whole = await this.eventFinder(stamp.sequence);
    if (!whole && this.book.targetsAt(stamp).length === 0) return this.apply(stamp);
    for await (const slice of whole ? history.ledgers(span, signal) : history.transactions(span, signal)) {
      return this.apply(stamp, slice);
    }
    return this.apply(stamp);
  }

  private apply(stamp: LedgerStamp, slice?: LedgerSlice): BookChange[] {
    if (!slice) return this.book.apply(stamp, []);
    const calls = this.book.targetsAt(stamp).flatMap((target) => findCalls(slice, target));
    calls.sort((a, b) => a.order - b.order);
    return this.book.apply(stamp, calls, this.events?.find(slice));
  }

  /** The next condition ledger, if it comes before `limit`. */
  private async conditionBefore(limit: LedgerStamp): Promise<LedgerStamp | undefined> {
    const { history, locate, signal } = this.options;
    const after = this.book.through;
    const revision = this.book.timetable.at(after.sequence + 1);
    const due = revision && this.book.nextDue(revision);
    if (due === undefined || due > limit.closeTime * 1000 || after.sequence + 1 === limit.sequence) return undefined;
    if (due <= after.closeTime * 1000) return history.stamp(after.sequence + 1, signal);
    const found = await (locate ? locate(due, after) : firstLedgerAtOrAfter(history, due, { after, signal }));
    if (!found)
      throw new SiderealError("history_behind", `Ledger ${limit.sequence} is not on offer yet`, { retryable: true });
    return found.sequence < limit.sequence ? found : undefined;
  }

  private async eventFinder(ledger: number): Promise<boolean> {
    const { findEvents, history, signal } = this.options;
    const revision = this.book.timetable.at(ledger);
    if (!findEvents || revision?.trigger.kind !== "event") this.events = undefined;
    else if (this.events?.revision !== revision) {
      const decoder = await createDecoder([await eventSubscription(revision.hash, revision.trigger)], {
        networkPassphrase: await history.networkPassphrase(signal),
      });
      this.events = { revision, find: (slice) => decoder.decode(slice).matches.map((match) => match.occurrence) };
    }
    return this.events !== undefined;
  }
}

/**
 * Brings a book up to a ledger, and yields what changed in each ledger that it stops at. Ledgers are read only while a
 * window is unsettled; condition ledgers are found by their close times. Between yields `book.state` is a checkpoint.
 */
export async function* followWindows(book: WindowBook, options: FollowOptions): AsyncGenerator<BookChange[]> {
  const follower = new Follower(book, options);
  let careful = false;
  while (book.through.sequence < options.to) {
    options.signal?.throwIfAborted();
    if (careful || book.blind) {
      const changes = await follower.step();
      if (changes.length > 0) careful = false;
      yield changes;
      continue;
    }
    const from = book.through.sequence + 1;
    const revision = book.timetable.atOrAfter(from);
    const end = revision && revision.activeFrom > from ? revision.activeFrom - 1 : revision?.activeUntil;
    try {
      yield* follower.stride({ from, to: Math.min(options.to, end ?? Infinity) });
    } catch (error) {
      if (!isUnreadable(error)) throw error;
      careful = true;
    }
  }
}
