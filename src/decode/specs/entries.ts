import { getOrAdd } from "../../base/get-or-add.js";
export const SCALAR_TYPES = [
  "val",
  "bool",
  "void",
  "error",
  "u32",
  "i32",
  "u64",
  "i64",
  "timepoint",
  "duration",
  "u128",
  "i128",
  "u256",
  "i256",
  "bytes",
  "string",
  "symbol",
  "address",
  "muxed_address",
] as const;

export type ScalarType = (typeof SCALAR_TYPES)[number];

/** `ScSpecTypeDef` in XDR-JSON. */
export type TypeDef =
  | ScalarType
  | { option: { value_type: TypeDef } }
  | { result: { ok_type: TypeDef; error_type: TypeDef } }
  | { vec: { element_type: TypeDef } }
  | { map: { key_type: TypeDef; value_type: TypeDef } }
  | { tuple: { value_types: TypeDef[] } }
  | { bytes_n: { n: number } }
  | { udt: { name: string } };

interface Named {
  name: string;
  doc?: string;
}

export interface Field extends Named {
  type: TypeDef;
}

export interface FunctionEntry extends Named {
  inputs: Field[];
  outputs: TypeDef[];
}

export interface EventEntry extends Named {
  lib?: string;
  prefix_topics: string[];
  params: (Field & { location: "topic_list" | "data" })[];
  data_format: "single_value" | "vec" | "map";
}

export type UnionCase = { void_v0: Named } | { tuple_v0: Named & { type: TypeDef[] } };

export interface EnumEntry extends Named {
  lib?: string;
  cases: (Named & { value: number })[];
}

export type TypeEntry =
  | { udt_struct_v0: Named & { lib?: string; fields: Field[] } }
  | { udt_union_v0: Named & { lib?: string; cases: UnionCase[] } }
  | { udt_enum_v0: EnumEntry }
  | { udt_error_enum_v0: EnumEntry };

/** `ScSpecEntry` in XDR-JSON: the form in which specs are compiled, stored and published. */
export type SpecEntry = { function_v0: FunctionEntry } | { event_v0: EventEntry } | TypeEntry;

/** A contract's own types by name. Real specs repeat a name, and use names that they never define. */
export type TypeTable = ReadonlyMap<string, readonly TypeEntry[]>;

export function bodyOf(entry: SpecEntry): Named {
  return Object.values(entry)[0] as Named;
}

export function typeTable(entries: readonly SpecEntry[]): TypeTable {
  const table = new Map<string, TypeEntry[]>();
  for (const entry of entries) {
    if ("function_v0" in entry || "event_v0" in entry) continue;
    const { name } = bodyOf(entry);
    getOrAdd(table, name, () => []).push(entry);
  }
  return table;
}

export function caseOf(unionCase: UnionCase): { name: string; type: TypeDef[] } {
  return "void_v0" in unionCase ? { name: unionCase.void_v0.name, type: [] } : unionCase.tuple_v0;
}

/** A struct whose fields are named 0, 1, … travels as a vec. */
export function isTupleStruct(fields: readonly Field[]): boolean {
  return fields.length > 0 && fields.every(({ name }) => /^\d+$/.test(name));
}

/** Such a map decodes to an object, and any other to a list of `{ key, value }`. */
export function hasTextKeys({ key_type }: { key_type: TypeDef }): boolean {
  return key_type === "symbol" || key_type === "string";
}

export function isOption(type: TypeDef): boolean {
  return typeof type !== "string" && "option" in type;
}

const ESCAPES: Record<string, string> = { 0: "\0", t: "\t", n: "\n", r: "\r", "\\": "\\" };

/** XDR-JSON strings have escapes of their own, beneath JSON's. */
export function unescapeText(text: string): Buffer {
  const bytes = Buffer.from(text)
    .toString("latin1")
    .replace(/\\(x[0-9a-fA-F]{2}|[0tnr\\])/g, (_, code: string) => {
      return ESCAPES[code] ?? String.fromCharCode(Number.parseInt(code.slice(1), 16));
    });
  return Buffer.from(bytes, "latin1");
}
