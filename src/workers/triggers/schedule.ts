import { Cron } from "croner";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { InputError, messageOf } from "../../base/errors.js";
import { getOrAdd } from "../../base/get-or-add.js";

export interface IntervalSchedule {
  kind: "interval";
  everyMs: number;
  /** Unix milliseconds that the intervals count from. Default 0. */
  startAt?: number;
  timezone: string;
}

export interface CronSchedule {
  kind: "cron";
  expression: string;
  timezone: string;
}

/** Counts from anyone's last successful call, for contracts with a cooldown. */
export interface AfterLastSchedule {
  kind: "after-last";
  everyMs: number;
}

/** A schedule whose due times do not depend on calls. */
export type FixedSchedule = IntervalSchedule | CronSchedule;

export type Schedule = FixedSchedule | AfterLastSchedule;

/** Close times are whole seconds. */
const MIN_PERIOD_MS = 1000;
const MAX_DUE_TIMES = 1_000_000;

const knownZones = new Set<string>();
// A parsed expression takes about 80 kB, so few are kept.
const crons = new LRUCache<string, Cron>({ max: 200 });
// Workers that share an expression ask the same question in the same ledger, and croner takes 0.1 ms to answer.
const lastAnswers = new LRUCache<string, { afterMs: number; next: number | undefined }>({ max: 20_000 });

const invalid = (message: string) => new InputError("invalid_schedule", message);

function assertZone(timezone: string): void {
  if (knownZones.has(timezone)) return;
  const refusal = invalid(`timezone must be a zone such as UTC or Europe/Rome, not ${JSON.stringify(timezone)}`);
  // A missing zone would mean the host's, and only some Node versions take an offset.
  if (typeof timezone !== "string" || !/^[a-z]/i.test(timezone)) throw refusal;
  try {
    new Intl.DateTimeFormat("en", { timeZone: timezone }).format(0);
  } catch {
    throw refusal;
  }
  knownZones.add(timezone);
}

function parseCron({ expression, timezone }: CronSchedule): Cron {
  assertZone(timezone);
  try {
    // croner would read this as a single date.
    if (expression.includes(":")) throw new Error("it has a colon");
    const cron = new Cron(expression.trim(), { timezone });
    if (!cron.nextRun(new Date(0))) throw new Error("it names no date that exists");
    return cron;
  } catch (error) {
    throw invalid(`${JSON.stringify(expression)} is not a cron expression: ${messageOf(error)}`);
  }
}

/** Throws for an expression that cannot be parsed. Without `afterMs` it only checks that. */
function nextRun(schedule: CronSchedule, afterMs?: number): number | undefined {
  const key = `${schedule.timezone} ${schedule.expression}`;
  const last = lastAnswers.get(key);
  if (last && (afterMs ?? last.afterMs) === last.afterMs) return last.next;
  const next = getOrAdd(crons, key, () => parseCron(schedule))
    .nextRun(new Date(afterMs ?? 0))
    ?.getTime();
  lastAnswers.set(key, { afterMs: afterMs ?? 0, next });
  return next;
}

export function assertSchedule(schedule: Schedule): void {
  if (schedule.kind === "cron") return void nextRun(schedule);
  if (!Number.isSafeInteger(schedule.everyMs) || schedule.everyMs < MIN_PERIOD_MS) {
    throw invalid(`everyMs must be a whole number of at least ${MIN_PERIOD_MS}`);
  }
  if (schedule.kind === "interval") assertZone(schedule.timezone);
}

const everyMs = z.int().min(MIN_PERIOD_MS).describe("The period");
const timezone = z
  .string({ error: "is required: a zone such as UTC or Europe/Rome" })
  .describe("A zone such as `UTC` or `Europe/Rome`");

export const scheduleSchema = z
  .discriminatedUnion("kind", [
    z.strictObject({
      kind: z.literal("interval"),
      everyMs,
      startAt: z.int().min(0).optional().meta({ description: "The first due time, in Unix milliseconds", default: 0 }),
      timezone,
    }),
    z.strictObject({
      kind: z.literal("cron"),
      expression: z
        .string()
        .max(200)
        .describe(
          "Five fields, or six with seconds first. A daily time that daylight saving skips is due when the gap ends, and a repeated one the first time",
        ),
      timezone,
    }),
    z.strictObject({
      kind: z
        .literal("after-last")
        .describe(
          "Due at `activeFrom`, and then one period after the call that settled the last window, whoever made it",
        ),
      everyMs,
    }),
  ])
  .superRefine((schedule, context) => {
    try {
      assertSchedule(schedule);
    } catch (error) {
      if (context.issues.length === 0) context.addIssue({ code: "custom", message: messageOf(error) });
    }
  });

/**
 * The first due time after an instant, in Unix milliseconds; undefined if there is none.
 *
 * @example
 * nextDue({ kind: "cron", expression: "0 0 * * *", timezone: "UTC" }, 0); // 86400000
 */
export function nextDue(schedule: FixedSchedule, afterMs: number): number | undefined {
  if (schedule.kind === "interval") {
    assertSchedule(schedule);
    const { everyMs, startAt = 0 } = schedule;
    return startAt + Math.max(0, Math.floor((afterMs - startAt) / everyMs) + 1) * everyMs;
  }
  if (schedule.kind !== "cron") throw invalid("Only a cron or an interval has fixed due times");
  return nextRun(schedule, afterMs);
}

/**
 * A cron's or an interval's due times after `afterMs`, up to and including `untilMs`.
 *
 * @example
 * dueTimes({ kind: "interval", everyMs: 60_000, timezone: "UTC" }, 0, 120_000); // [60000, 120000]
 */
export function dueTimes(schedule: FixedSchedule, afterMs: number, untilMs: number): number[] {
  const times: number[] = [];
  for (let due = nextDue(schedule, afterMs); due !== undefined && due <= untilMs; due = nextDue(schedule, due)) {
    if (times.push(due) > MAX_DUE_TIMES) throw invalid(`The range holds more than ${MAX_DUE_TIMES} due times`);
  }
  return times;
}
