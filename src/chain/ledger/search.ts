import { SiderealError } from "../../base/errors.js";
import { FIRST_LEDGER, isUnreadable, type LedgerHistory } from "./history.js";
import type { LedgerStamp } from "./views.js";

interface SearchOptions {
  /** A ledger that closed before the time, such as the last search's answer. It only saves reads. */
  readonly after?: LedgerStamp;
  readonly signal?: AbortSignal;
}

/** Close times are nearly even, so estimates land within a few reads. After these, every other read halves the range. */
const ESTIMATES = 6;

/**
 * The first ledger that closed at or after a time, or undefined if none has yet. Throws `ledger_missing` if the history
 * starts too late to tell, or has a hole at that place.
 */
export async function firstLedgerAtOrAfter(
  history: Pick<LedgerHistory, "bounds" | "stamp">,
  unixMs: number,
  { after, signal }: SearchOptions = {},
): Promise<LedgerStamp | undefined> {
  const time = Math.ceil(unixMs / 1000);
  const { oldest, latest } = await history.bounds(signal, time);
  if (latest.closeTime < time) return undefined;
  const hinted = after !== undefined && after.closeTime < time && after.sequence >= oldest.sequence - 1;
  let low = hinted ? after : oldest;
  // Several ledgers may close in one second, so only one that closed too early proves that the next is the first.
  if (low.closeTime >= time) {
    if (low.sequence <= FIRST_LEDGER) return low;
    const message = `The history starts at ledger ${low.sequence}, which closed no earlier than Unix time ${time}`;
    throw new SiderealError("ledger_missing", message, {
      hint: "Give an archive or an export that reaches further back.",
    });
  }

  let high = latest;
  // Estimates follow the pace between the last two reads, which soon becomes the local one.
  let [earlier, last] = [high, low];
  for (let reads = 0; high.sequence - low.sequence > 1; reads++) {
    const pace = (last.sequence - earlier.sequence) / Math.max(1, Math.abs(last.closeTime - earlier.closeTime));
    const estimate = Math.ceil(last.sequence + (time - last.closeTime) * Math.abs(pace));
    const wild = estimate < low.sequence || estimate > high.sequence + 1 || (reads >= ESTIMATES && reads % 2 === 0);
    const guess = wild ? Math.floor((low.sequence + high.sequence) / 2) : estimate;
    [earlier, last] = [last, await stampNear(history, guess, low.sequence + 1, high.sequence - 1, signal)];
    if (last.closeTime < time) low = last;
    else high = last;
  }
  return high;
}

/** A hole in the history matters only if it lies at the answer, so reads step around it. */
async function stampNear(
  history: Pick<LedgerHistory, "stamp">,
  guess: number,
  first: number,
  last: number,
  signal?: AbortSignal,
): Promise<LedgerStamp> {
  const within = (sequence: number) => Math.max(first, Math.min(last, sequence));
  const candidates = new Set([within(guess)]);
  for (let step = 1; step <= 2 * (last - first); step *= 2)
    candidates.add(within(guess - step)).add(within(guess + step));
  let hole: unknown;
  for (const sequence of candidates) {
    try {
      return await history.stamp(sequence, signal);
    } catch (error) {
      if (!isUnreadable(error)) throw error;
      hole ??= error;
    }
  }
  throw hole;
}
