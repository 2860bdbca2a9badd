import { distance } from "fastest-levenshtein";
import { z } from "zod";
import { nearestNames } from "../../base/nearest.js";
import type { Mistake, Path } from "./document.js";

/** A sentence that points to the name that was probably meant, or else lists the choices. */
export function suggestion(name: string, known: readonly string[]): string {
  const [nearest] = nearestNames(name, known);
  if (nearest === undefined) return "None is declared.";
  const near = distance(name.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, name.length / 3);
  return near ? `Did you mean "${nearest}"?` : `Choose from: ${known.slice(0, 30).join(", ")}.`;
}

const TYPE_NAMES: Record<string, string> = {
  array: "a list, such as [a, b]",
  object: "a set of keys and values",
  record: "a set of keys and values",
  string: "text; put it in quotes",
  boolean: "true or false",
  int: "a whole number",
};

/** Rewords zod's messages for someone who is editing a file. */
const wording: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === "invalid_type") {
    if (issue.input === undefined) return "is missing";
    const keys = issue.inst instanceof z.ZodObject ? `: ${Object.keys(issue.inst.shape).join(", ")}` : "";
    if (issue.input === null) return "has no value. Give it one, or leave it out";
    return `must be ${TYPE_NAMES[issue.expected] ?? `a ${issue.expected}`}${keys}`;
  }
  if (issue.code === "invalid_union" && typeof issue.discriminator === "string" && Array.isArray(issue.options)) {
    const choices = issue.options.map(String);
    const given: unknown = Reflect.get(Object(issue.input), issue.discriminator);
    return typeof given === "string"
      ? `is not known. ${suggestion(given, choices)}`
      : `must be one of ${choices.join(", ")}`;
  }
  if (issue.code === "invalid_value") return `must be ${issue.values.map(String).join(" or ")}`;
  // Only here is the schema at hand, so its keys travel on in the message.
  if (issue.code === "unrecognized_keys" && issue.inst instanceof z.ZodObject)
    return Object.keys(issue.inst.shape).join();
  return undefined;
};

function explain(issue: z.core.$ZodIssue, above: Path): Mistake[] {
  const path = [...above, ...issue.path];
  if (issue.code === "unrecognized_keys") {
    const known = issue.message.split(",");
    return issue.keys.map((key) => ({ path: [...path, key], message: `unknown key. ${suggestion(key, known)}` }));
  }
  if (issue.code === "invalid_key") return issue.issues.flatMap((inner) => explain(inner, path));
  if (issue.code === "invalid_union" && issue.errors.length > 0) {
    // The form that was meant is the one of the right type with the least wrong.
    const fitting = issue.errors.filter(
      (form) => !form.some((inner) => inner.code === "invalid_type" && !inner.path.length),
    );
    const [best] = (fitting.length > 0 ? fitting : issue.errors).toSorted((a, b) => a.length - b.length);
    return (best ?? []).flatMap((inner) => explain(inner, path));
  }
  return [{ path, message: issue.message, ...(issue.code === "invalid_type" && { expected: issue.expected }) }];
}

export function parseWith<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
): { ok: true; value: z.output<Schema> } | { ok: false; mistakes: Mistake[] } {
  const result = schema.safeParse(input, { error: wording });
  if (result.success) return { ok: true, value: result.data };
  return { ok: false, mistakes: result.error.issues.flatMap((issue) => explain(issue, [])) };
}
