import { expect, test } from "vitest";
import { inSlices } from "../../base/in-slices.js";
import { forecastDemand } from "./demand.js";

/** Thursday, 15 January 2026, at noon. */
const tip = { sequence: 1_000, closeTime: Date.UTC(2026, 0, 15, 12) / 1000 };

const cron = (expression: string, timezone = "UTC") => ({
  kind: "time",
  schedule: { kind: "cron", expression, timezone },
});
const every = (seconds: number, startAt = 0) => ({
  kind: "time",
  schedule: { kind: "interval", everyMs: seconds * 1000, startAt, timezone: "UTC" },
});
const midnight = cron("0 0 * * *");
const afterLast = { kind: "time", schedule: { kind: "after-last", everyMs: 86_400_000 } };
const event = (eventTopic: string) => ({ kind: "event", contractId: "C", eventTopic });
const computation = { kind: "computation", contractId: "C", functionName: "ready", when: "result" };

let made = 0;
function workers(count: number, trigger, fields = {}) {
  return Array.from({ length: count }, (_, index) => ({
    id: `w${made++}`,
    trigger: typeof trigger === "function" ? trigger(index) : trigger,
    ...fields,
  }));
}

function chain(length: number, trigger = midnight) {
  const links = workers(length, trigger);
  return links.map((link, index) => ({ ...link, after: links[index - 1]?.id }));
}

const forecast = (...sets) => inSlices(forecastDemand(sets.flat(), tip));

// With the default bound of 12, an account has 6 ledgers, and so 6 calls.
test.each([
  ["no worker", 1, []],
  ["6 at midnight", 1, [workers(6, midnight)]],
  ["7 at midnight", 2, [workers(7, midnight)]],
  ["30 at midnight", 5, [workers(30, midnight)]],
  ["30 at midnight with a bound of 60", 1, [workers(30, midnight, { latencyBoundLedgers: 60 })]],
  ["3 with a bound of 1", 3, [workers(3, midnight, { latencyBoundLedgers: 1 })]],
  ["30 that are a minute apart", 1, [workers(30, (index) => cron(`${index} 0 * * *`))]],
  ["6 at midnight and 6 a ledger later", 2, [workers(6, midnight), workers(6, cron("5 0 0 * * *"))]],
  ["6 at midnight and 6 half a minute later", 1, [workers(6, midnight), workers(6, cron("30 0 0 * * *"))]],
  ["a cron and an interval that mean the same", 2, [workers(6, midnight), workers(6, every(86_400))]],
  ["zones that meet only in summer", 2, [workers(6, midnight), workers(6, cron("0 1 * * *", "Europe/London"))]],
  ["Mondays and firsts of the month", 2, [workers(6, cron("0 0 * * 1")), workers(6, cron("0 0 1 * *"))]],
  ["Mondays and Tuesdays", 1, [workers(6, cron("0 0 * * 1")), workers(6, cron("0 0 * * 2"))]],
  ["every minute and New Year", 2, [workers(6, every(60)), workers(6, cron("0 0 1 1 *"))]],
  ["every minute at :30 and New Year", 1, [workers(6, every(60, 30_000)), workers(6, cron("0 0 1 1 *"))]],
  ["every 7 and every 11 minutes", 2, [workers(6, every(420)), workers(6, every(660))]],
  [
    "an urgent one among 9 at leisure",
    5,
    [workers(1, midnight, { latencyBoundLedgers: 4 }), workers(9, midnight, { latencyBoundLedgers: 720 })],
  ],
  [
    "an urgent one at another hour",
    1,
    [workers(1, cron("0 9 * * *"), { latencyBoundLedgers: 4 }), workers(9, midnight, { latencyBoundLedgers: 720 })],
  ],
  ["36 a minute, however patient", 3, [workers(36, every(60), { latencyBoundLedgers: 100_000 })]],
  ["2 every second, which call once a ledger", 2, [workers(2, every(1))]],
  ["a chain of 10, which no channel hastens", 1, [chain(10)]],
  ["two chains of 4, whose 8 calls have 6 ledgers", 2, [chain(4), chain(4)]],
  ["30 that have ended", 1, [workers(30, midnight, { activeUntil: 1_000 })]],
  ["12 that count from their last call", 2, [workers(12, afterLast)]],
  ["12 on one event", 2, [workers(12, event("placed"))]],
  ["12 on different events", 1, [workers(12, (index) => event(`e${index}`))]],
  ["6 at midnight and a computation that may join them", 2, [workers(6, midnight), workers(1, computation)]],
])("%s need %i", async (_name, accounts, sets) => {
  expect((await forecast(...sets)).accounts).toBe(accounts);
});

test("those that go after another have a ledger less", async () => {
  const [leader] = workers(1, midnight);
  // 10 followers fit in the 5 ledgers after the leader's with 2 accounts, and 11 do not.
  expect((await forecast([leader], workers(10, midnight, { after: leader.id }))).accounts).toBe(2);
  expect((await forecast([leader], workers(11, midnight, { after: leader.id }))).accounts).toBe(3);
});

test("says when, and for how many windows, too few accounts are too slow", async () => {
  const demand = await forecast(workers(30, midnight));
  expect(demand.crowding(1, "whole")).toEqual({ atMs: Date.UTC(2026, 0, 16), windows: 30, unscheduled: 0, over: 18 });
  expect(demand.crowding(3, "whole")).toBeUndefined();
  expect(demand.crowding(3, "half")).toMatchObject({ over: 12 });
});

test("is renewed within a day, and halfway through the 25 hours that it saw of a frequent schedule", async () => {
  const hoursFresh = async (trigger) => ((await forecast(workers(2, trigger))).staleAtMs / 1000 - tip.closeTime) / 3600;
  expect(await hoursFresh(midnight)).toBe(24);
  expect(await hoursFresh(every(60))).toBe(12.5);
});

test("10,000 workers, each with a schedule of its own, are forecast with no stall of 250 ms", () => {
  const spread = workers(9_000, (index) =>
    cron(`${index % 60} ${Math.floor(index / 60) % 60} ${1 + Math.floor(index / 3600)} * * *`),
  );
  const frequent = workers(1_000, (index) => every(3_600, index * 3_600));
  const steps = forecastDemand([...spread, ...frequent], tip);
  // The clock also counts other programs, and the process's CPU time the collector's threads, so the lesser is taken.
  let longestMs = 0;
  for (;;) {
    const [cpu, started] = [process.cpuUsage(), performance.now()];
    const step = steps.next();
    const { user, system } = process.cpuUsage(cpu);
    longestMs = Math.max(longestMs, Math.min((user + system) / 1000, performance.now() - started));
    if (!step.done) continue;
    // Five crons and 1.4 intervals come due in each ledger, for hours.
    expect(step.value.accounts).toBe(7);
    break;
  }
  expect(longestMs).toBeLessThan(250);
});

test("a long computation lets timers run", async () => {
  let rung = false;
  setTimeout(() => (rung = true), 0);
  function* untilRung() {
    while (!rung) yield;
    return "heard";
  }
  expect(await inSlices(untilRung())).toBe("heard");
});
