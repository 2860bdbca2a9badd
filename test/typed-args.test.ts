// What a TypeScript program sees of the built package. Each test is one run of the compiler.
import { expect, test } from "vitest";
import { Selections } from "../src/decode/selection.js";
import { KIND_KEYS } from "../src/decode/selector.js";
import { loadSpec } from "../src/decode/specs/load-spec.js";
import { specModule } from "../src/decode/typing/spec-module.js";
import { scan } from "../src/index.js";
import { corpusPath, hasCorpus } from "./support/corpus.js";
import { testPassphrase } from "./support/ledgers.js";
import { snippets } from "./support/snippets.js";
import { declare, map, option, tuple, udt, vec } from "./support/specs.js";
import { expressionOf, outlineOf, typeErrors } from "./support/type-check.js";

/** Between them, these select all that the catalogs declare, and each kind that has to be asked for. */
const SELECTORS = [{}, ...KIND_KEYS.filter(({ flag }) => /^--\w+$/.test(flag)).map(({ name }) => ({ [name]: true }))];
const EVERYTHING = `
  import type { TypedOccurrence } from "sidereal";
  type Any = TypedOccurrence<${SELECTORS.map((selector) => JSON.stringify(selector)).join(" | ")}>;
`;

/** Undefined for what a parameter's shape leaves open. */
function typeOf(shape, text) {
  const inner = shape.of && typeOf(shape.of, text);
  if (shape.kind === "option") return inner && `${inner} | null`;
  if (shape.kind === "integer") return /[iu]32/.test(text) ? "number" : "bigint";
  if (shape.kind === "bool") return "boolean";
  if (Array.isArray(shape.holds)) return shape.holds.map(expressionOf).join(" | ");
  return shape.kind === "string" || shape.kind === "address" ? "string" : undefined;
}

test("the catalogs' types have the schemas and the parameters that the catalogs define", () => {
  const defined = SELECTORS.flatMap((select) =>
    [...new Selections(testPassphrase).of({ id: "all", select }).kinds].flatMap(([{ name: kind }, part]) =>
      [...part.schemas, ...(part.rawParams ? [{ schema: null, params: part.rawParams }] : [])].map((it) => ({
        kind,
        ...it,
      })),
    ),
  );
  expect(defined.length).toBeGreaterThan(55);
  const heads = defined.map(({ kind, schema }) => expressionOf({ kind, schema }));
  const checks = defined.flatMap(({ params }, index) => {
    const args = `Extract<Any, ${heads[index]}>["args"]`;
    const names = params.map(({ name }) => expressionOf(name));
    return [
      `same<Present<${args}>, ${names.join(" | ") || "never"}>();`,
      ...params.flatMap(({ name, shape, type }) =>
        typeOf(shape, type) ? `same<${args}["${name}"], ${typeOf(shape, type)}>();` : [],
      ),
    ];
  });
  const program = `${EVERYTHING}
    type Present<Args> = keyof { [Name in keyof Args as undefined extends Args[Name] ? never : Name]: 1 };
    type Head<Each> = Each extends Any ? Pick<Each, "kind" | "schema"> : never;
    same<Head<Any>, ${heads.join(" | ")}>();
    ${checks.join("\n")}`;
  expect(typeErrors({ "catalogs.ts": program })).toBe("");
});

test.skipIf(!hasCorpus)("what the catalogs decode of mainnet is of their types", async () => {
  const paths = [corpusPath("galexie-pubnet"), corpusPath("ledgers/pubnet")];
  const samples = new Map();
  for (const selector of SELECTORS) {
    for await (const occurrence of scan({ paths, includeFailed: true, ...selector })) {
      const { kind, schema, args } = occurrence;
      samples.set(outlineOf([kind, schema, args]), occurrence);
    }
  }
  expect(samples.size).toBeGreaterThan(100);
  const lines = [...samples.values()].map((occurrence) => `(${expressionOf(occurrence)}) satisfies Any;`);
  expect(typeErrors({ "mainnet.ts": EVERYTHING + lines.join("\n") })).toBe("");
});

const RELEASED = `
  import { type Occurrence, type ScanOptions, scan, toJson, type Value, watch } from "sidereal";
  declare const [directory, contractId, rpc]: [string, string, string], signal: AbortSignal, options: ScanOptions;

  let total = 0n;
  for await (const { args } of scan({ paths: [directory], specs: ["stellar-asset"], events: ["transfer"] })) {
    if (args.asset === "native" && typeof args.amount === "bigint") total += args.amount;
    if (args.to_muxed_id !== undefined) console.log(args.to_muxed_id_type);
  }
  for await (const { name, args } of watch({ network: "testnet", addresses: [contractId], signal })) {
    console.log(name, args, args.anything);
  }
  for await (const { name, args } of scan({ rpc, from: 1, operations: ["Payment"] })) console.log(name, args.amount);

  const kept: Occurrence[] = [];
  for await (const each of scan({ paths: [directory], onProblem: (problem) => console.log(problem.id) })) {
    const amount: Value | undefined = each.args.amount;
    kept.push(each);
    console.log(amount, each.args.topics, each.tx.memo?.value, toJson(each));
  }
  const generators: AsyncGenerator<Occurrence, void>[] = [scan(options), watch(options), scan({ events: ["mint"] })];
  const wrapped = <Options extends ScanOptions>(given: Options): AsyncIterable<Occurrence> => scan(given);
  same<Parameters<typeof scan>[0], ScanOptions>();
  // @ts-expect-error
  scan({ paths: [directory], evnts: ["transfer"] });
`;

