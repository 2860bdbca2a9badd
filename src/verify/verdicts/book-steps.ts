import { isUnreadable, type LedgerSpan } from "../../chain/ledger/history.js";
import type { Revision } from "../../workers/definition/revision.js";
import { listens } from "../../workers/definition/revision.js";
import { type FollowOptions, followWindows } from "../../workers/windows/follow-windows.js";
import type { Timetable } from "../../workers/windows/timetable.js";
import type { OwedWindow } from "../../workers/windows/window.js";
import type { BookChange, WindowBook } from "../../workers/windows/window-book.js";

/** The windows that a trigger's events open in one ledger, or none to say that the span has been read that far. */
export interface FoundWindows {
  readonly ledger: number;
  readonly windows: readonly OwedWindow[];
}

export interface Listener {
  readonly timetable: Timetable;
  /** One of the timetable's, with an event trigger. */
  readonly revision: Revision;
}

/** Finds an event revision's windows without reading whole ledgers. Throws `ledger_missing` rather than skip any. */
export type EventFeed = (listener: Listener, span: LedgerSpan, signal?: AbortSignal) => AsyncIterable<FoundWindows>;

export interface StepOptions extends Omit<FollowOptions, "findEvents" | "lastWindows"> {
  events?: EventFeed;
}

/** How many whole ledgers to read past a fault before trying the feed again. */
const DETOUR_LEDGERS = 64;

async function* fedSteps(book: WindowBook, revision: Revision, feed: EventFeed, options: StepOptions) {
  const span = { from: book.through.sequence + 1, to: options.to };
  for await (const { ledger, windows } of feed({ timetable: book.timetable, revision }, span, options.signal)) {
    yield* followWindows(book, { ...options, to: ledger, lastWindows: windows });
  }
  yield* followWindows(book, options);
}

async function* detour(book: WindowBook, options: StepOptions) {
  let taken = 0;
  for await (const changes of followWindows(book, { ...options, findEvents: true })) {
    yield changes;
    if (++taken >= DETOUR_LEDGERS && !book.blind) return;
  }
}

/** Brings a book up to `to`. After each step the book is whole, and its state can serve as a checkpoint. */
export async function* bookSteps(book: WindowBook, options: StepOptions): AsyncGenerator<BookChange[]> {
  while (book.through.sequence < options.to) {
    const from = book.through.sequence + 1;
    const revision = book.timetable.at(from);
    const end = revision ? revision.activeUntil : (book.timetable.atOrAfter(from)?.activeFrom ?? Infinity) - 1;
    const part = { ...options, to: Math.min(options.to, end ?? Infinity) };
    if (!options.events || !revision || !listens(revision)) {
      yield* followWindows(book, { ...part, findEvents: true });
    } else if (book.blind) {
      yield* detour(book, part);
    } else {
      try {
        yield* fedSteps(book, revision, options.events, part);
      } catch (error) {
        if (!isUnreadable(error)) throw error;
        yield* detour(book, part);
      }
    }
  }
}
