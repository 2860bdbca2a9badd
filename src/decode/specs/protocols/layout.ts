// How the ready specs are written down. The short form for events has one layout for each name, and no structs.
import { compileSpec } from "../compile-spec.js";
import type { EventEntry, Field, SpecEntry } from "../entry-schema.js";
import type { ContractSpec } from "../spec.js";
import { parseType } from "../values/type-text.js";

/** The first topics that these protocols share with each other, or with tokens. */
const COMMON_NAMES = new Set(["swap", "deposit", "withdraw", "claim", "set_admin"]);

/** Names with their types, in order. A type that is not built in is the name of a struct. */
export type Fields = Readonly<Record<string, string>>;

interface Data {
  readonly format: EventEntry["data_format"];
  readonly fields: Fields;
}

export const bare = (fields: Fields): Data => ({ format: "single_value", fields });
export const tuple = (fields: Fields): Data => ({ format: "vec", fields });
export const map = (fields: Fields): Data => ({ format: "map", fields });

function fieldsOf(fields: Fields): Field[] {
  return Object.entries(fields).map(([name, type]) => ({ name, type: parseType(type) ?? { udt: { name: type } } }));
}

export function struct(name: string, fields: Fields): SpecEntry {
  return { udt_struct_v0: { name, fields: fieldsOf(fields) } };
}

/** `set_admin` becomes `SetAdmin`, as it does in a contract that declares the event. */
export function schemaName(topic: string): string {
  return topic.replace(/(?:^|_)(\w)/g, (_, letter: string) => letter.toUpperCase());
}

export function entry(schema: string, prefix: string[], topics: Fields, data: Data): SpecEntry {
  const params: EventEntry["params"] = [
    ...fieldsOf(topics).map((field) => ({ ...field, location: "topic_list" as const })),
    ...fieldsOf(data.fields).map((field) => ({ ...field, location: "data" as const })),
  ];
  return { event_v0: { name: schema, prefix_topics: prefix, params, data_format: data.format } };
}

/** Declares the events of one kind of contract, whose schemas all start with `role`. */
export function eventsOf(role: string) {
  return (name: string, topics: Fields = {}, data = tuple({})) => entry(role + schemaName(name), [name], topics, data);
}

export function compileProtocol(entries: readonly SpecEntry[]): ContractSpec {
  const spec = compileSpec(entries);
  const events = spec.events.map((plan) => (COMMON_NAMES.has(plan.name) ? { ...plan, hasCommonName: true } : plan));
  return { ...spec, events };
}
