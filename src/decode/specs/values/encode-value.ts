import { InputError } from "../../../base/errors.js";
import { ScType } from "../../../chain/xdr/scval.js";
import { skipScVal } from "../../../chain/xdr/skip.generated.js";
import { walkWhole } from "../../../chain/xdr/walk.js";
import { caseOf, isOption, isTupleStruct, type TypeTable } from "../entries.js";
import type { EnumEntry, Field, TypeEntry, UnionCase } from "../entry-schema.js";
import { badArgument, encodeBytes, encodeScalar, unexpected } from "./encode-scalar.js";
import { words, writeMap, writeSymbol, writeVec } from "./scval-writer.js";
import type { TypeDef } from "./type-text.js";
import { SCALAR_TYPES, typeText } from "./type-text.js";

const MAX_DEPTH = 64;
const MAX_VALUES = 100_000;

function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

function onlyEntry(value: unknown): [string, unknown] | undefined {
  const entries = isRecord(value) ? Object.entries(value) : [];
  return entries.length === 1 ? entries[0] : undefined;
}

/** The bytes of an SDK ScVal or Address. Told by their methods, so that any version of the SDK will do. */
function scValBytes(value: unknown, path: string): Buffer | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  const { toScVal, toXdr, toXDR } = value as Record<string, unknown>;
  if (typeof toScVal === "function") return scValBytes(toScVal.call(value), path);
  const write = toXdr ?? toXDR;
  if (typeof write !== "function") return undefined;
  try {
    const bytes = Buffer.from(String(write.call(value, "base64")), "base64");
    walkWhole(bytes, skipScVal);
    return bytes;
  } catch {
    throw badArgument(path, "expected an ScVal, but got XDR of another type");
  }
}

/** Encodes the values of one call. `path` names the value in an error. */
export class ValueEncoder {
  private depth = 0;
  private count = 0;

  constructor(private readonly table: TypeTable) {}

  encode(type: TypeDef, value: unknown, path: string): Buffer {
    if (++this.count > MAX_VALUES) throw badArgument(path, `a call may hold ${MAX_VALUES} values`);
    if (this.depth >= MAX_DEPTH) throw badArgument(path, `values may be nested ${MAX_DEPTH} deep`);
    this.depth++;
    try {
      return scValBytes(value, path) ?? this.typed(type, value, path);
    } finally {
      this.depth--;
    }
  }

  /** One ScVal for each field, from an object that has them by name. An option may be left out. */
  fields(fields: readonly Field[], value: unknown, path: string, prefix = `${path}.`): Buffer[] {
    const names = fields.map(({ name }) => name);
    if (!isRecord(value)) throw unexpected(path, `an object with ${names.join(", ")}`, value);
    const stray = Object.keys(value).find((key) => !names.includes(key));
    if (stray !== undefined) {
      throw badArgument(path, `there is no ${stray.slice(0, 32)}; it takes ${names.join(", ") || "nothing"}`);
    }
    return fields.map(({ name, type }) => {
      const member = Object.hasOwn(value, name) ? value[name] : undefined;
      if (member === undefined && !isOption(type)) throw badArgument(path, `${name} (${typeText(type)}) is missing`);
      return this.encode(type, member, prefix + name);
    });
  }

  private typed(type: TypeDef, value: unknown, path: string): Buffer {
    if (type === "val") return this.untyped(value, path);
    if (typeof type === "string") return encodeScalar(type, value, path);
    if ("udt" in type) return this.named(type.udt.name, value, path);
    if ("bytes_n" in type) return encodeBytes(value, path, type.bytes_n.n);
    if ("option" in type)
      return this.typed(value === null || value === undefined ? "void" : type.option.value_type, value, path);
    if ("result" in type) return this.typed(type.result.ok_type, value, path);
    if ("map" in type) return this.map(type.map.key_type, type.map.value_type, value, path);
    if ("tuple" in type) {
      const members = type.tuple.value_types;
      return members.length > 0 ? writeVec(this.tuple(members, value, path)) : encodeScalar("void", value, path);
    }
    if (!Array.isArray(value)) throw unexpected(path, `a list (${typeText(type)})`, value);
    return writeVec(Array.from(value, (item, index) => this.encode(type.vec.element_type, item, `${path}[${index}]`)));
  }

