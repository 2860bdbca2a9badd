import type { Trigger } from "./kinds.js";
import { scheduleOf } from "./time.js";

const HOUR_MS = 3_600_000;
/**
 * The numbers that make a believable date when they count seconds: 1989 to 2286. As milliseconds they are 7 to 115
 * days, so an offset within the first week of 1970, such as 9 hours or 4 days for Mondays, is never in doubt.
 */
const AS_SECONDS = { from: 604_800_000, below: 10_000_000_000 };

const countsSeconds = (value: number) => AS_SECONDS.from <= value && value < AS_SECONDS.below;
const dateOf = (ms: number) => new Date(ms).toISOString().replace(".000Z", "Z");

/** Says so, with the value meant, if an interval's `startAt` is not in milliseconds. */
export function startAtMistake(trigger: Trigger): string | undefined {
  const schedule = scheduleOf(trigger);
  if (schedule?.kind !== "interval") return undefined;
  const { startAt = 0, everyMs } = schedule;
  const inUnit = (unit: string, meant: number) =>
    `startAt is in Unix milliseconds, and ${startAt} looks like ${unit}. For ${dateOf(meant)}, write ${meant}`;

  // A long interval may be set 20 days into its period. A time in seconds is such a round number once in 41 days.
  const isOffset = startAt < everyMs && startAt % HOUR_MS === 0;
  if (countsSeconds(startAt) && !isOffset) return inUnit("seconds", startAt * 1000);
  if (countsSeconds(startAt / 1_000_000)) return inUnit("microseconds", Math.round(startAt / 1000));
  if (startAt < AS_SECONDS.below * 1000) return undefined;
  return `startAt is in Unix milliseconds, and ${startAt} is after the year 2286`;
}
