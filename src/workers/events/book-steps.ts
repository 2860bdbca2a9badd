import { isUnreadable, type LedgerSpan } from "../../chain/ledger/history.js";
import type { Revision } from "../definition/revision.js";
import { listens } from "../definition/revision.js";
import { type FollowOptions, followWindows } from "../windows/follow-windows.js";
import type { Timetable } from "../windows/timetable.js";
import type { BookChange, WindowBook } from "../windows/window-book.js";
import type { Finding } from "./cancellation.js";

/** What a trigger finds in one ledger, or nothing to say that the span has been read that far. */
export interface Found {
  readonly ledger: number;
  readonly findings: readonly Finding[];
}

export interface Listener {
  readonly timetable: Timetable;
  /** One of the timetable's, with an event trigger. */
  readonly revision: Revision;
}

/** Finds an event revision's windows without reading whole ledgers. Throws `ledger_missing` rather than skip any. */
export type EventFeed = (listener: Listener, span: LedgerSpan, signal?: AbortSignal) => AsyncIterable<Found>;

export interface StepOptions extends Omit<FollowOptions, "findsEventsOf" | "lastFindings"> {
  /** Picks the revisions whose events are read. Default: all that have any. */
  findsEventsOf?: (revision: Revision) => boolean;
  events?: EventFeed;
}

/** How many whole ledgers to read past a fault before trying the feed again. */
const DETOUR_LEDGERS = 64;

async function* fedSteps(book: WindowBook, revision: Revision, feed: EventFeed, options: StepOptions) {
  const span = { from: book.through.sequence + 1, to: options.to };
  const fed = { ...options, findsEventsOf: undefined };
  for await (const { ledger, findings } of feed({ timetable: book.timetable, revision }, span, options.signal)) {
    yield* followWindows(book, { ...fed, to: ledger, lastFindings: findings });
  }
  yield* followWindows(book, fed);
}

async function* detour(book: WindowBook, options: StepOptions) {
  let taken = 0;
  for await (const changes of followWindows(book, options)) {
    yield changes;
    if (++taken >= DETOUR_LEDGERS && !book.blind) return;
  }
}

/** Brings a book up to `to`. After each step the book is whole, and its state can serve as a checkpoint. */
export async function* bookSteps(book: WindowBook, options: StepOptions): AsyncGenerator<BookChange[]> {
  const { findsEventsOf = listens } = options;
  while (book.through.sequence < options.to) {
    const from = book.through.sequence + 1;
    const revision = book.timetable.at(from);
    const end = revision ? revision.activeUntil : (book.timetable.atOrAfter(from)?.activeFrom ?? Infinity) - 1;
    const part = { ...options, findsEventsOf, to: Math.min(options.to, end ?? Infinity) };
    const listening = book.listening(from, findsEventsOf);
    if (!options.events || !listening) {
      yield* followWindows(book, part);
    } else if (book.blind) {
      yield* detour(book, part);
    } else {
      try {
        yield* fedSteps(book, listening, options.events, part);
      } catch (error) {
        if (!isUnreadable(error)) throw error;
        yield* detour(book, part);
      }
    }
  }
}
