import { classicOperations, hostFunctions } from "../catalogs/classic.js";
import { assetEvents } from "../catalogs/stellar-asset.js";
import { callable } from "./asset-spec.js";
import { caseOf, isTupleStruct, unescapeText } from "./entries.js";
import type { EventEntry, Field, SpecEntry } from "./entry-schema.js";
import type { EventPlan, Param, Spec } from "./spec.js";
import { typeText } from "./values/type-text.js";

const ORDER = ["function", "event", "operation", "struct", "union", "enum", "error"] as const;
type Kind = (typeof ORDER)[number];

/** One thing that a contract declares, written out for a reader. */
export interface Declaration {
  readonly kind: Kind;
  /** What a selector calls it: for an event, its first topic. */
  readonly name: string;
  readonly signature: string;
  readonly doc?: string;
}

const fieldsText = (fields: readonly Field[]) =>
  paramsText(fields.map(({ name, type }) => ({ name, type: typeText(type) })));

function paramsText(params: readonly Pick<Param, "name" | "type">[]): string {
  return params.map(({ name, type }) => `${name}: ${type}`).join(", ");
}

function eventText({ name, prefix_topics, params, data_format }: EventEntry): string {
  const topics = params.filter(({ location }) => location === "topic_list");
  const data = fieldsText(params.filter(({ location }) => location === "data"));
  const wrapped = { single_value: data, vec: `[${data}]`, map: `{ ${data} }` }[data_format];
  const allTopics = [
    ...prefix_topics.map((topic) => JSON.stringify(unescapeText(topic))),
    ...topics.map((topic) => fieldsText([topic])),
  ];
  return `${name}: topics [${allTopics.join(", ")}]${data && `, data ${wrapped}`}`;
}

function declare(kind: Kind, { name, doc }: { name: string; doc?: string }, signature: string): Declaration {
  return { kind, name, signature, doc: doc ? unescapeText(doc) : undefined };
}

function declarationsIn(entry: SpecEntry): Declaration[] {
  if ("function_v0" in entry) {
    const { name, inputs, outputs } = entry.function_v0;
    const result = outputs.map((type) => ` -> ${typeText(type)}`).join("");
    return [declare("function", entry.function_v0, `${name}(${fieldsText(inputs)})${result}`)];
  }
  if ("event_v0" in entry) {
    const event = entry.event_v0;
    return [declare("event", { ...event, name: unescapeText(event.prefix_topics[0] ?? event.name) }, eventText(event))];
  }
  if ("udt_struct_v0" in entry) {
    const { name, fields } = entry.udt_struct_v0;
    const body = isTupleStruct(fields)
      ? `(${fields.map(({ type }) => typeText(type)).join(", ")})`
      : ` { ${fieldsText(fields)} }`;
    return [declare("struct", entry.udt_struct_v0, name + body)];
  }
  if ("udt_union_v0" in entry) {
    const cases = entry.udt_union_v0.cases
      .map(caseOf)
      .map(({ name, type }) => (type.length > 0 ? `${name}(${type.map(typeText).join(", ")})` : name));
    return [declare("union", entry.udt_union_v0, `${entry.udt_union_v0.name} { ${cases.join(", ")} }`)];
  }
  if ("udt_enum_v0" in entry) {
    const cases = entry.udt_enum_v0.cases.map(({ name, value }) => `${name} = ${value}`);
    return [declare("enum", entry.udt_enum_v0, `${entry.udt_enum_v0.name} { ${cases.join(", ")} }`)];
  }
  const { name, cases } = entry.udt_error_enum_v0;
  return cases.map((error) => declare("error", error, `${name}::${error.name} = ${error.value}`));
}

function fromCatalog(kind: Kind, plan: Pick<EventPlan, "name" | "params"> & { schema?: string }) {
  return declare(kind, plan, `${plan.schema ? `${plan.schema}: ` : ""}${plan.name}(${paramsText(plan.params)})`);
}

/** Functions, events, types and then errors, each in the contract's own order. */
export function declarationsOf(spec: Spec): Declaration[] {
  const catalog = "catalog" in spec ? spec.catalog : undefined;
  return [
    ...(callable(spec)?.entries ?? []).flatMap(declarationsIn),
    ...(catalog === "stellar-asset" ? assetEvents : []).map((plan) => fromCatalog("event", plan)),
    ...(catalog === "classic" ? hostFunctions : []).map((plan) => fromCatalog("function", plan)),
    ...(catalog === "classic" ? classicOperations : []).map((plan) => fromCatalog("operation", plan)),
  ].sort((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind));
}