const CATALOGS = `
  import { type Occurrence, type ScanOptions, scan, type TypedOccurrence, type Value, watch, watchLedgers } from "sidereal";
  type Schemas<Options> = TypedOccurrence<Options>["schema"];

  for await (const { schema, args } of scan({ events: ["transfer"], onProblem: (problem) => problem.id })) {
    same<typeof args.amount, bigint | undefined>();
    if (schema === null) same<typeof args.topics, readonly Value[]>();
    else same<typeof args.amount, bigint>();
    // @ts-expect-error
    if (schema === "Transfer") args.amout;
  }
  for await (const { args } of watch({ operations: ["Payment"], addresses: [process.argv[2] ?? ""] })) {
    same<typeof args.amount, bigint>();
    // @ts-expect-error
    args.amout;
  }
  for await (const { occurrences } of watchLedgers({ specs: ["stellar-asset"], functions: ["mint"], onGap: "halt" })) {
    for (const { args } of occurrences) same<typeof args.amount, bigint>();
  }
  for await (const { args } of watch({ payments: true, direction: "in", addresses: [process.argv[2] ?? ""] })) {
    same<[typeof args.amount, typeof args.muxed_id], [bigint, bigint | null]>();
  }
  const parsed = JSON.parse("{}");
  for await (const { args } of scan({ addresses: [parsed.pool], events: ["deposit"] })) console.log(args.anything);
  for await (const { args } of scan({ addresses: parsed.pools, events: ["deposit"] })) console.log(args.anything);
  for await (const { args } of scan({ specs: [parsed.spec], events: [parsed.event] })) console.log(args.anything);
  for await (const { kind } of scan({ payments: parsed.payments })) console.log(kind === "event", kind === "payment");
  for await (const { args } of scan({ payments: true, addresses: parsed.customers })) same<typeof args.amount, bigint>();
  // @ts-expect-error
  watch({ until: "2026-01-01" });

  same<Schemas<{ specs: [{ catalog: "stellar-asset" }]; events: ["mint", "fee"] }>, "Mint" | "MintMuxed" | "Fee">();
  same<Schemas<{ events: ["swap"]; functions: ["trust"]; addresses: ["GABC"] }>, "trust" | null>();
  same<Schemas<{ events: ["burn"]; specs: ["stellar-asset"] } | { operations: ["Inflation"] }>, "Burn" | "Inflation">();
  same<Exclude<Schemas<{ specs: ["classic"]; functions: ["InvokeHostFunction"] }>, string>, null>();
  same<Schemas<{ operations: ["bump_sequence"] }>, Schemas<{ operations: string[] }>>();
  same<Extract<Schemas<{ operations: string[] }>, "BumpSequence">, "BumpSequence">();
  same<Schemas<{ events?: ["mint"] }>, Schemas<{}>>();

  // A spec that is known only at run time may call anything Transfer.
  same<TypedOccurrence<{ events: ["transfer"]; addresses: string[] }>, Occurrence>();
  same<TypedOccurrence<{ events: ["transfer"]; addresses?: ["CABC"] }>, Occurrence>();
  same<TypedOccurrence<{ specs: ["stellar-asset", "nft.wasm"] }>, Occurrence>();
  same<TypedOccurrence<{ specs: string[] }>, Occurrence>();
  same<TypedOccurrence<{ specs: [{ events: { transfer: {} } }] }>, Occurrence>();
  same<TypedOccurrence<ScanOptions>, Occurrence>();
  same<TypedOccurrence<any>, Occurrence>();
`;

const ESCAPE = '*/ export const escaped = 1; /* "; export const escaped = 1; // \\n\u2028export const escaped = 1;';
const documented = (entry, doc) => Object.fromEntries(Object.entries(entry).map(([arm, it]) => [arm, { ...it, doc }]));

