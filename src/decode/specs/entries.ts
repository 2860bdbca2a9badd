import { getOrAdd } from "../../base/get-or-add.js";
import type { Field, SpecEntry, TypeEntry, UnionCase } from "./entry-schema.js";
import type { TypeDef } from "./values/type-text.js";

/** A contract's own types by name. Real specs repeat a name, and use names that they never define. */
export type TypeTable = ReadonlyMap<string, readonly TypeEntry[]>;

export function typeTable(entries: readonly SpecEntry[]): TypeTable {
  const table = new Map<string, TypeEntry[]>();
  for (const entry of entries) {
    if ("function_v0" in entry || "event_v0" in entry) continue;
    const { name } = Object.values(entry)[0] as { name: string };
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
export function unescapeText(text: string): string {
  const bytes = Buffer.from(text)
    .toString("latin1")
    .replace(/\\(x[0-9a-fA-F]{2}|[0tnr\\])/g, (_, code: string) => {
      return ESCAPES[code] ?? String.fromCharCode(Number.parseInt(code.slice(1), 16));
    });
  return Buffer.from(bytes, "latin1").toString();
}
