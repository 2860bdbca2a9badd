import { getOrAdd } from "../../../base/get-or-add.js";
import { XdrReader } from "../../../chain/xdr/reader.js";
import { ScType, scValEnd, setField, takeScVal } from "../../../chain/xdr/scval.js";
import type { Value } from "../../../chain/xdr/value.js";
import { caseOf, hasTextKeys, isOption, isTupleStruct, type TypeTable } from "../entries.js";
import type { EnumEntry, Field, TypeEntry, UnionCase } from "../entry-schema.js";
import type { TypeDef } from "./type-text.js";

export class PlanReader extends XdrReader {
  /** Namesake types are tried in turn, which nesting would make exponential. */
  retriesLeft = 1000;

  nextType(): number {
    const type = this.int32();
    this.rewind();
    return type;
  }
}

/** Reads one ScVal. Undefined means that it does not fit the type. */
export type Decode<T = Value> = (reader: PlanReader) => T | undefined;
export type Compile = (type: TypeDef) => Decode;

function tagged(tag: number): Decode {
  return (reader) => (reader.nextType() === tag ? takeScVal(reader) : undefined);
}

function container<T>(tag: number, read: (reader: PlanReader, count: number) => T | undefined): Decode<T> {
  return (reader) => {
    if (reader.int32() !== tag || !reader.bool()) return undefined;
    reader.enter();
    const value = read(reader, reader.length());
    reader.leave();
    return value;
  };
}

function readItems(reader: PlanReader, count: number, decoderOf: (index: number) => Decode | undefined) {
  const items: Value[] = [];
  for (let index = 0; index < count; index++) {
    const item = decoderOf(index)?.(reader);
    if (item === undefined) return undefined;
    items.push(item);
  }
  return items;
}

function readTuple(reader: PlanReader, count: number, members: readonly Decode[]) {
  return count === members.length ? readItems(reader, count, (index) => members[index]) : undefined;
}

function readSymbol(reader: PlanReader): string | undefined {
  return reader.int32() === ScType.symbol ? reader.text(reader.length()) : undefined;
}

export function tupleDecoder(members: readonly Decode[]): Decode<Value[]> {
  return container(ScType.vec, (reader, count) => readTuple(reader, count, members));
}

/** A map with Symbol keys, as the values of `fields` in their order. An option may be left out. */
export function fieldsDecoder(
  fields: readonly Field[],
  compile: Compile,
  otherKeys: "skip" | "refuse",
): Decode<Value[]> {
  const slots = new Map(fields.map(({ name, type }, index) => [name, { index, decode: compile(type) }]));
  const absent = fields.map(({ type }) => (isOption(type) ? null : undefined));
  return container(ScType.map, (reader, count) => {
    const values: (Value | undefined)[] = [...absent];
    for (let left = count; left > 0; left--) {
      const key = readSymbol(reader);
      if (key === undefined) return undefined;
      const slot = slots.get(key);
      if (slot) {
        values[slot.index] = slot.decode(reader);
        if (values[slot.index] === undefined) return undefined;
      } else if (otherKeys === "skip") reader.at = scValEnd(reader.bytes, reader.at);
      else return undefined;
    }
    return values.every((value) => value !== undefined) ? values : undefined;
  });
}

export function byName(fields: readonly Field[], values: readonly Value[]): Record<string, Value> {
  const record: Record<string, Value> = {};
  fields.forEach(({ name }, index) => setField(record, name, values[index] ?? null));
  return record;
}

function mapDecoder(readKey: Decode, readValue: Decode, asObject: boolean): Decode {
  return container<Value>(ScType.map, (reader, count) => {
    const record: Record<string, Value> = {};
    const entries: Value[] = [];
    for (let left = count; left > 0; left--) {
      const key = readKey(reader);
      const value = key === undefined ? undefined : readValue(reader);
      if (key === undefined || value === undefined) return undefined;
      if (!asObject || typeof key !== "string") entries.push({ key, value });
      else if (Object.hasOwn(record, key)) return undefined;
      else setField(record, key, value);
    }
    return asObject ? record : entries;
  });
}

