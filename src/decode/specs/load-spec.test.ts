import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { declare, option, specSection, udt, vec, wasmDeclaring } from "../../../test/support/specs.js";
import { tempDir } from "../../../test/support/temp-dir.js";
import { loadSpec } from "./load-spec.js";
import { eventSpec, functionSpec } from "./smallest-spec.js";
import { readSpecFile } from "./spec-file.js";

const entries = [
  declare.function("submit", { requests: option(vec(udt("Request"))) }),
  declare.function("other", { side: udt("Side") }),
  declare.struct("Request", { next: option(udt("Request")), kind: udt("Kind") }),
  declare.enum("Kind", { A: 1 }),
  declare.enum("Side", { Buy: 1 }),
  declare.event("Traded", ["traded"], { side: udt("Side") }, "map", {}),
];
const json = JSON.stringify(entries, null, 2);
const signatures = (spec) => spec.functions.map(({ name, params }) => `${name}(${params.map(({ type }) => type)})`);
const expected = ["submit(Option<Vec<Request>>)", "other(Side)"];

function file(name, content) {
  const path = join(tempDir(), name);
  writeFileSync(path, content);
  return path;
}

test.each([
  ["pool.wasm", wasmDeclaring(entries)],
  ["POOL.XDR", specSection(entries)],
  ["pool.json", json],
  ["windows.json", `\ufeff${json.replaceAll("\n", "\r\n")}`],
  ["rust.json", json.replaceAll('"type"', '"type_"')],
  ["wrapped.json", JSON.stringify({ wasm: wasmDeclaring(entries).toString("base64").replace(/.{76}/g, "$&\n") })],
])("%s gives the same spec, as plain JSON", async (name, content) => {
  const input = await readSpecFile(file(name, content));
  expect(signatures(await loadSpec(JSON.parse(JSON.stringify(input))))).toEqual(expected);
});

test("takes one entry, and a catalog in any letter case", async () => {
  expect(signatures(await loadSpec(entries[1]))).toEqual(["other(Side)"]);
  expect(await loadSpec({ catalog: "Classic" })).toEqual({ catalog: "classic" });
});

test.each([
  ["a.txt", "x", "must end in .wasm, .json or .xdr"],
  ["a.json", "", "is empty"],
  ["a.json", "{", "is not JSON"],
  ["a.json", "null", "Expected catalog, events, wasm"],
  ["a.wasm", wasmDeclaring(entries).subarray(0, 40), "is not a Wasm module"],
  ["a.wasm", wasmDeclaring([]).subarray(0, 8), "no contractspecv0 section"],
  ["a.xdr", specSection(entries).subarray(0, 50), "does not hold contract spec entries"],
])("a bad %s is refused by name (%#)", async (name, content, message) => {
  await expect(readSpecFile(file(name, content))).rejects.toThrow(new RegExp(`${name}.*${message}`));
});

test.each([
  [{ catalog: "erc20" }, /at catalog.*stellar-asset/],
  [{ catalog: "raw", extra: 1 }, /extra/],
  [{ event: {} }, /not event/],
  [[], /declares nothing/],
  [{ events: {} }, /at least one/],
  [{ events: { a: { topic: {} } } }, /at events.a: .*topic/],
  [{ events: { a: { data: [{ n: "int" }] } } }, /at events.a.data\[0\].n: "int" is not a type/],
  [{ events: { a: { topics: { n: "u32" }, data: [{ n: "u32" }] } } }, /n is used twice/],
  [[declare.function("f", { x: vec("u33") })], /at \[0\].function_v0.inputs\[0\].type.vec.element_type/],
  [declare.function("f", { x: Array(70).fill().reduce(vec, "u32") }), /nested 64 levels/],
  [declare.function(" f ", {}), /at function_v0.name: A name has 1 to 32/],
  [{ wasm: "not base64!" }, /at wasm/],
])("mistake %# is named", async (input, message) => {
  await expect(loadSpec(input)).rejects.toMatchObject({
    code: "invalid_spec",
    message: expect.stringMatching(message),
  });
});

describe("the smallest spec", () => {
  const names = (input) => input.map((entry) => Object.values(entry)[0].name);

  test("holds one declaration and the types that it needs", async () => {
    const spec = await loadSpec(entries);
    expect(names(functionSpec(spec, "submit"))).toEqual(["submit", "Request", "Kind"]);
    expect(names(eventSpec(spec, "traded"))).toEqual(["Traded", "Side"]);
    expect(() => functionSpec(spec, "gone")).toThrow("no function gone");
    const args = [[{ kind: "A" }]];
    const smallest = await loadSpec(functionSpec(spec, "submit"));
    expect(smallest.functions[0].encode(args)).toEqual(spec.functions[0].encode(args));
  });

  test("does not change with a comment", async () => {
    const reworded = JSON.parse(json.replaceAll('"doc": ""', '"doc": "New words"'));
    expect(functionSpec(await loadSpec(reworded), "submit")).toEqual(functionSpec(await loadSpec(entries), "submit"));
  });
});

test("equal specs are compiled once, and one with its parameters in another order is not equal", async () => {
  const paid = (...data) => loadSpec({ events: { paid: { data } } });
  const [amount, shares] = [{ amount: "i128" }, { shares: "i128" }];
  expect(await paid(amount, shares)).toBe(await paid(amount, shares));
  expect((await paid(shares, amount)).events[0].params.map(({ name }) => name)).toEqual(["shares", "amount"]);
});
