// Turns `since` and `until` into ledgers.
import { InputError, SiderealError } from "../../base/errors.js";
import { printable } from "../../base/printable.js";
import { FIRST_LEDGER, type LedgerHistory, type LedgerSpan } from "../../chain/ledger/history.js";
import { firstLedgerAtOrAfter } from "../../chain/ledger/search.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { formatInstant, type Since, sinceIn, untilIn } from "../../chain/time-text.js";
import type { ScanOptions } from "./scan-options.js";

type History = Pick<LedgerHistory, "bounds" | "stamp">;

/** Each end is a ledger, a time or open. */
export interface TimeRange extends Partial<LedgerSpan> {
  readonly since?: Since;
  /** The first instant that is left out. */
  readonly untilMs?: number;
}

const A_DATE = "a date such as 2026-03-01 or 2026-03-01T12:00:00Z";
/** For `bounds`, when only the newest ledger matters. */
const NOT_BACK = Number.POSITIVE_INFINITY;

function refuse(message: string): never {
  throw new InputError("invalid_option", message);
}

function parsed<T>(name: string, value: unknown, parse: (text: string) => T | undefined, expected: string) {
  if (value === undefined) return undefined;
  const text = value instanceof Date ? value.toJSON() : value;
  const found = typeof text === "string" ? parse(text) : undefined;
  const given = typeof text === "string" ? `, not "${printable(text.slice(0, 80))}"` : "";
  return found ?? refuse(`${name} must be ${expected}${given}`);
}

/** Undefined when neither end is a time. */
export function timeRangeOf(options: ScanOptions): TimeRange | undefined {
  const { from, to } = options;
  const since = parsed("since", options.since, sinceIn, `${A_DATE}, or a length of time such as 7d`);
  const untilMs = parsed("until", options.until, untilIn, A_DATE);
  if (since && from !== undefined) refuse("Give since or from, not both");
  if (untilMs === undefined) return since && { since, to };
  if (to !== undefined) refuse("Give until or to, not both");
  if (since && "atMs" in since && since.atMs >= untilMs) {
    refuse(`The range is empty: it starts at ${formatInstant(since.atMs)} and ends at ${formatInstant(untilMs)}`);
  }
  return { from, since, untilMs };
}

const closeOf = ({ sequence, closeTime }: LedgerStamp) =>
  `ledger ${sequence}, which closed at ${formatInstant(closeTime * 1000)}`;

/** Only a ledger on the far side of a time proves that none on the near side is missing. */
async function search(history: History, unixMs: number, hint: string, signal?: AbortSignal) {
  const bounds = await history.bounds(signal, Math.ceil(unixMs / 1000));
  const { oldest, latest } = bounds;
  if (oldest.closeTime * 1000 >= unixMs && oldest.sequence > FIRST_LEDGER) {
    const time = unixMs > 0 ? formatInstant(unixMs) : "that time";
    const message = `The source does not reach back before ${time}: it starts with ${closeOf(oldest)}`;
    throw new SiderealError("ledger_missing", message, { hint });
  }
  // A remote store takes dozens of requests to find its ends again.
  const surveyed: History = { bounds: async () => bounds, stamp: (sequence) => history.stamp(sequence, signal) };
  return { first: await firstLedgerAtOrAfter(surveyed, unixMs, { signal }), latest };
}

function endsEarly(latest: LedgerStamp, unixMs: number, hint: string): SiderealError {
  const message = `The source does not reach ${formatInstant(unixMs)}: it ends with ${closeOf(latest)}`;
  return new SiderealError("ledger_missing", message, { hint });
}

const NEEDS_OTHER_LEDGERS = "Give a source that holds the ledgers of that time.";

async function lastBefore(history: History, untilMs: number, signal?: AbortSignal): Promise<number> {
  const { first, latest } = await search(history, untilMs, NEEDS_OTHER_LEDGERS, signal);
  if (first) return first.sequence - 1;
  throw endsEarly(latest, untilMs, "Leave out --until (until) to read as far as it goes.");
}

/** `first` is undefined if no ledger has closed since then. A length of time counts back from the range's end. */
export async function startOf(history: History, since: Since, { to, untilMs }: TimeRange, signal?: AbortSignal) {
  const last = async () =>
    to === undefined ? (await history.bounds(signal, NOT_BACK)).latest : history.stamp(to, signal);
  const sinceMs = "atMs" in since ? since.atMs : (untilMs ?? (await last()).closeTime * 1000) - since.agoMs;
  const hint = "Give an export that reaches further back, or start at that ledger with --from (from).";
  return { sinceMs, ...(await search(history, sinceMs, hint, signal)) };
}

/** The ledgers that closed within a range. Throws `ledger_missing` unless the history reaches past both of its times. */
export async function ledgersOf(
  history: History,
  range: TimeRange,
  signal?: AbortSignal,
): Promise<Partial<LedgerSpan>> {
  let { from, to } = range;
  if (range.since) {
    const { first, latest, sinceMs } = await startOf(history, range.since, range, signal);
    if (!first) throw endsEarly(latest, sinceMs, NEEDS_OTHER_LEDGERS);
    from = first.sequence;
  }
  if (range.untilMs !== undefined) to = await lastBefore(history, range.untilMs, signal);
  if (to !== undefined && to < (from ?? FIRST_LEDGER)) {
    refuse(`No ledger closed in that range: the last one before its end is ${to}, which is before its start`);
  }
  return { from, to };
}
