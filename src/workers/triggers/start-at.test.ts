import { expect, test } from "vitest";
import { startAtMistake } from "./start-at.js";

const HOUR = 3_600_000;
const DAY = 24 * HOUR;

const mistake = (everyMs: number, startAt?: number) =>
  startAtMistake({ kind: "time", schedule: { kind: "interval", everyMs, startAt, timezone: "UTC" } });

test.each([
  ["none", DAY, undefined],
  ["09:00 each day", DAY, 9 * HOUR],
  ["Mondays", 7 * DAY, 4 * DAY],
  ["every other Monday at 09:00", 14 * DAY, 11 * DAY + 9 * HOUR],
  ["the 20th day of 30", 30 * DAY, 20 * DAY],
  ["a date", DAY, Date.parse("2026-01-01")],
  ["a date in 1971", DAY, Date.parse("1971-01-01")],
])("takes as a start: %s", (_name, everyMs, startAt) => expect(mistake(everyMs, startAt)).toBeUndefined());

test.each([
  [DAY, 1_767_225_600, "seconds. For 2026-01-01T00:00:00Z, write 1767225600000"],
  // It is less than the interval, as an offset would be.
  [30 * DAY, 1_767_225_600, "seconds. For 2026-01-01T00:00:00Z, write 1767225600000"],
  [DAY, 946_684_800, "seconds. For 2000-01-01T00:00:00Z, write 946684800000"],
  [DAY, 1_767_225_600_000_000, "microseconds. For 2026-01-01T00:00:00Z, write 1767225600000"],
  [DAY, 17_672_256_000_000, "is after the year 2286"],
  [DAY, Number.MAX_SAFE_INTEGER, "microseconds"],
])("every %i ms from %i is a mistake", (everyMs, startAt, told) => expect(mistake(everyMs, startAt)).toContain(told));
