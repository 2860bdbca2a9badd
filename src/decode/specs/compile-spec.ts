import { LRUCache } from "lru-cache";
import { getOrAdd } from "../../base/get-or-add.js";
import { readScVal, ScType, scValText } from "../../chain/xdr/scval.js";
import type { AddressFormat, Value } from "../../chain/xdr/value.js";
import { type TypeTable, typeTable, unescapeText } from "./entries.js";
import type { EventEntry, Field, FunctionEntry, SpecEntry } from "./entry-schema.js";
import { paramOf } from "./params.js";
import type { ContractSpec, EventPlan, FunctionPlan } from "./spec.js";
import {
  byName,
  type Compile,
  type Decode,
  decoderCompiler,
  fieldsDecoder,
  PlanReader,
  tupleDecoder,
} from "./values/decode-value.js";
import { badArgument } from "./values/encode-scalar.js";
import { ValueEncoder } from "./values/encode-value.js";

/** In characters of the entries' JSON. */
const CACHE_SIZE = 2_000_000;

// Every revision of a worker carries its spec, and thousands of workers may call one function.
const compiled = new LRUCache<string, ContractSpec>({ maxSize: CACHE_SIZE, sizeCalculation: (_, json) => json.length });

/** Turns validated entries into plans that read ScVal bytes directly. Equal entries share one result. */
export function compileSpec(entries: readonly SpecEntry[]): ContractSpec {
  return getOrAdd(compiled, JSON.stringify(entries), () => compileEntries(entries));
}

function compileEntries(entries: readonly SpecEntry[]): ContractSpec {
  const table = typeTable(entries);
  const compile = decoderCompiler(table);
  const events = entries.flatMap((entry) => ("event_v0" in entry ? [entry.event_v0] : []));
  // Entries may share their topics, and the first that fits wins: try those that say more first.
  events.sort((a, b) => b.prefix_topics.length - a.prefix_topics.length || b.params.length - a.params.length);
  const errors = errorNames(entries);
  return {
    entries,
    events: events.map((event) => eventPlan(event, table, compile)),
    functions: entries.flatMap((entry) =>
      "function_v0" in entry ? [functionPlan(entry.function_v0, table, compile, errors)] : [],
    ),
    errors,
  };
}

/** Two of a contract's error enums may use one number, and the chain does not say which was meant. */
function errorNames(entries: readonly SpecEntry[]): Map<number, string> {
  const names = new Map<number, Set<string>>();
  for (const entry of entries) {
    if (!("udt_error_enum_v0" in entry)) continue;
    for (const { name, value } of entry.udt_error_enum_v0.cases) getOrAdd(names, value, () => new Set()).add(name);
  }
  return new Map([...names].map(([code, all]) => [code, [...all].join(" or ")]));
}

/** Reads the ScVals that start at `offsets[first]` and after, one for each decoder. */
function readAt(reader: PlanReader, decoders: readonly Decode[], offsets: readonly number[], first = 0) {
  const values: Value[] = [];
  for (const decode of decoders) {
    reader.at = offsets[first + values.length] ?? reader.bytes.length;
    const value = decode(reader);
    if (value === undefined) return undefined;
    values.push(value);
  }
  return values;
}

function functionPlan(
  { name, inputs, outputs }: FunctionEntry,
  table: TypeTable,
  compile: Compile,
  errors: FunctionPlan["errors"],
): FunctionPlan {
  const decoders = inputs.map(({ type }) => compile(type));
  const result: Field = { name: "result", type: outputs[0] ?? "void" };
  const readResult = compile(result.type);
  return {
    name,
    params: inputs.map((input) => paramOf(input, table)),
    result: paramOf(result, table),
    errors,
    decode(bytes: Buffer, argsAt: readonly number[], format: AddressFormat) {
      const values =
        argsAt.length === inputs.length ? readAt(new PlanReader(bytes, 0, format), decoders, argsAt) : undefined;
      return values && byName(inputs, values);
    },
    // Nothing makes a contract obey its spec.
    decodeResult: (bytes, at, format) => readResult(new PlanReader(bytes, at, format)) ?? readScVal(bytes, at, format),
    encode(args) {
      if (Array.isArray(args) && args.length > inputs.length) {
        const takes = inputs.map((input) => input.name).join(", ") || "none";
        throw badArgument(`Arguments of ${name}`, `got ${args.length}, but it takes ${takes}`);
      }
      const named = Array.isArray(args)
        ? Object.fromEntries(inputs.map((input, index) => [input.name, args[index]]))
        : args;
      const scVals = new ValueEncoder(table).fields(inputs, named, `Arguments of ${name}`, `${name}, argument `);
      return scVals.map((scVal) => scVal.toString("base64"));
    },
  };
}

function dataDecoder(format: EventEntry["data_format"], fields: readonly Field[], compile: Compile): Decode<Value[]> {
  const decoders = fields.map(({ type }) => compile(type));
  const [only] = decoders;
  if (format === "single_value" && only && decoders.length === 1) {
    return (reader) => {
      const value = only(reader);
      return value === undefined ? undefined : [value];
    };
  }
  const read = format === "map" ? fieldsDecoder(fields, compile, "skip") : tupleDecoder(decoders);
  return only ? read : (reader) => (reader.nextType() === ScType.void ? [] : read(reader));
}

function eventPlan(entry: EventEntry, table: TypeTable, compile: Compile): EventPlan {
  const prefix = entry.prefix_topics.map(unescapeText);
  const topics = entry.params.filter(({ location }) => location === "topic_list");
  const data = entry.params.filter(({ location }) => location === "data");
  const fields = [...topics, ...data];
  const topicDecoders = topics.map(({ type }) => compile(type));
  const readData = dataDecoder(entry.data_format, data, compile);
  const count = prefix.length + topics.length;
  const addressTopics = new Map<string, number[]>();
  for (const [index, { name, type }] of topics.entries()) {
    const isUnique = fields.filter((field) => field.name === name).length === 1;
    if (type === "address" && isUnique) addressTopics.set(name, [prefix.length + index]);
  }
  return {
    name: prefix[0] ?? "",
    laterTopics: prefix.slice(1),
    schema: entry.name,
    params: fields.map((field) => paramOf(field, table)),
    addressTopics,
    decode({ bytes, topicsAt, dataAt }, format) {
      // An asset contract adds its asset to the topics of the token interface, and its own spec leaves that out.
      const hasAsset = topicsAt.length === count + 1 && bytes.readInt32BE(topicsAt[count]) === ScType.string;
      if (topicsAt.length !== count && !hasAsset) return undefined;
      if (!prefix.every((topic, index) => scValText(bytes, topicsAt[index] ?? 0) === topic)) return undefined;
      const reader = new PlanReader(bytes, 0, format);
      const fromTopics = readAt(reader, topicDecoders, topicsAt, prefix.length);
      if (!fromTopics) return undefined;
      reader.at = dataAt;
      const fromData = readData(reader);
      return fromData && byName(fields, [...fromTopics, ...fromData]);
    },
  };
}