  /** A bare 5 could be any of ten integer types and bare text any of four, so a Val must name its type. */
  private untyped(value: unknown, path: string): Buffer {
    if (value === null) return words(ScType.void);
    if (typeof value === "boolean") return encodeScalar("bool", value, path);
    const [tag, inner] = Array.isArray(value) ? ["vec", value] : (onlyEntry(value) ?? []);
    if (tag === "vec") return this.typed({ vec: { element_type: "val" } }, inner, path);
    if (tag === "map") return this.map("val", "val", inner, path);
    const scalar = SCALAR_TYPES.find((name) => name === tag);
    if (scalar) return this.encode(scalar === "address" ? "muxed_address" : scalar, inner, path);
    throw unexpected(path, 'a value that names its type, such as { "u32": 5 } or { "symbol": "a" }', value);
  }

  private tuple(types: readonly TypeDef[], value: unknown, path: string): Buffer[] {
    if (!Array.isArray(value) || value.length !== types.length) {
      throw unexpected(path, `a list of ${types.length} (${types.map(typeText).join(", ")})`, value);
    }
    return types.map((type, index) => this.encode(type, value[index], `${path}[${index}]`));
  }

  private map(keyType: TypeDef, valueType: TypeDef, value: unknown, path: string): Buffer {
    const given = value instanceof Map ? [...value] : isRecord(value) ? Object.entries(value) : value;
    if (!Array.isArray(given)) throw unexpected(path, "an object, or a list of { key, value }", value);
    const entries = given.map((entry: unknown, index) => {
      const pair = isRecord(entry) ? [entry.key, "val" in entry ? entry.val : entry.value] : entry;
      if (!Array.isArray(pair) || pair.length !== 2) throw unexpected(`${path}[${index}]`, "{ key, value }", entry);
      const key = this.encode(keyType, pair[0], `${path}[${index}].key`);
      return [key, this.encode(valueType, pair[1], `${path}[${index}].value`)] as const;
    });
    if (new Set(entries.map(([key]) => key.toString("hex"))).size < entries.length)
      throw badArgument(path, "a key is repeated");
    return writeMap(entries);
  }

  private named(name: string, value: unknown, path: string): Buffer {
    let firstError: InputError | undefined;
    for (const entry of this.table.get(name) ?? []) {
      try {
        return this.entry(entry, value, path);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        firstError ??= error;
      }
    }
    if (firstError) throw firstError;
    return this.untyped(value, path);
  }

  private entry(entry: TypeEntry, value: unknown, path: string): Buffer {
    if ("udt_union_v0" in entry) return this.union(entry.udt_union_v0.cases, value, path);
    if ("udt_enum_v0" in entry) return words(ScType.u32, caseNumber(entry.udt_enum_v0, value, path));
    if ("udt_error_enum_v0" in entry) return words(ScType.error, 0, caseNumber(entry.udt_error_enum_v0, value, path));
    const { fields } = entry.udt_struct_v0;
    const types = fields.map(({ type }) => type);
    if (isTupleStruct(fields)) return writeVec(this.tuple(types, value, path));
    const members = this.fields(fields, value, path);
    return writeMap(members.map((member, index) => [writeSymbol(fields[index]?.name ?? ""), member]));
  }

  /** Takes `{ tag, values }`, `{ Case: value }` and `"Case"`. */
  private union(cases: readonly UnionCase[], value: unknown, path: string): Buffer {
    const spelledOut = isRecord(value) && typeof value.tag === "string";
    const [tag, given] = spelledOut ? [value.tag, value.values] : (onlyEntry(value) ?? [value]);
    const known = cases.map(caseOf);
    const chosen = known.find(({ name }) => name === tag);
    if (!chosen) throw unexpected(path, `one of the cases ${known.map(({ name }) => name).join(", ")}`, value);
    const values = !spelledOut && chosen.type.length === 1 ? [given] : (given ?? []);
    return writeVec([writeSymbol(chosen.name), ...this.tuple(chosen.type, values, `${path}.${chosen.name}`)]);
  }
}

function caseNumber({ cases }: EnumEntry, given: unknown, path: string): number {
  const text = ["string", "number", "bigint"].includes(typeof given) ? String(given) : undefined;
  const found = cases.find(({ name, value }) => text === name || text === `${value}`);
  if (!found)
    throw unexpected(path, `one of ${cases.map(({ name, value }) => `${name} (${value})`).join(", ")}`, given);
  return found.value;
}
