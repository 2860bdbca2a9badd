import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as xdr from "@stellar/stellar-sdk/xdr";
import { expect, test } from "vitest";
import { NEWEST_PROTOCOL } from "../../src/chain/protocol.js";
import "../../src/base/sdk-additions.js";
import { ROOT } from "../support/snippets.js";

const metadata = execFileSync("cargo", ["metadata", "--locked", "--format-version", "1"], {
  cwd: join(ROOT, "host"),
  maxBuffer: 2 ** 26,
});
const crate = JSON.parse(metadata.toString()).packages.find(({ name }) => name === "stellar-xdr");
const { definitions } = JSON.parse(
  readFileSync(join(dirname(crate.manifest_path), "xdr-definitions-json/xdr.json"), "utf8"),
);

const UNBOUNDED = 2 ** 32 - 1;

/** The two spell names in different cases, and the SDK has no underscores. */
const fold = (name) => name.replaceAll("_", "").toLowerCase();

/** Each enum, struct and union of the crate, as its members' names, numbers and types. Typedefs are spelt out. */
function crateTypes(all) {
  const byName = new Map(all.map((definition) => [definition.name, definition]));
  const typeOf = (type) => {
    const named = type.kind === "ref" && byName.get(type.name);
    if (named) return named.kind === "typedef" ? typeOf(named.type) : fold(named.name);
    const element = type.element && typeOf(type.element);
    return {
      bool: "bool",
      int: "int32",
      unsigned_int: "uint32",
      hyper: "int64",
      unsigned_hyper: "uint64",
      opaque_fixed: `opaque[${type.size}]`,
      opaque_var: `opaque<${type.max_size ?? UNBOUNDED}>`,
      string: `string<${type.max_size ?? UNBOUNDED}>`,
      optional: `${element}*`,
      array: `${element}[${type.count}]`,
      var_array: `${element}<${type.max_count ?? UNBOUNDED}>`,
    }[type.kind];
  };
  const membersOf = {
    enum: ({ members }) => members.map(({ name, value }) => `${fold(name)} = ${value}`),
    struct: ({ fields }) => fields.map(({ name, type }) => `${fold(name)}: ${typeOf(type)}`),
    union: ({ discriminant, arms }) => [
      `switch ${typeOf(discriminant.type)}`,
      ...arms.flatMap(({ cases, name, type }) =>
        cases.map(({ value }) => (type ? `${value}: ${fold(name)}: ${typeOf(type)}` : `${value}: void`)),
      ),
    ],
  };
  const composite = all.filter(({ kind }) => kind in membersOf);
  return Object.fromEntries(composite.map((type) => [fold(type.name), membersOf[type.kind](type)]));
}

/** The same for every schema that the SDK exports, and all that lie under them. */
function ourTypes() {
  const types = {};
  const typeOf = (schema) => {
    if (schema.kind === "lazy") return typeOf(schema.getSchema());
    if (schema.kind in membersOf) {
      const name = fold(schema.name);
      if (!(name in types)) {
        types[name] = [];
        types[name] = membersOf[schema.kind](schema);
      }
      return name;
    }
    const element = schema.element && typeOf(schema.element);
    const sized = {
      opaque: `opaque[${schema.length}]`,
      varOpaque: `opaque<${schema.maxLength}>`,
      string: `string<${schema.maxLength}>`,
      option: `${element}*`,
      fixedArray: `${element}[${schema.length}]`,
      array: `${element}<${schema.maxLength}>`,
    };
    return sized[schema.kind] ?? schema.kind;
  };
  const membersOf = {
    enum: ({ nameByValue }) => Array.from(nameByValue, ([value, name]) => `${fold(name)} = ${value}`),
    struct: ({ entries }) => entries.map(([name, field]) => `${fold(name)}: ${typeOf(field)}`),
    union: ({ switchOn, cases }) => [
      `switch ${typeOf(switchOn)}`,
      ...cases.map(({ discriminant, arm }) =>
        arm.kind === "field" ? `${discriminant}: ${fold(arm.name)}: ${typeOf(arm.schema)}` : `${discriminant}: void`,
      ),
    ],
  };
  for (const type of Object.values(xdr)) if (type?.schema) typeOf(type.schema);
  return types;
}

test("the crate is of the newest protocol that this release reads", () => {
  expect(Number.parseInt(crate.version)).toBe(NEWEST_PROTOCOL);
});

test("the schema from which the decoders are generated is the stellar-xdr crate's, type by type", () => {
  const expected = crateTypes(definitions);
  expect(Object.keys(expected).length).toBeGreaterThan(400);
  expect(ourTypes()).toEqual(expected);
});
