import { SiderealError } from "../../base/errors.js";
import type { LedgerHistory } from "../../chain/ledger/history.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { BookState } from "./window-book.js";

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
