import { afterEach, describe, expect, test, vi } from "vitest";
import { editWarning } from "./edit-warning.js";
import { assertImplementedTrigger, TriggerNotImplementedError } from "./kinds.js";
import { assertSchedule, dueTimes, nextDue } from "./schedule.js";

const cron = (expression: string, timezone = "UTC") => ({ kind: "cron", expression, timezone }) as const;
const between = (schedule, from: string, to: string) =>
  dueTimes(schedule, Date.parse(from), Date.parse(to)).map((ms) => new Date(ms).toISOString().slice(0, 16));

afterEach(() => vi.unstubAllEnvs());

describe.each(["UTC", "America/New_York", "Australia/Lord_Howe"])("on a host in %s", (zone) => {
  test.each([
    ["30 2 * * *", "America/New_York", "2026-03-07", ["2026-03-07T07:30", "2026-03-08T07:00", "2026-03-09T06:30"]],
    ["30 1 * * *", "America/New_York", "2026-03-07", ["2026-03-07T06:30", "2026-03-08T06:30", "2026-03-09T05:30"]],
    ["30 2 * * *", "America/New_York", "2026-10-31", ["2026-10-31T06:30", "2026-11-01T07:30", "2026-11-02T07:30"]],
    ["30 1 * * *", "America/New_York", "2026-10-31", ["2026-10-31T05:30", "2026-11-01T05:30", "2026-11-02T06:30"]],
    ["0 5 * * 7", "Europe/Rome", "2025-03-29", ["2025-03-30T03:00"]],
    ["0 12 * * 0", "Europe/Berlin", "2022-03-26", ["2022-03-27T10:00"]],
  ])("%s in %s fires once a day across the change after %s", (expression, timezone, from, expected) => {
    vi.stubEnv("TZ", zone);
    const schedule = cron(expression, timezone);
    const start = Date.parse(from);
    const at = (minutes: number) => new Date(start + minutes * 60_000).toISOString();
    expect(between(schedule, at(0), at(72 * 60))).toEqual(expected);
    // A runner asks afresh from wherever it stands, the repeated hour included.
    const pieces = Array.from({ length: 72 * 3 }, (_, piece) => between(schedule, at(piece * 20), at(piece * 20 + 20)));
    expect(pieces.flat()).toEqual(expected);
  });
});

test("an interval counts from startAt, and a range leaves out its start and takes in its end", () => {
  const schedule = { kind: "interval", everyMs: 10_000, startAt: 25_000, timezone: "UTC" } as const;
  expect(dueTimes(schedule, 0, 45_000)).toEqual([25_000, 35_000, 45_000]);
  expect(dueTimes(schedule, 25_000, 44_999)).toEqual([35_000]);
  expect(nextDue({ ...schedule, startAt: undefined }, 1)).toBe(10_000);
});

test.each([
  [{ kind: "cron", expression: "0 0 * * *" }, /timezone/],
  [{ kind: "interval", everyMs: 5000, timezone: "Mars/Olympus" }, /timezone/],
  [cron("0 0 * * *", "+01:00"), /timezone/],
  [cron("0 0 31 2 *"), /no date/],
  [cron("every day"), /not a cron expression/],
  [cron("2027-01-01T00:00:00"), /not a cron expression/],
  [{ kind: "after-last", everyMs: 0 }, /at least 1000/],
])("refuses %j", (schedule, message) => {
  expect(() => assertSchedule(schedule)).toThrow(message);
});

test("only the three kinds of trigger pass", () => {
  for (const kind of ["time", "event", "computation"]) expect(() => assertImplementedTrigger({ kind })).not.toThrow();
  expect(() => assertImplementedTrigger({ kind: "price" })).toThrow(TriggerNotImplementedError);
});

test.each([
  ["0 9 * * *", "0 17 * * *", "12:00", /due at 2026-05-05T09:00.*would be at 2026-05-05T17:00/],
  ["0 9 * * *", "0 17 * * *", "18:00", undefined],
  ["0 9 * * *", "0 9 * * *", "12:00", undefined],
  ["0 9 * * *", "0 * * * *", "12:10", undefined],
  ["0 0 1 * *", "0 0 15 * *", "12:00", /2026-05-01.*2026-05-15/],
])("changing %s to %s at %s warns of a second window: %s", (before, after, time, warning) => {
  const trigger = (expression: string) => ({ kind: "time", schedule: cron(expression) }) as const;
  const found = editWarning(trigger(before), trigger(after), Date.parse(`2026-05-05T${time}Z`));
  expect(found).toEqual(warning && expect.stringMatching(warning));
});
