import { secondInPeriod } from "../triggers/edit-warning.js";
import { nextDue } from "../triggers/schedule.js";
import { sameTarget } from "./settlement.js";
import type { Timetable } from "./timetable.js";
import { laneOf, type OwedWindow } from "./window.js";
import type { BookPosition } from "./window-book.js";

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

/**
 * Whether the window's call is left for the next window to make. That is so when the contract was still not due at a
 * time nearer to the next window than to this one: what comes due then is the next one's work.
 *
 * A payroll due at 00:00 is called at 00:05. One day a stranger calls at 00:01, and the window finds nothing to do.
 * The contract takes a call again at the next 00:00, and that call waits five minutes for its own window.
 */
export function isLeftToNext(window: OwedWindow, notDueAt: number, timetable: Timetable, tip: number): boolean {
  const revision = timetable.at(tip + 1);
  if (window.dueMs === undefined || revision?.trigger.kind !== "time") return false;
  const { schedule } = revision.trigger;
  const dueMs = schedule.kind === "after-last" ? undefined : nextDue(schedule, notDueAt * 1000);
  if (dueMs === undefined || notDueAt * 1000 - window.dueMs < dueMs - notDueAt * 1000) return false;
  const next = timetable.window(revision, { ledger: { sequence: tip + 1, closeTime: Math.ceil(dueMs / 1000) }, dueMs });
  return next.problem === undefined && laneOf(next) === laneOf(window);
}
