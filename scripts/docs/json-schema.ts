// Says in a few words what a JSON Schema accepts.
import type { z } from "zod";
import { choiceOf, code } from "./markdown.js";

export type Schema = z.core.JSONSchema.JSONSchema;

/** Bounds this large are those of the type, or of a ledger's number, and tell a reader nothing. */
const NO_REAL_BOUND = 2 ** 32 - 1;

const TYPE_NAMES: Record<string, string> = { string: "text", array: "list", object: "map" };

// A port has no comma.
const figure = (value: number) => value.toLocaleString("en", { useGrouping: value >= 10_000 });

const asSchema = (part: unknown) => (typeof part === "object" && part !== null ? (part as Schema) : undefined);

/** The alternatives of a union, or the schema alone. */
export function formsOf(schema: Schema): Schema[] {
  return (schema.oneOf ?? schema.anyOf)?.flatMap(formsOf) ?? [schema];
}

export function membersOf(schema: Schema): [name: string, schema: Schema][] {
  return Object.entries(schema.properties ?? {}).map(([name, member]) => [name, asSchema(member) ?? {}]);
}

export const itemOf = (schema: Schema) => asSchema(schema.items);

/** The schema of the values of a map whose keys the user chooses. */
export const valueOf = (schema: Schema) => (schema.properties ? undefined : asSchema(schema.additionalProperties));

function rangeOf({ minimum, maximum, exclusiveMinimum }: Schema): string {
  const [least, most] = [minimum, maximum].map((bound) =>
    bound !== undefined && Math.abs(bound) < NO_REAL_BOUND ? figure(bound) : undefined,
  );
  if (typeof exclusiveMinimum === "number") return ` above ${exclusiveMinimum}${most ? `, up to ${most}` : ""}`;
  if (most) return least ? `, ${least} to ${most}` : ` up to ${most}`;
  return least ? ` from ${least}` : "";
}

function typeNames(form: Schema): string[] {
  const choices = form.const === undefined ? form.enum : [form.const];
  if (choices) return choices.filter((choice) => choice !== "").map((choice) => code(String(choice)));
  if (form.type === undefined) return [];
  const name = form.format === "uri" ? "URL" : (TYPE_NAMES[String(form.type)] ?? String(form.type));
  if (form.maxItems !== undefined) return [`${name} of up to ${figure(form.maxItems)}`];
  if (form.maxLength !== undefined) return [`${name} up to ${figure(form.maxLength)} characters`];
  return [name + rangeOf(form)];
}

function defaultOf({ default: value }: Schema): string | undefined {
  if (typeof value === "number") return `default ${figure(value)}`;
  return typeof value === "string" || typeof value === "boolean" ? `default ${code(String(value))}` : undefined;
}

/** Its type with its limits, and then its default or that it is required. */
export function factsOf(schema: Schema, isRequired = false): string[] {
  const names = formsOf(schema).map(typeNames);
  // Where code checks one of the forms, only the description can say what is accepted.
  const type = names.some((own) => own.length === 0) ? "" : choiceOf([...new Set(names.flat())]);
  return [type, defaultOf(schema) ?? (isRequired ? "required" : "")].filter(Boolean);
}