function unionDecoder(cases: readonly UnionCase[], compile: Compile): Decode {
  const members = new Map(cases.map(caseOf).map(({ name, type }) => [name, type.map(compile)]));
  return container(ScType.vec, (reader, count) => {
    const tag = count > 0 ? readSymbol(reader) : undefined;
    if (tag === undefined) return undefined;
    const expected = members.get(tag);
    const values = expected && readTuple(reader, count - 1, expected);
    return values && { tag, values };
  });
}

/** `words` come before the case's number. */
function enumDecoder({ cases }: EnumEntry, words: readonly number[]): Decode {
  const names = new Map(cases.map(({ name, value }) => [value, name]));
  return (reader) => (words.every((word) => reader.int32() === word) ? names.get(reader.uint32()) : undefined);
}

function entryDecoder(entry: TypeEntry, compile: Compile): Decode {
  if ("udt_union_v0" in entry) return unionDecoder(entry.udt_union_v0.cases, compile);
  if ("udt_enum_v0" in entry) return enumDecoder(entry.udt_enum_v0, [ScType.u32]);
  if ("udt_error_enum_v0" in entry) return enumDecoder(entry.udt_error_enum_v0, [ScType.error, 0]);
  const { fields } = entry.udt_struct_v0;
  if (isTupleStruct(fields)) return tupleDecoder(fields.map(({ type }) => compile(type)));
  const read = fieldsDecoder(fields, compile, "refuse");
  return (reader) => {
    const values = read(reader);
    return values && byName(fields, values);
  };
}

function firstFit(reader: PlanReader, namesakes: readonly Decode[]): Value | undefined {
  const { at } = reader;
  for (const [index, decode] of namesakes.entries()) {
    if (index > 0 && reader.retriesLeft-- <= 0) break;
    reader.at = at;
    const value = decode(reader);
    if (value !== undefined) return value;
  }
  return undefined;
}

/** Compiles the types of one contract to readers of ScVal bytes. A type that it never defines is read untyped. */
export function decoderCompiler(table: TypeTable): Compile {
  const compiled = new Map<string, Decode[]>();

  // Compiled on first use, because a type may contain itself.
  const named = (name: string, entries: readonly TypeEntry[]): Decode => {
    const compileNamesakes = () => entries.map((entry) => entryDecoder(entry, compile));
    return (reader) => firstFit(reader, getOrAdd(compiled, name, compileNamesakes));
  };

  const compile: Compile = (type) => {
    if (type === "val") return takeScVal;
    if (typeof type === "string") return tagged(ScType[type === "muxed_address" ? "address" : type]);
    if ("udt" in type) {
      const entries = table.get(type.udt.name);
      return entries ? named(type.udt.name, entries) : takeScVal;
    }
    if ("bytes_n" in type) {
      const { n } = type.bytes_n;
      return (reader) => (reader.int32() === ScType.bytes && reader.length() === n ? reader.hex(n) : undefined);
    }
    if ("option" in type) {
      const some = compile(type.option.value_type);
      return (reader) => (reader.nextType() === ScType.void ? takeScVal(reader) : some(reader));
    }
    if ("result" in type) {
      const ok = compile(type.result.ok_type);
      return (reader) => (reader.nextType() === ScType.error ? takeScVal(reader) : ok(reader));
    }
    if ("vec" in type) {
      const element = compile(type.vec.element_type);
      return container(ScType.vec, (reader, count) => readItems(reader, count, () => element));
    }
    if ("map" in type)
      return mapDecoder(compile(type.map.key_type), compile(type.map.value_type), hasTextKeys(type.map));
    const members = type.tuple.value_types;
    return members.length > 0 ? tupleDecoder(members.map(compile)) : tagged(ScType.void);
  };
  return compile;
}
