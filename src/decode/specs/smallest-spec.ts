import { InputError } from "../../base/errors.js";
import { caseOf, typeTable, unescapeText } from "./entries.js";
import type { SpecEntry } from "./entry-schema.js";
import type { ContractSpec, Spec } from "./spec.js";
import type { SpecInput } from "./spec-input.js";
import type { TypeDef } from "./values/type-text.js";
import { innerTypes } from "./values/type-text.js";

/** The smallest spec that declares one function. A catalog stays as it is. */
export function functionSpec(spec: Spec, name: string): SpecInput {
  if ("catalog" in spec) return { catalog: spec.catalog };
  return select(spec, `function ${name}`, (entry) => "function_v0" in entry && entry.function_v0.name === name);
}

/** The smallest spec that declares the events with this first topic. A catalog stays as it is. */
export function eventSpec(spec: Spec, topic: string): SpecInput {
  if ("catalog" in spec) return { catalog: spec.catalog };
  return select(spec, `event ${topic}`, (entry) => {
    const first = "event_v0" in entry ? entry.event_v0.prefix_topics[0] : undefined;
    return first !== undefined && unescapeText(first) === topic;
  });
}

function typesUsedBy(entry: SpecEntry): TypeDef[] {
  if ("function_v0" in entry)
    return [...entry.function_v0.inputs.map(({ type }) => type), ...entry.function_v0.outputs];
  if ("event_v0" in entry) return entry.event_v0.params.map(({ type }) => type);
  if ("udt_struct_v0" in entry) return entry.udt_struct_v0.fields.map(({ type }) => type);
  return "udt_union_v0" in entry ? entry.udt_union_v0.cases.flatMap((unionCase) => caseOf(unionCase).type) : [];
}

function namesIn(type: TypeDef): string[] {
  return typeof type !== "string" && "udt" in type ? [type.udt.name] : innerTypes(type).flatMap(namesIn);
}

function select({ entries }: ContractSpec, what: string, wanted: (entry: SpecEntry) => boolean): SpecEntry[] {
  const table = typeTable(entries);
  const kept = new Set(entries.filter(wanted));
  if (kept.size === 0) throw new InputError("undeclared_name", `The spec declares no ${what}`);
  // Iterating a Set also visits what is added on the way.
  for (const entry of kept) {
    for (const name of typesUsedBy(entry).flatMap(namesIn))
      for (const needed of table.get(name) ?? []) kept.add(needed);
  }
  // Without comments, rewording one does not change a hash of the result.
  return JSON.parse(JSON.stringify([...kept], (key, value) => (key === "doc" || key === "lib" ? undefined : value)));
}
