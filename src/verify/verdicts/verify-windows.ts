import { isUnreadable, type LedgerHistory, type LedgerSpan } from "../../chain/ledger/history.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { InputError } from "../../errors.js";
import { hasCooldown, type Revision } from "../../workers/revision.js";
import { bookOpeningAt, emptyBook } from "../../workers/windows/follow-windows.js";
import { Timetable } from "../../workers/windows/timetable.js";
import type { OwedWindow } from "../../workers/windows/window.js";
import { type BookChange, type BookState, WindowBook } from "../../workers/windows/window-book.js";
import { bookSteps, type StepOptions } from "./book-steps.js";
import { Judge, type OpenCase } from "./judge.js";
import { fingerprintVerdicts, mergeVerdicts, type WindowVerdict } from "./window-verdict.js";

/** All that is needed to carry on from a ledger. Plain JSON. */
export interface WindowCheckpoint {
  readonly workerId: string;
  readonly book: BookState;
  readonly cases: readonly OpenCase[];
  /** Set when verification began after `activeFrom`: nothing is taken to have been owed before this ledger. */
  readonly assumedFrom?: number;
  /** After a rewind: the hashes of calls still ahead that have already settled a window. */
  readonly used?: readonly string[];
}

export interface VerifyWindowsOptions extends Pick<StepOptions, "events" | "locate" | "signal"> {
  /** One worker's revisions, oldest first. */
  revisions: readonly Revision[] | Timetable;
  history: LedgerHistory;
  /** Default: the worker's `activeFrom`, or the history's oldest ledger if that is later. */
  from?: number;
  /** Inclusive. Default: the history's latest ledger. */
  to?: number;
  /** From an earlier piece of the range, in place of `from`. */
  checkpoint?: WindowCheckpoint;
  /** Called at each ledger that is stopped at. Returning `"pause"` ends the piece there. */
  onStep?: (through: LedgerStamp) => "pause" | void;
}

export interface WindowReport {
  /** Each window that opened, was decided or was settled in this piece. */
  readonly verdicts: WindowVerdict[];
  readonly fingerprint: string;
  readonly through: LedgerStamp;
  readonly checkpoint: WindowCheckpoint;
  /** Ledgers that were needed and could not be read. */
  readonly gaps: (LedgerSpan & { readonly reason: string })[];
  /** Why arguments could not be rebuilt, each reason once. */
  readonly problems: string[];
}

/** The last ledger to judge, and any that the history holds after it and cannot decode. */
async function endOf({
  to,
  history,
  signal,
}: VerifyWindowsOptions): Promise<{ to: number; beyond: WindowReport["gaps"] }> {
  if (to !== undefined) return { to, beyond: [] };
  const { latest, held } = await history.bounds(signal);
  const rest = { from: latest.sequence + 1, to: held?.to ?? 0, reason: "The newest ledgers cannot be decoded" };
  return { to: latest.sequence, beyond: rest.from <= rest.to ? [rest] : [] };
}

async function start(timetable: Timetable, first: Revision, to: number, options: VerifyWindowsOptions) {
  const { history, signal } = options;
  const wanted = Math.min(Math.max(options.from ?? 0, first.activeFrom), to + 1);
  const book = await emptyBook(history, wanted, signal).catch(async (error: unknown) => {
    if (!isUnreadable(error)) throw error;
    // The ledger before the first is in a hole. Nothing is lost by beginning at the first alone.
    return bookOpeningAt(history, await history.stamp(wanted, signal), signal);
  });
  const from = book.through.sequence + 1;
  const checkpoint: WindowCheckpoint = { workerId: first.workerId, book, cases: [] };
  if (from <= first.activeFrom) return checkpoint;
  // Nothing says when a cooldown that is already running will end, so its first window cannot be judged.
  return { ...checkpoint, book: hasCooldown(timetable.at(from)) ? { ...book, blind: true } : book, assumedFrom: from };
}

