import { expect, test } from "vitest";
import { duePerMonth } from "./call-rate.js";
import { fromHistory } from "./from-history.js";

const days = (...calls: number[]) =>
  calls.map((count, day) => ({ day, operator: "G", calls: count, stroops: count * 1_000 }));

test("a rate leaves out the two days that were seen in part, and counts quiet ones", () => {
  expect(fromHistory(days(50, 2, 0, 4, 50), 4)).toMatchObject({ callsPerMonth: 60, stroopsPerMonth: 60_000 });
  expect(fromHistory(days(50, 2, 0, 4), 7)).toMatchObject({ callsPerMonth: 30 });
});

test("a day's burst gives the cost of a call and no rate", () => {
  const { stroopsPerCall, stroopsPerMonth } = fromHistory(days(500), 1);
  expect([stroopsPerCall, stroopsPerMonth]).toEqual([1_000, undefined]);
});

test("a schedule gives the rate until a week of calls shows another", () => {
  expect(fromHistory(days(1, 1), 2, 720)).toBeUndefined();
  expect(fromHistory(days(3, 3, 3), 3, 720)).toMatchObject({ stroopsPerMonth: 720_000 });
  expect(fromHistory(days(...Array(10).fill(3)), 9, 720)?.callsPerMonth).toBeCloseTo(90);
});

test.each([
  ["0 0 * * *", 30],
  ["0 0 1 * *", (12 * 30) / 365],
  ["*/5 9-16 * * 1-5", (12 * 8 * 260 * 30) / 365],
  ["* * * * * *", 30 * 86_400],
  ["@daily", 30],
])("the cron %s is due %d times a month", (expression, expected) => {
  expect(duePerMonth({ kind: "cron", expression, timezone: "UTC" }, Date.UTC(2026, 0, 3, 5))).toBeCloseTo(expected);
});
