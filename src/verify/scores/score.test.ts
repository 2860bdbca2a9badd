import fc from "fast-check";
import { expect, test } from "vitest";
import { DEFAULT_SCORE_CONFIG, newestFirst, ScoreTally, scoreOperator } from "./score.js";
import { scorecardOf } from "./scorecard.js";

const NOW = 1_800_000_000_000;
const DAY = 86_400_000;
const config = { ...DEFAULT_SCORE_CONFIG, latencyTargetMs: 2000 };
const anyCount = { ...config, minSamples: 1 };

let serial = 0;
const many = (count, fields = {}) =>
  Array.from({ length: count }, () => ({
    id: `v${serial++}`,
    operatorId: "op",
    at: NOW,
    outcome: "success",
    latencyMs: 1000,
    ...fields,
  }));
const score = (verdicts, settings = anyCount) => scoreOperator(verdicts, "op", settings, NOW);

test("16 successes and 4 misses give 860, and each miss costs 35", () => {
  const result = score([...many(16), ...many(4, { outcome: "miss" })], config);
  expect(result).toMatchObject({ status: "scored", score: 860, formulaVersion: "1.0.0" });
  expect(result.contributors.map(({ reason, impact }) => [reason, impact])).toEqual(Array(4).fill(["miss", -35]));
});

test("19 verdicts are too few, and another operator's, old and future ones do not make up the number", () => {
  const outside = [{ operatorId: "other" }, { at: NOW - 30 * DAY - 1 }, { at: NOW + 1 }].flatMap((f) => many(1, f));
  const result = score([...many(19), ...outside], config);
  expect(result).toMatchObject({ status: "insufficient_data", samples: 19 });
  expect(result).not.toHaveProperty("score");
});

test("a miss one half-life old weighs half as much as a success now", () => {
  // 700 × 1 / 1.5 + 300
  expect(score([...many(1), ...many(1, { outcome: "miss", at: NOW - 7 * DAY })]).score).toBe(767);
});

test("the 95th percentile is interpolated, and the slow success bears the cost", () => {
  // 1000 + 0.95 × 2000 = 2900, so quality is 0.55.
  const result = score([...many(1), ...many(1, { latencyMs: 3000 })]);
  expect(result).toMatchObject({ score: 865, contributors: [{ reason: "slow", impact: -135 }] });
});

test("misses alone score 0, and a short half-life does not break the weights", () => {
  expect(score(many(3, { outcome: "miss" })).score).toBe(0);
  expect(score(many(3, { at: NOW - 20 * DAY }), { ...anyCount, halfLifeMs: 1 }).score).toBe(1000);
});

test("the contributors account for every lost point, in any order of input", () => {
  const verdict = fc.record({
    at: fc.integer({ min: NOW - 30 * DAY, max: NOW }),
    outcome: fc.constantFrom("success", "miss"),
    latencyMs: fc.nat(6000),
  });
  const property = fc.property(fc.array(verdict, { minLength: 1, maxLength: 40 }), (fields) => {
    const verdicts = fields.flatMap((one) => many(1, one));
    const result = score(verdicts);
    const lost = result.contributors.reduce((total, { impact }) => total + impact, 0);
    expect(Math.abs(1000 + lost - result.score)).toBeLessThan(0.501);
    expect(score(verdicts.toReversed())).toEqual(result);
  });
  fc.assert(property, { seed: 5, numRuns: 100 });
});

test("refuses another formula, a senseless setting and a success without a latency", () => {
  expect(() => score([], { ...config, formulaVersion: "2.0.0" })).toThrow("formulaVersion 2.0.0");
  expect(() => score([], { ...config, halfLifeMs: 0 })).toThrow("halfLifeMs");
  expect(() => score(many(1, { latencyMs: Number.NaN }))).toThrow("latency");
});

test("a scorecard counts fired, late and missed windows, and only the adjusted score drops the excused", () => {
  const windows = [
    { status: "fired", latencyMs: 0 },
    { status: "fired", latencyMs: 0 },
    { status: "late", latencyMs: 1000 },
    { status: "missed", excused: { code: 3 } },
    { status: "not-due" },
    { status: "pending" },
    { status: "unverifiable" },
  ].map((fields, index) => ({ windowId: `w${index}`, operator: "op", conditionTime: NOW / 1000, ...fields }));
  expect(scorecardOf(windows, "op", anyCount, NOW)).toMatchObject({
    score: { score: 825, samples: 4 },
    adjustedScore: { score: 1000, samples: 3 },
    excused: 1,
    windows: { fired: 2, late: 1, missed: 1, "not-due": 1, pending: 1, unverifiable: 1 },
  });
});

test("a tally that keeps few verdicts lists the same costliest as one that keeps them all, ties included", () => {
  const fields = fc.record({
    at: fc.integer({ min: 0, max: 5 }).map((days) => NOW - days * DAY),
    outcome: fc.constantFrom("success", "success", "miss"),
    latencyMs: fc.constantFrom(1_000, 2_001, 3_000, 9_000),
  });
  // With many quick calls the slow ones cost nothing, and all tie whatever their latency.
  const input = [fc.array(fields, { minLength: 1, maxLength: 30 }), fc.constantFrom(0, 600), fc.nat(6)] as const;
  const property = fc.property(...input, (all, quick, listed) => {
    const verdicts = [...all.flatMap((each) => many(1, each)), ...many(quick)];
    const whole = score(verdicts);
    const tally = new ScoreTally("op", anyCount, NOW, listed);
    for (const verdict of verdicts.toSorted(newestFirst)) tally.add(verdict);
    expect(tally.score()).toEqual({ ...whole, contributors: whole.contributors.slice(0, listed) });
    expect(tally.contributors).toBe(whole.contributors.length);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
