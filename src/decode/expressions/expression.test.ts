import { describe, expect, test } from "vitest";
import { InputError } from "../../base/errors.js";
import { compileExpression } from "./expression.js";
import { structShape } from "./shapes.js";

const integer = { kind: "integer" };
const request = structShape({ to: { kind: "address" }, amount: integer });
const variables = {
  n: integer,
  text: { kind: "string" },
  value: { kind: "any" },
  requests: { kind: "list", of: request },
  maybe: { kind: "option", of: request },
};
const evaluate = (source, values = {}) => compileExpression(source, variables)(values);
const U256_MAX = 2n ** 256n - 1n;

describe("integers", () => {
  test.each([
    ["n + 1", 2n ** 127n - 1n, 2n ** 127n],
    ["n - 1", -(2n ** 127n), -(2n ** 127n) - 1n],
    ["n * n", U256_MAX, U256_MAX ** 2n],
    ["-n / 7 % 1000", 10n ** 30n, -857n],
    ["n > 170141183460469231731687303715884105726", 2n ** 127n - 1n, true],
    ["n == 170141183460469231731687303715884105726", 2n ** 127n - 1n, false],
    [`n == int("${U256_MAX}")`, U256_MAX, true],
    ["[n, n].map(x, x * 4)[1]", 2n ** 100n, 2n ** 102n],
    ["n + 1", 4_294_967_295, 4_294_967_296n],
  ])("%s is exact", (source, n, expected) => expect(evaluate(source, { n })).toBe(expected));

  test("a 32-bit number deep in an untyped value is an integer", () => {
    expect(evaluate("value.list[0] % 2 == 1", { value: { list: [7] } })).toBe(true);
  });
});

test("matches takes RE2 syntax, and ends on a pattern that makes a backtracking engine hang", () => {
  expect(evaluate('text.matches("(?i)^ab")', { text: "ABC" })).toBe(true);
  expect(evaluate('text.matches("b")', { text: "abc" })).toBe(true);
  expect(evaluate('[text].exists(t, t.matches("^(a+)+$"))', { text: `${"a".repeat(200)}!` })).toBe(false);
});

test("results are plain values", () => {
  expect(evaluate('{"a": [1, 2u, b"ab", null], "b": value}', { value: { c: 1 } })).toEqual({
    a: [1n, 2n, "0x6162", null],
    b: { c: 1n },
  });
});

test("keys that mean something to JavaScript are only keys", () => {
  const value = JSON.parse('{"constructor": "x", "__proto__": {"y": 1}}');
  expect(evaluate('value["constructor"] == "x" && value["__proto__"].y == 1', { value })).toBe(true);
  expect(evaluate("has(value.toString)", { value })).toBe(false);
});

test("an option is compared with null", () => {
  const source = "maybe != null && maybe.amount > 5";
  expect(evaluate(source, { maybe: null })).toBe(false);
  expect(evaluate(source, { maybe: { amount: 6n } })).toBe(true);
});

describe("at load", () => {
  test("a caret points at the mistake", () => {
    expect(() => evaluate("n > 1 && maybe.amout > 5")).toThrow(
      "maybe has no field amout. Did you mean amount?\n\n>    1 | n > 1 && maybe.amout > 5\n                        ^",
    );
  });

  test.each([
    ["n >", /Unexpected token/],
    ['n > "5"', /int > string/],
    ["amount > 5", /Unknown variable: amount. The variables are n, text/],
    ["has(maybe.nothing)", /no field nothing/],
    ["requests.exists(r, r.amout > 1)", /r has no field amout/],
    ['requests[0].to == "GABC"', /GABC/],
    ['maybe.to in ["GABC"]', /GABC/],
    ['text.matches("(?=a)")', /error parsing regexp/],
    [" ", /empty/],
    [`text == "${"a".repeat(16_384)}"`, /limit is 16384/],
    [`${"(".repeat(40)}1${")".repeat(40)}`, /maxDepth/],
    [Array(600).fill("1").join("+"), /maxAstNodes/],
  ])("refuses mistake %#", (source, message) => {
    expect(() => compileExpression(source, variables)).toThrow(message);
    expect(() => compileExpression(source, variables)).toThrow(InputError);
  });

  test("a condition must be true or false", () => {
    expect(() => compileExpression("n + 1", variables, { expect: "bool" })).toThrow(/its type is int/);
    expect(() => compileExpression("value", variables, { expect: "bool" })({ value: 1 })).toThrow(/not true or false/);
  });
});

test.each([
  ["1 / n", { n: 0n }, "division by zero, in `1 / n`"],
  ["maybe.amount > 1", { maybe: null }, "amount"],
  ["value > 1", { value: "a" }, "no such overload"],
  ["n * n * n * n * n", { n: U256_MAX }, "1024 bits"],
  ["text + text", { text: "a".repeat(40_000) }, "65536"],
  ["value.map(a, value.map(b, b))", { value: Array(400).fill(0) }, "100000 steps"],
])("%s throws when it cannot be evaluated", (source, values, message) => {
  expect(() => evaluate(source, values)).toThrow(
    expect.objectContaining({ code: "expression_failed", message: expect.stringContaining(message) }),
  );
});

test("each evaluation has its own budget of steps", () => {
  const all = compileExpression("value.all(x, x == 0)", variables);
  const value = Array(60_000).fill(0);
  expect([all({ value }), all({ value })]).toEqual([true, true]);
});
