import { expect, test } from "vitest";
import { levelsOf, ownLife, paysAhead } from "./keeping.js";

const [DAY, DAY_MS, NOW] = [17_280, 86_400_000, 10_000_000];
const terms = { belowDays: 30, maxFeeStroops: 10_000_000, dailyFeeStroops: 50_000_000 };

/** The payroll, whose rent is 48 stroops a ledger. */
function payroll({ daysLeft = 67, writtenDaysAgo = 0, toppedUp = true, maxDays = 180 } = {}) {
  const entry = {
    liveUntil: NOW + daysLeft * DAY,
    lastModified: NOW - writtenDaysAgo * DAY,
    rentPerLedger: 48,
    toppedUp,
  };
  return { ledger: NOW, entries: [entry], settings: { ledgerMs: 5_000, maxEntryTtl: maxDays * DAY } };
}

test("rent is paid ahead only where a call would be asked for more than the cap", () => {
  expect([7, 30].map((days) => paysAhead(payroll(), terms, days * DAY_MS))).toEqual([false, true]);
  expect(paysAhead(payroll({ toppedUp: false }), terms, 30 * DAY_MS)).toBe(false);
});

test("a contract first seen between two calls is taken to have topped itself up when it was last written", () => {
  const seen = (state, known) => ownLife(payroll(state), 30 * DAY_MS, known) / DAY;
  expect(seen({ daysLeft: 47, writtenDaysAgo: 20 })).toBe(67);
  expect(seen({ daysLeft: 47, writtenDaysAgo: 400 })).toBe(107);
  expect(seen({ daysLeft: 66, writtenDaysAgo: 20 }, 67 * DAY)).toBe(67);
});

test("no level is beyond what the network allows", () => {
  const { floor, target } = levelsOf(payroll({ maxDays: 20 }), terms);
  expect(target).toBe(20 * DAY - 1);
  expect(floor).toBeLessThan(target);
});