/**
 * A window whose call may lie in a gap leaves the book. Under `fire-all` it would take the next window's call, that
 * one the next's, and every later window would look missed. A cooldown's window stays, to wait for the call that
 * starts the next.
 */
function isWrittenOff(window: OwedWindow, timetable: Timetable): boolean {
  return window.doubted === true && !hasCooldown(timetable.at(window.conditionLedger));
}

function castsDoubt(change: BookChange): boolean {
  return change.kind === "gap" || (change.kind === "opened" && change.window.doubted === true);
}

function note(changes: readonly BookChange[], gaps: WindowReport["gaps"], problems: Set<string>): void {
  for (const change of changes) {
    if (change.kind === "opened" && change.window.problem !== undefined) problems.add(change.window.problem);
    if (change.kind !== "gap") continue;
    const last = gaps.at(-1);
    if (last?.to === change.span.from - 1) gaps[gaps.length - 1] = { ...last, to: change.span.to };
    else gaps.push({ ...change.span, reason: change.reason });
  }
}

/** Learns the close times that latencies count from, while the history still has them. */
async function timeWindows(judge: Judge, through: LedgerStamp, { history, signal }: VerifyWindowsOptions) {
  for (const sequence of judge.untimed(through.sequence)) {
    try {
      judge.time(sequence, (sequence === through.sequence ? through : await history.stamp(sequence, signal)).closeTime);
    } catch (error) {
      if (!isUnreadable(error)) throw error;
    }
  }
}

/**
 * Judges each of a worker's windows in a range. The result depends on the revisions and the ledgers alone, and a range
 * verified in pieces, each from the checkpoint of the one before, gives the same verdicts as the range verified whole.
 *
 * @example
 * const report = await verifyWindows({ revisions: revisionsOf(worker), history: await openExport(["./ledgers"]) });
 * console.log(report.fingerprint, report.verdicts.filter(({ status }) => status === "missed"));
 */
export async function verifyWindows(options: VerifyWindowsOptions): Promise<WindowReport> {
  const { revisions } = options;
  const timetable = revisions instanceof Timetable ? revisions : await Timetable.of(revisions);
  const [first] = timetable.revisions;
  if (!first) throw new InputError("invalid_worker", "There is nothing to verify without a revision");
  const workerId = options.checkpoint?.workerId ?? first.workerId;
  const stranger = timetable.revisions.find((revision) => revision.workerId !== workerId);
  if (stranger) throw new InputError("invalid_worker", `A revision of ${stranger.workerId} was given for ${workerId}`);

  const { to, beyond } = await endOf(options);
  const initial = options.checkpoint ?? (await start(timetable, first, to, options));
  const judge = new Judge(initial.book.unsettled, initial.cases);
  const gaps: WindowReport["gaps"] = [];
  const problems = new Set<string>();
  const used = new Set(initial.used);
  let book = new WindowBook(timetable, initial.book, used);
  let paused = false;
  while (!paused && book.through.sequence < to) {
    for await (const changes of bookSteps(book, { ...options, to })) {
      await timeWindows(judge, book.through, options);
      judge.hear(changes, book.through.sequence);
      note(changes, gaps, problems);
      paused = options.onStep?.(book.through) === "pause";
      if (changes.some(castsDoubt) && book.unsettled.some((window) => isWrittenOff(window, timetable))) {
        const unsettled = book.unsettled.filter((window) => !isWrittenOff(window, timetable));
        book = new WindowBook(timetable, { ...book.state, unsettled }, used);
        break;
      }
      if (paused) break;
    }
  }
  const verdicts = mergeVerdicts(judge.verdicts.values());
  return {
    verdicts,
    fingerprint: fingerprintVerdicts(verdicts),
    through: book.through,
    checkpoint: { ...initial, book: book.state, cases: judge.casesFor(book.unsettled) },
    gaps: paused ? gaps : [...gaps, ...beyond],
    problems: [...problems],
  };
}
