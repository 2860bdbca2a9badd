import type { DayOfSpending } from "../../store/workers/spending.js";
import { type Figures, MONTH_DAYS } from "./cost-row.js";

/** Far enough back for three calls of a monthly worker. */
export const HISTORY_DAYS = 93;
const LEAST_CALLS = 3;
const LEAST_DAYS = 3;
/** With fewer calls than this, where the span happens to end moves the rate more than a schedule would be off. */
const CALLS_TO_OUTWEIGH_SCHEDULE = 20;
/** A shorter span would miss a schedule's weekends. */
const DAYS_TO_OUTWEIGH_SCHEDULE = 7;

function totalOf(days: readonly DayOfSpending[]) {
  const sum = (member: "stroops" | "calls") => days.reduce((total, day) => total + day[member], 0);
  return { stroops: sum("stroops"), calls: sum("calls") };
}

const callsText = (calls: number) => `${calls} ${calls === 1 ? "call" : "calls"}`;

/**
 * What the charges say, or undefined if they say too little. The first day and the last are parts of days, so a rate is
 * taken from those between them.
 *
 * @param throughDay The day that the daemon has reached. Time after that was not watched, and is not counted as quiet.
 * @param scheduled The calls a month that the worker's schedule gives, if it has one.
 */
export function fromHistory(
  days: readonly DayOfSpending[],
  throughDay: number,
  scheduled?: number,
): Figures | undefined {
  const all = totalOf(days);
  const firstDay = days[0]?.day;
  if (firstDay === undefined || all.calls < (scheduled === undefined ? 1 : LEAST_CALLS)) return undefined;
  const stroopsPerCall = all.stroops / all.calls;
  const span = throughDay - firstDay - 1;
  const whole = totalOf(days.filter(({ day }) => day > firstDay && day < throughDay));
  const hasRate =
    scheduled === undefined
      ? span >= LEAST_DAYS && whole.calls >= LEAST_CALLS
      : span >= DAYS_TO_OUTWEIGH_SCHEDULE && whole.calls >= CALLS_TO_OUTWEIGH_SCHEDULE;
  if (hasRate) {
    const months = span / MONTH_DAYS;
    const monthly = { callsPerMonth: whole.calls / months, stroopsPerMonth: whole.stroops / months };
    const note = `${callsText(whole.calls)} in ${span} whole days`;
    return { basis: "history", stroopsPerCall: whole.stroops / whole.calls, ...monthly, note };
  }
  const mean = `the mean of ${callsText(all.calls)}`;
  if (scheduled === undefined) return { basis: "history", stroopsPerCall, note: `${mean}; the rate is unknown` };
  const monthly = { callsPerMonth: scheduled, stroopsPerMonth: scheduled * stroopsPerCall };
  return { basis: "history", stroopsPerCall, ...monthly, note: `${mean}, as often as the schedule is due` };
}
