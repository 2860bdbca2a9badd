import fc from "fast-check";
import { expect, test } from "vitest";
import { checkDeviation, checkPriceGuard, checkStaleness } from "./price-guard.js";

const reading = (price: bigint, source: string, decimals = 7, observedAtUnix = 1000) => ({
  price,
  decimals,
  observedAtUnix,
  source,
});
const bound = { maxDivergenceBps: 100 };

test.each([
  [1000, true],
  [1060, true],
  [1061, false],
  [999, false],
  [NaN, false],
])("a reading of time 1000 with a bound of 60 s, at %s: %s", (now, ok) => {
  const verdict = checkStaleness(reading(1n, "a"), { maxAgeSeconds: 60 }, now);
  expect(verdict).toMatchObject(ok ? { ok } : { ok, reason: "stale", source: "a", ageSeconds: now - 1000 });
});

test("deviation is measured against the smaller price, and is not rounded", () => {
  const base = reading(10_000_000n, "a");
  expect(checkDeviation(base, reading(10_100_000n, "b"), bound)).toEqual({ ok: true });
  expect(checkDeviation(reading(10_100_900n, "b"), base, bound)).toMatchObject({
    reason: "diverging",
    divergenceBps: 100.9,
  });
  expect(checkDeviation(base, reading(101n * 10n ** 34n + 1n, "b", 36), bound).ok).toBe(false);
  expect(checkDeviation(base, reading(10_000_300n, "b"), { maxDivergenceBps: 0.3 }).ok).toBe(true);
});

test("neither the order of two readings nor their scale changes the verdict", () => {
  const price = fc.bigInt(9_850n, 10_150n);
  fc.assert(
    fc.property(price, price, fc.nat(30), (x, y, shift) => {
      const [a, b] = [reading(x, "a"), reading(y * 10n ** BigInt(shift), "b", 7 + shift)];
      const within = x * 100n <= y * 101n && y * 100n <= x * 101n;
      expect([checkDeviation(a, b, bound).ok, checkDeviation(b, a, bound).ok]).toEqual([within, within]);
    }),
    { seed: 1 },
  );
});

test("one source, or a price of zero or less, fails even when the readings agree", () => {
  expect(checkDeviation(reading(5n, "a"), reading(5n, "a"), bound)).toMatchObject({
    ok: false,
    problem: "same-source",
  });
  for (const price of [0n, -5n]) {
    expect(checkDeviation(reading(price, "a"), reading(price, "b"), bound)).toMatchObject({
      ok: false,
      problem: "not-positive",
    });
  }
});

test("a stale second reading is reported before any comparison", () => {
  const config = { staleness: { maxAgeSeconds: 60 }, deviation: bound };
  expect(checkPriceGuard(reading(1n, "a"), reading(9n, "b", 7, 900), config, 1000)).toMatchObject({
    reason: "stale",
    source: "b",
  });
  expect(checkPriceGuard(reading(1n, "a"), reading(9n, "b"), config, 1000)).toMatchObject({ reason: "diverging" });
});

test("refuses bounds and readings that make no sense", () => {
  expect(() => checkStaleness(reading(1n, "a"), { maxAgeSeconds: -1 }, 0)).toThrow("maxAgeSeconds");
  expect(() => checkDeviation(reading(1n, "a"), reading(1n, "b"), { maxDivergenceBps: NaN })).toThrow(
    "maxDivergenceBps",
  );
  expect(() => checkDeviation(reading(1n, "a", 2 ** 31), reading(1n, "b"), bound)).toThrow("0 to 77 decimals");
});
