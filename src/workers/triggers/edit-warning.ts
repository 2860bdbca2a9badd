import type { Trigger } from "./kinds.js";
import type { FixedSchedule } from "./schedule.js";
import { nextDue } from "./schedule.js";
import { fixedScheduleOf } from "./time.js";

const FARTHEST_BACK_MS = 10 * 366 * 86_400_000;

/** The last due time at or before an instant, found by halving, since a schedule only tells what comes next. */
export function lastDue(schedule: FixedSchedule, atMs: number): number | undefined {
  const dueBy = (afterMs: number) => (nextDue(schedule, afterMs) ?? Infinity) <= atMs;
  let [early, late] = [Math.max(-1, atMs - FARTHEST_BACK_MS), atMs];
  if (!dueBy(early)) return undefined;
  while (late - early > 1) {
    const middle = Math.floor((early + late) / 2);
    if (dueBy(middle)) early = middle;
    else late = middle;
  }
  return nextDue(schedule, early);
}

/** The two due times, if changing a trigger at this instant puts both into one period, such as two paydays in a day. */
export function secondInPeriod(before: Trigger, after: Trigger, nowMs: number) {
  // An after-last schedule carries on from the last call.
  const [earlier, schedule] = [before, after].map(fixedScheduleOf);
  if (!earlier || !schedule) return undefined;
  const last = lastDue(earlier, nowMs);
  const first = nextDue(schedule, nowMs);
  if (last === undefined || first === undefined) return undefined;
  const newPeriodStart = lastDue(schedule, nowMs) ?? 2 * first - (nextDue(schedule, first) ?? Infinity);
  // It must be too soon by both schedules: an edit that only speeds a worker up is meant to.
  if (first >= (nextDue(earlier, last) ?? Infinity) || last <= newPeriodStart) return undefined;
  return { last, first };
}

export function editWarning(before: Trigger, after: Trigger, nowMs: number): string | undefined {
  const period = secondInPeriod(before, after, nowMs);
  if (!period) return undefined;
  const [was, will] = [period.last, period.first].map((ms) => new Date(ms).toISOString());
  return `This edit adds a second window within one period: one was due at ${was}, and the next would be at ${will}`;
}
