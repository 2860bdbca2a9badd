import fc from "fast-check";
import { expect, test } from "vitest";
import { ConditionState } from "./condition-state.js";
import { absenceRule, MAX_ALARMS, MAX_KEYS, rateRule } from "./match-rules.js";

function newState() {
  const heard: string[] = [];
  const state = new ConditionState("m", { condition: "rate", terms: "", gaps: 0 }, [], ({ type, key, word }) =>
    heard.push(`${word.at.sequence} ${type} ${key}`),
  );
  return { state, heard };
}

/** Ledgers, each with the seconds since the one before and the keys of its matches. */
const ledgersOf = (key) =>
  fc.array(fc.tuple(fc.integer({ min: 0, max: 9 }), fc.oneof(fc.constant([]), fc.array(key, { maxLength: 3 }))), {
    minLength: 1,
    maxLength: 60,
    size: "max",
  });

function stamped(ledgers) {
  let closeTime = 1000;
  return ledgers.map(([seconds, keys], sequence) => ({ sequence, closeTime: (closeTime += seconds), keys }));
}

/** Judges every ledger as it closes. */
function judged(rule, ledgers) {
  const { state, heard } = newState();
  for (const at of ledgers) {
    const counts = new Map(at.keys.map((key) => [key, at.keys.filter((other) => other === key).length]));
    if (counts.size > 0) rule.count(state, counts, at);
    rule.pass(state, at.closeTime, at);
  }
  return heard.sort();
}

/** Each change of a test that is worked out afresh from the whole past. */
function changesOf(ledgers, keys, holds) {
  const changes = keys.flatMap((key) => {
    const truths = ledgers.map((_, index) => holds(ledgers.slice(0, index + 1), key));
    return truths.flatMap((truth, index) =>
      truth === (truths[index - 1] ?? false) ? [] : `${index} monitor.${truth ? "alarm" : "resolved"} ${key}`,
    );
  });
  return changes.sort();
}

test("a rate alarms exactly while a key has enough matches in the last while", () => {
  fc.assert(
    fc.property(ledgersOf(fc.constantFrom("a", "b")), fc.integer({ min: 1, max: 6 }), (given, count) => {
      const ledgers = stamped(given);
      const holds = (past, key) => {
        const recent = past.filter(({ closeTime }) => past.at(-1).closeTime - closeTime < 20);
        return recent.flatMap(({ keys }) => keys).filter((other) => other === key).length >= count;
      };
      expect(judged(rateRule({ count, within: "20s" }), ledgers)).toEqual(changesOf(ledgers, ["a", "b"], holds));
    }),
    { seed: 17, numRuns: 300 },
  );
});

test("an absence alarms exactly while the last match, or the start, is long enough ago", () => {
  fc.assert(
    fc.property(ledgersOf(fc.constant(undefined)), (given) => {
      const ledgers = stamped(given);
      const holds = (past) =>
        past.at(-1).closeTime - (past.findLast(({ keys }) => keys.length > 0) ?? past[0]).closeTime >= 12;
      expect(judged(absenceRule("12s"), ledgers)).toEqual(changesOf(ledgers, [undefined], holds));
    }),
    { seed: 17, numRuns: 300 },
  );
});

test("strangers' keys fill neither memory nor the pager, and what is left out is said", () => {
  const { state, heard } = newState();
  const rule = rateRule({ count: 2, within: "1h" });
  const keys = (length, each) => new Map(Array.from({ length }, (_, key) => [`${each}-${key}`, each]));
  const at = { sequence: 1, closeTime: 1000 };
  expect(rule.count(state, keys(MAX_KEYS, 1), at)).toBeUndefined();
  expect(rule.count(state, new Map([["new", 1]]), at)).toMatch(/oldest counts are forgotten/);
  expect([state.quiet.size, state.quiet.has("1-0"), state.quiet.has("new")]).toEqual([MAX_KEYS, false, true]);
  expect(rule.count(state, keys(MAX_ALARMS + 1, 2), at)).toMatch(/1000 open alarms/);
  expect(heard).toHaveLength(MAX_ALARMS);
  const later = { sequence: 2, closeTime: 2000 };
  rule.count(state, new Map([["real", 2]]), later);
  rule.pass(state, 4600, later);
  expect([...state.alarmed.keys()]).toEqual(["real"]);
  rule.pass(state, 5600, later);
  expect([state.quiet.size, state.alarmed.size]).toEqual([0, 0]);
});
