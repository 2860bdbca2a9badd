import { expect, test } from "vitest";
import { compileWhere } from "./where.js";

const param = (name, kind) => ({ name, shape: { kind }, type: kind });
const transfer = [param("to", "address"), param("amount", "integer")];
const setAdmin = [param("admin", "address")];
const event = (name, args) => ({
  id: "0000000004294971392-0000000000",
  kind: "event",
  name,
  schema: null,
  address: "CAS3J7GYLGXMF6TDJBBYYSE3HQ6BBSMLNUQ34T6TZMYMW2EVH34XOWMA",
  args,
  block: { number: 1, timestamp: 5 },
  tx: { hash: "ab" },
});

test("sees the whole occurrence", () => {
  const where = compileWhere('args.amount > 5 && block.number + 4 == block.timestamp && tx.hash == "ab"', [transfer]);
  expect([5n, 6n].map((amount) => where(event("transfer", { amount })))).toEqual([false, true]);
});

test.each([
  ["args.amount > 5", false],
  ['args["amount"] > 5', false],
  ["!(args.amount > 5)", false],
  ['args.amount > 5 || name == "set_admin"', true],
  ["!has(args.amount)", true],
  ['tx.memo.type == "text"', false],
])("%s is %s for a schema without that field", (source, expected) => {
  expect(compileWhere(source, [transfer, setAdmin])(event("set_admin", {}))).toBe(expected);
});

test("a field that no candidate declares is refused at load", () => {
  expect(() => compileWhere("args.amout > 5", [transfer, setAdmin])).toThrow(/Did you mean amount/);
  expect(() => compileWhere('tx.memo.type == "id"', [transfer], { transactions: false })).toThrow(
    /tx has no field memo/,
  );
});

test("where the arguments are unknown, a missing field is an error and not a miss", () => {
  expect(() => compileWhere("args.amout > 5", [transfer, "any"])(event("x", { amount: 6n }))).toThrow(/amout/);
});

test("a name with two types is checked when it is read", () => {
  const where = compileWhere("args.amount > 5", [transfer, [param("amount", "string")]]);
  expect(where(event("a", { amount: 6n }))).toBe(true);
  expect(() => where(event("b", { amount: "six" }))).toThrow(/no such overload/);
});

test.each([
  ['args.amount > 5 and name == "a"', "&&"],
  ['name = "this or that"', "=="],
  ["args.amount > 10_000_000", "separators"],
  ["name == “a”", "straight quotes"],
])("%s is refused with the way to write it", (source, advice) => {
  expect(() => compileWhere(source, [transfer])).toThrow(
    expect.objectContaining({ hint: expect.stringContaining(advice) }),
  );
});
