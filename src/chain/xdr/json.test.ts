import fc from "fast-check";
import { expect, test } from "vitest";
import { printable } from "../../base/printable.js";
import { toJson, toJsonLines } from "./json.js";

const stringify = (value) => JSON.stringify(value, (_key, field) => (typeof field === "bigint" ? `${field}` : field));

test("writes what JSON.stringify does, with bigints as text", () => {
  const record = fc.object({ withBigInt: true, withNullPrototype: true, withUnicodeString: true });
  fc.assert(
    fc.property(fc.array(record, { maxLength: 4 }), (records) => {
      expect(toJson(records)).toBe(stringify(records));
      expect(toJsonLines(records).toString()).toBe(records.map((each) => `${printable(stringify(each))}\n`).join(""));
    }),
    { seed: 1, numRuns: 200 },
  );
});

test("writes lines that repeat each other's keys and values, at any depth", () => {
  const shared = { a: { a: "é\u202e" }, "": 1n };
  const { record } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 4 }, fc.constantFrom("x", "1", 1, 1n, 0, null, undefined, shared), tie("record")),
    record: fc.dictionary(fc.constantFrom("a", "b", "", '"'), tie("value"), { maxKeys: 2 }),
  }));
  fc.assert(
    fc.property(fc.array(record), (records) => {
      expect(toJsonLines(records).toString()).toBe(records.map((each) => `${printable(stringify(each))}\n`).join(""));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("lets a toJSON method write JSON in the middle of a line", () => {
  const inner = { toJSON: () => toJson({ a: "inner" }) };
  const records = [{ a: "outer", b: inner }, { a: "inner" }];
  expect(toJsonLines(records).toString()).toBe('{"a":"outer","b":"{\\"a\\":\\"inner\\"}"}\n{"a":"inner"}\n');
});

test("spells out hidden characters in lines, and only there", () => {
  const record = { "\u202e": "é\x7f\u2028" };
  expect(toJsonLines([record]).toString()).toBe('{"\\u202e":"é\\u007f\\u2028"}\n');
  expect(toJson(record)).toBe(JSON.stringify(record));
});

test("leaves out inherited fields", () => {
  expect(toJson(Object.assign(Object.create({ inherited: 1 }), { own: 2 }))).toBe('{"own":2}');
});

test("writes lines that outgrow its buffer", () => {
  const records = [{ text: "é".repeat(3_000_000) }, { amount: 1n }];
  expect(toJsonLines(records).toString()).toBe(`${records.map(stringify).join("\n")}\n`);
  expect(toJson(records)).toBe(stringify(records));
  expect(toJson({ amount: 2n })).toBe('{"amount":"2"}');
});

test("writes a line whichever of its bytes meets the end of its buffer", () => {
  const line = { a: "same", b: [1, {}], c: "é\u202e" };
  const tail = `${printable(stringify(line))}\n`.repeat(3);
  const filler = "x".repeat(2 ** 16);
  const blocks = Array.from({ length: 63 }, () => ({ filler }));
  const room = 4 * 2 ** 20 - toJsonLines(blocks).length;
  for (let left = 0; left < (tail.length * 2) / 3 + 8; left++) {
    const lines = toJsonLines([...blocks, "y".repeat(room - left - 3), line, line, line]);
    expect(lines.toString("utf8", 4 * 2 ** 20 - left - 3)).toBe(`y"\n${tail}`);
  }
});
