import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { Revision } from "../definition/revision.js";
import { secondInPeriod } from "../triggers/edit-warning.js";
import { nextDue } from "../triggers/schedule.js";
import { fixedScheduleOf } from "../triggers/time.js";
import type { StoredWindow } from "../worker-store.js";
import type { BookPosition } from "./position.js";
import { sameTarget } from "./settlement.js";
import type { Timetable } from "./timetable.js";
import { graceEnd, type OwedWindow, queueOf } from "./window.js";

// A contract that keeps its own calendar takes one call for each period. If a window that it never wanted stays owed,
// its call is made as soon as the next period starts, the next window finds nothing to do, and so on for ever.

/** Whether an edit of the schedule put this window into a period that has had its call. */
export function isSecondInPeriod(window: OwedWindow, { revisions }: Timetable, { lastCall }: BookPosition): boolean {
  if (window.dueMs === undefined || !lastCall || !sameTarget(lastCall, window)) return false;
  const own = revisions.find(({ hash }) => hash === window.revision);
  const earlier = revisions.findLast(({ activeFrom }) => activeFrom <= lastCall.ledger);
  if (!own || !earlier || lastCall.ledger >= own.activeFrom) return false;
  const period = secondInPeriod(earlier.trigger, own.trigger, window.dueMs - 1);
  return period !== undefined && period.last <= lastCall.closeTime * 1000;
}

/** The next due time, if a Unix time is nearer to it than to the window's own. */
function nearerDue(window: OwedWindow, time: number, revision: Revision | undefined): number | undefined {
  const schedule = fixedScheduleOf(revision?.trigger);
  if (window.dueMs === undefined || !schedule) return undefined;
  const dueMs = nextDue(schedule, window.dueMs);
  return dueMs !== undefined && time * 1000 - window.dueMs >= dueMs - time * 1000 ? dueMs : undefined;
}

/**
 * Whether a "not due" in this ledger is the contract's last word on a window. Its calendar may run a little behind the
 * schedule, so that the call which has just landed paid arrears, and this window's own period is still to come.
 */
export function isLastWord(newest: OwedWindow, refusal: LedgerStamp, timetable: Timetable): boolean {
  if (newest.dueMs === undefined || refusal.sequence >= graceEnd(newest)) return true;
  return nearerDue(newest, refusal.closeTime, timetable.at(refusal.sequence)) !== undefined;
}

/**
 * Whether a queue's call is left for the next window to make. That is so when the contract was still not due at a time
 * nearer to the next window than to the queue's newest: what comes due then is the next one's work.
 *
 * A payroll due at 00:00 is called at 00:05. One day a stranger calls at 00:01, and the window finds nothing to do.
 * The contract takes a call again at the next 00:00, and that call waits five minutes for its own window.
 */
export function isLeftToNext(newest: OwedWindow, earlyAt: number, timetable: Timetable, tip: LedgerStamp): boolean {
  const revision = timetable.at(tip.sequence + 1);
  const dueMs = tip.sequence < graceEnd(newest) ? undefined : nearerDue(newest, earlyAt, revision);
  if (!revision || dueMs === undefined || dueMs <= tip.closeTime * 1000) return false;
  const ledger = { sequence: tip.sequence + 1, closeTime: Math.ceil(dueMs / 1000) };
  const next = timetable.window(revision, { ledger, dueMs });
  return next.problem === undefined && queueOf(next) === queueOf(newest);
}

/**
 * While windows are only counted, every call goes to the oldest. If the queue's last call came in the grace of its
 * newest window and too late for the one that took it, it was the newest's, and the verdicts say so too. Gives the
 * window that took it, among those that were settled in that call's ledger.
 */
export function misplacedTaker(newest: StoredWindow, settled: readonly StoredWindow[]): StoredWindow | undefined {
  const { window, queue, calledLedger = Infinity } = newest;
  if (calledLedger > graceEnd(window)) return undefined;
  const taker = settled.find((each) => each.queue === queue && graceEnd(each.window) < calledLedger);
  if (!taker?.settlement) return undefined;
  // A backstop's call stays with the window that its intervention names.
  return taker.landed && taker.settlement.by !== window.operator ? undefined : taker;
}
