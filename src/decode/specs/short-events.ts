import type { EventEntry, Field, SpecEntry } from "./entry-schema.js";
import type { ShortEvent, SpecInput } from "./spec-input.js";
import type { TypeDef } from "./values/type-text.js";
import { parseType } from "./values/type-text.js";

export function shortFields(fields: ShortEvent["data"] = []): Field[] {
  const pairs =
    typeof fields === "string" ? [["data", fields] as const] : [fields].flat().flatMap((part) => Object.entries(part));
  return pairs.map(([name, type]) => ({ name, type: parseType(type) as TypeDef }));
}

/** The order of topics is part of a layout, and tools are free to sort a map's keys. A list keeps it wherever it is sent. */
export function withListedTopics(spec: SpecInput): SpecInput {
  if (!("events" in spec)) return spec;
  const events = Object.entries(spec.events).map(([name, event]): [string, ShortEvent] => {
    const pairs = [event.topics ?? []].flat().flatMap((part) => Object.entries(part));
    return [name, pairs.length > 1 ? { ...event, topics: pairs.map(([key, type]) => ({ [key]: type })) } : event];
  });
  return { events: Object.fromEntries(events) };
}

/** Writes the short form, already validated, as the entries that a contract would have declared. */
export function expandEvents(events: Record<string, ShortEvent>): SpecEntry[] {
  return Object.entries(events).flatMap(([name, { prefix = [name], topics, data = "val" }]) => {
    const dataFields = shortFields(data);
    const params: EventEntry["params"] = [
      ...shortFields(topics).map((field) => ({ ...field, location: "topic_list" as const })),
      ...dataFields.map((field) => ({ ...field, location: "data" as const })),
    ];
    const formats: EventEntry["data_format"][] = typeof data === "string" ? [] : [Array.isArray(data) ? "vec" : "map"];
    // One named value is as often bare as it is wrapped.
    if (dataFields.length === 1) formats.push("single_value");
    return formats.map((data_format) => ({ event_v0: { name, prefix_topics: prefix, params, data_format } }));
  });
}