const ENTRIES = [
  declare.struct("Request", { amount: "i128", kind: udt("Kind"), next: option(udt("Request")), other: udt("Missing") }),
  declare.struct("Pair", { 0: "u32", 1: { bytes_n: { n: 32 } } }),
  declare.enum("Kind", { Supply: 0, Borrow: 1 }),
  declare.union("Key", { Admin: [], Balance: ["address", "u64"] }),
  declare.errors("Error", { Paused: 1 }),
  declare.errors("Error", { Expired: 1, Empty: 2 }),
  declare.enum("default", { new: 0 }),
  declare.enum("string", { a: 0 }),
  declare.enum("Events", { b: 0 }),
  declare.enum("a::B", { c: 0 }),
  declare.enum("a_B", { d: 0 }),
  declare.enum("", {}),
  documented(declare.union(ESCAPE, { [ESCAPE]: [] }), `${ESCAPE}\\n@ts-expect-error`),
  documented(declare.event(ESCAPE, [ESCAPE], { [ESCAPE]: udt(ESCAPE) }, "map", {}), "@ts-expect-error"),
  declare.function("delete", { a: udt("default"), b: udt("string"), c: udt("Events"), d: udt("a::B"), e: udt("a_B") }),
  declare.function(
    "submit",
    { requests: vec(option(udt("Request"))), byName: map("symbol", "bool"), byId: map("u32", tuple("i32", tuple())) },
    { result: { ok_type: udt("Pair"), error_type: udt("Error") } },
  ),
  declare.event("Transfer", ["transfer"], { to: "address" }, "single_value", { token_id: "u32" }),
  declare.event("Swap", ["Pair", "swap"], {}, "vec", { amount: "u128" }),
];

const CONTRACT = `
  import { type ScError, scan, type Value } from "sidereal";
  import * as pool from "./pool.js";
  import * as asset from "./asset.js";
  import * as ready from "./ready.js";

  same<keyof typeof pool, "spec">();
  same<pool.Request, { amount: bigint; kind: "Supply" | "Borrow"; next: pool.Request | null; other: Value }>();
  same<pool.Key, { tag: "Admin"; values: readonly [] } | { tag: "Balance"; values: readonly [string, bigint] }>();
  same<pool.Error, "Paused" | "Expired" | "Empty">();
  same<pool.ErrorNames, { 1: "Paused or Expired"; 2: "Empty" }>();
  same<pool.Results["submit"], readonly [number, \`0x\${string}\`] | { error: ScError }>();
  same<pool.Results["delete"], null>();
  same<pool.Calls["delete"], { a: "new"; b: "a"; c: "b"; d: "c"; e: pool.a_B }>();
  same<pool.Calls["submit"], {
    requests: readonly (pool.Request | null)[];
    byName: Record<string, boolean>;
    byId: readonly { key: number; value: readonly [number, null] }[];
  }>();

  for await (const each of scan({ specs: [pool.spec], addresses: [process.argv[2] ?? ""] })) {
    each satisfies pool.Occurrence;
    const { schema, name, args } = each;
    if (schema === "Swap") same<[typeof name, typeof args.amount], ["Pair", bigint]>();
    // The catalog reads the transfers that do not fit the spec's.
    if (schema === "Transfer") same<typeof args.token_id, number | undefined>();
    // @ts-expect-error
    if (schema === "Swap") args.amout;
  }
  for await (const { schema } of scan({ specs: [pool.spec], events: ["swap"] })) {
    same<Extract<typeof schema, "Swap" | "submit" | "Mint" | null>, "Swap" | null>();
  }
  for await (const { args } of scan({ specs: [asset.spec], events: ["burn"] })) same<typeof args.amount, bigint>();
  for await (const each of scan({ specs: [ready.spec] })) if (each.schema === "Swap") same<typeof each.args.amount, bigint>();
`;

test.each([{}, { noUncheckedIndexedAccess: true, exactOptionalPropertyTypes: true, verbatimModuleSyntax: true }])(
  "programs get the types that their options and specs imply, and those of version 0.1 still compile, with %j",
  async (compilerOptions) => {
    const spec = await loadSpec(ENTRIES);
    const manual = snippets("ts").filter(({ page }) => /scan|library/.test(page));
    const files = {
      "released.ts": RELEASED,
      "catalogs.ts": CATALOGS,
      "contract.ts": CONTRACT,
      "pool.ts": specModule(spec),
      "ready.ts": specModule(spec, "ready"),
      "asset.ts": specModule({ catalog: "stellar-asset" }),
      ...Object.fromEntries(manual.map(({ code }, index) => [`manual-${index}.ts`, code])),
    };
    expect(typeErrors(files, compilerOptions)).toBe("");
  },
);

test("the check finds what is wrong", () => {
  const errors = typeErrors({ "wrong.ts": "same<1, number>();\nsame<any, 1>();\n// @ts-expect-error\nsame<1, 1>();" });
  expect(errors.match(/^wrong\.ts\(\d/gm)).toEqual(["wrong.ts(1", "wrong.ts(2", "wrong.ts(3"]);
});
