import { LRUCache } from "lru-cache";
import { getOrAdd } from "../../base/get-or-add.js";
import { dueTimes, type Schedule } from "../../workers/triggers/schedule.js";
import { DAY_MS } from "../health/notice-day.js";
import { MONTH_DAYS } from "./cost-row.js";

const YEAR_DAYS = 365;

const counts = new LRUCache<string, number>({ max: 10_000 });

function countOf(expression: string, fromMs: number, spanMs: number): number {
  const count = () => dueTimes({ kind: "cron", expression, timezone: "UTC" }, fromMs, fromMs + spanMs).length;
  return getOrAdd(counts, `${fromMs} ${spanMs} ${expression}`, count);
}

/** A cron's fields multiply, so a year's due times are counted without walking through them. */
function dueInYear(expression: string, nowMs: number): number {
  const fields = expression.trim().split(/\s+/);
  // A nickname, such as @daily.
  if (fields.length === 1) return countOf(expression, nowMs, YEAR_DAYS * DAY_MS);
  const [second, minute, hour, ...date] = fields.length === 5 ? ["0", ...fields] : fields;
  return (
    countOf(`${second} * * * * *`, 0, 60_000) *
    countOf(`0 ${minute} * * * *`, 0, 3_600_000) *
    countOf(`0 0 ${hour} * * *`, 0, DAY_MS) *
    countOf(`0 0 0 ${date.join(" ")}`, nowMs, YEAR_DAYS * DAY_MS)
  );
}

/** How often a schedule is due in an average month of 30 days. For `after-last` it is the most that it can be. */
export function duePerMonth(schedule: Schedule, nowMs: number): number {
  if (schedule.kind !== "cron") return (MONTH_DAYS * DAY_MS) / schedule.everyMs;
  return (dueInYear(schedule.expression, nowMs) * MONTH_DAYS) / YEAR_DAYS;
}
