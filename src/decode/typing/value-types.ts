// The TypeScript types of decoded values. Each rule here has its counterpart in specs/values/decode-value.ts.
import { caseOf, hasTextKeys, isTupleStruct, unescapeText } from "../specs/entries.js";
import type { Field, TypeEntry } from "../specs/entry-schema.js";
import type { ScalarType, TypeDef } from "../specs/values/type-text.js";
import { docComment, literal, propertyName } from "./source-text.js";

const BYTES = "`0x${string}`";
const ERROR = "{ readonly error: sidereal.ScError }";
const UNTYPED = "sidereal.Value";

const SCALARS: Record<ScalarType, string> = {
  val: UNTYPED,
  bool: "boolean",
  void: "null",
  error: ERROR,
  u32: "number",
  i32: "number",
  u64: "bigint",
  i64: "bigint",
  timepoint: "bigint",
  duration: "bigint",
  u128: "bigint",
  i128: "bigint",
  u256: "bigint",
  i256: "bigint",
  bytes: BYTES,
  string: "string",
  symbol: "string",
  address: "string",
  muxed_address: "string",
};

const indented = (text: string) => text.replaceAll(/^/gm, "  ");

export interface Member {
  readonly name: string;
  readonly type: string;
  readonly doc?: string;
}

export function docOf({ doc = "" }: { doc?: string }): string {
  return unescapeText(doc);
}

/** Of two members with one name, the later stands, as it does in a decoded record. */
export function recordType(members: readonly Member[]): string {
  const byName = new Map(members.map((member) => [member.name, member]));
  const lines = [...byName.values()].flatMap(({ name, type, doc = "" }) => [
    ...docComment(doc),
    `readonly ${propertyName(name)}: ${type};`,
  ]);
  return lines.length > 0 ? `{\n${indented(lines.join("\n"))}\n}` : "{}";
}

/** What follows `=` or `:`, with the space or the line break before it. */
export function unionType(alternatives: readonly string[]): string {
  const [first = "never", ...others] = new Set(alternatives);
  if (others.length === 0) return ` ${first}`;
  return `\n${indented([first, ...others].map((type) => `| ${type.replaceAll("\n", "\n  ")}`).join("\n"))}`;
}

/** Writes the types of one contract. A type that it never defines is read untyped. */
export class ValueTypes {
  constructor(private readonly identifiers: ReadonlyMap<string, string>) {}

  of(type: TypeDef): string {
    if (typeof type === "string") return SCALARS[type];
    if ("udt" in type) return this.identifiers.get(type.udt.name) ?? UNTYPED;
    if ("bytes_n" in type) return BYTES;
    if ("option" in type) return `${this.of(type.option.value_type)} | null`;
    if ("result" in type) return `${this.of(type.result.ok_type)} | ${ERROR}`;
    if ("tuple" in type) return type.tuple.value_types.length > 0 ? this.tuple(type.tuple.value_types) : "null";
    if ("vec" in type) {
      const element = this.of(type.vec.element_type);
      return /^[\w.]+$/.test(element) ? `readonly ${element}[]` : `readonly (${element})[]`;
    }
    const value = this.of(type.map.value_type);
    if (hasTextKeys(type.map)) return `{ readonly [key: string]: ${value} }`;
    return `readonly { readonly key: ${this.of(type.map.key_type)}; readonly value: ${value} }[]`;
  }

  record(fields: readonly Field[]): string {
    return recordType(fields.map((field) => ({ name: field.name, type: this.of(field.type), doc: docOf(field) })));
  }

  /** The forms that a value of one of the contract's own types can take. */
  alternatives(entry: TypeEntry): string[] {
    if ("udt_struct_v0" in entry) {
      const { fields } = entry.udt_struct_v0;
      return [isTupleStruct(fields) ? this.tuple(fields.map(({ type }) => type)) : this.record(fields)];
    }
    if ("udt_union_v0" in entry) {
      const cases = new Map(entry.udt_union_v0.cases.map(caseOf).map(({ name, type }) => [name, this.tuple(type)]));
      return Array.from(cases, ([tag, values]) => `{ readonly tag: ${literal(tag)}; readonly values: ${values} }`);
    }
    const { cases } = "udt_enum_v0" in entry ? entry.udt_enum_v0 : entry.udt_error_enum_v0;
    return [...new Map(cases.map(({ name, value }) => [value, literal(name)])).values()];
  }

  private tuple(members: readonly TypeDef[]): string {
    return `readonly [${members.map((member) => this.of(member)).join(", ")}]`;
  }
}
