import { InputError } from "../base/errors.js";
import { likelyMeant, nearestNames } from "../base/nearest.js";
import { printable } from "../base/printable.js";
import { classicOperations, EVERY_FUNCTION, foldName, hostFunctions } from "./catalogs/classic.js";
import type { Selector } from "./subscription.js";

const KEYS = ["events", "functions", "operations", "addresses"];

const quoted = (name: string) => `"${printable(name.slice(0, 80))}"`;

export function unknownName(code: string, what: string, name: string, known: Iterable<string>, hint?: string) {
  const nearest = nearestNames(name, known);
  const advice = nearest.length > 0 ? `. Did you mean ${nearest.map(printable).join(" or ")}?` : "";
  return new InputError(code, `${what} ${quoted(name)}${advice}`, { hint });
}

/** Selectors also come from plain JavaScript, where the types promise nothing. */
export function assertSelector(select: Selector): void {
  if (typeof select !== "object" || select === null || Array.isArray(select)) {
    throw new InputError("invalid_selector", `A selector is an object with any of the keys ${KEYS.join(", ")}`);
  }
  for (const [key, list] of Object.entries(select)) {
    if (!KEYS.includes(key)) throw unknownName("invalid_selector", "A selector has no key", key, KEYS);
    if (list === undefined) continue;
    if (!Array.isArray(list) || !list.every((item) => typeof item === "string" && item !== "")) {
      throw new InputError("invalid_selector", `The selector's ${key} must be a list of text, none of it empty`);
    }
    if (list.length === 0) {
      throw new InputError("invalid_selector", `The selector's list of ${key} is empty`, {
        hint: `Name at least one, or leave ${key} out.`,
      });
    }
  }
}

export function assertDeclared(
  kind: "event" | "function",
  names: Iterable<string>,
  declared: Set<string>,
  bySchema: ReadonlyMap<string, string> = new Map(),
): void {
  for (const name of names) {
    if (declared.has(name)) continue;
    const isOperation = classicOperations.some((operation) => foldName(operation.name) === foldName(name));
    const hint = isOperation
      ? "That is an operation of the classic catalog: list it under operations."
      : `To select ${kind}s that no spec declares, add the raw catalog.`;
    const meant = bySchema.get(name);
    throw unknownName("undeclared_name", `The spec declares no ${kind}`, name, meant ? [meant] : declared, hint);
  }
}

/** With `raw` every name is valid, so a misspelling would otherwise just match nothing. So would a schema's name. */
export function doubtsAbout(
  kind: "event" | "function",
  names: Iterable<string>,
  declared: readonly string[],
  bySchema: ReadonlyMap<string, string> = new Map(),
): string[] {
  return [...names].flatMap((name) => {
    const meant = declared.includes(name) ? undefined : (bySchema.get(name) ?? likelyMeant(name, declared));
    if (meant === undefined) return [];
    return `No spec declares the ${kind} ${quoted(name)}, so it is looked for untyped. Did you mean ${printable(meant)}?`;
  });
}

/** The classic operations that `names` select. */
export function selectOperations(names: readonly string[], hasClassic: boolean): typeof classicOperations {
  return names.map((name) => {
    const folded = foldName(name);
    const asFunction = [EVERY_FUNCTION, ...hostFunctions.map((plan) => plan.name)].find(
      (it) => foldName(it) === folded,
    );
    if (asFunction) {
      throw new InputError("undeclared_name", `${asFunction} is selected under functions, not under operations`);
    }
    if (!hasClassic) {
      throw new InputError("undeclared_name", `The spec declares no operation ${quoted(name)}`, {
        hint: "Operations come from the classic catalog: add it to the specs.",
      });
    }
    const operation = classicOperations.find((known) => foldName(known.name) === folded);
    if (operation) return operation;
    const known = classicOperations.map((it) => it.name);
    throw unknownName("undeclared_name", "There is no operation", name.replaceAll("_", ""), known);
  });
}
