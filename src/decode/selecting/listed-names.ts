import { InputError } from "../../base/errors.js";
import { didYouMean, likelyMeant, nearestNames } from "../../base/nearest.js";
import { printable } from "../../base/printable.js";
import { operationNamed } from "../catalogs/classic.js";
import type { SelectContext } from "./select-context.js";

export const quoted = (name: string) => `"${printable(name.slice(0, 80))}"`;

export function unknownName(code: string, what: string, name: string, known: Iterable<string>, hint?: string) {
  const advice = didYouMean(nearestNames(name, known).map(printable));
  return new InputError(code, `${what} ${quoted(name)}${advice && `. ${advice}`}`, { hint });
}

export function nearestNote(name: string, known: Iterable<string>): string {
  const [nearest] = nearestNames(name, known);
  return nearest ? ` (the nearest is ${nearest})` : "";
}

/** The names that are reported untyped when no plan fits. */
export function rawNames(listed: ReadonlySet<string>, context: SelectContext): ReadonlySet<string> | "any" {
  if (!context.catalogs.has("raw")) return new Set();
  return context.isWhole ? "any" : listed;
}

interface KnownNames {
  readonly declared: readonly string[];
  /** Whether a name is plainly a slip for one of a spec that came with the subscription. */
  readonly meansSupplied: (name: string) => boolean;
  /** The name by which each schema is selected. */
  readonly bySchema?: ReadonlyMap<string, string>;
}

/**
 * Throws for a listed name that no spec declares, unless the raw catalog takes it. Returns a warning for each that raw
 * takes and that looks mistyped, since it would otherwise just match nothing.
 */
export function checkListedNames(
  noun: string,
  listed: ReadonlySet<string>,
  { declared, meansSupplied, bySchema }: KnownNames,
  { catalogs }: SelectContext,
): string[] {
  const raw = catalogs.get("raw");
  return [...listed].flatMap((name) => {
    if (declared.includes(name)) return [];
    const ofSchema = bySchema?.get(name);
    // Where raw is only implied, it takes the names that the spec leaves out, but not the spec's own names mistyped.
    if (!raw || (raw === "implied" && meansSupplied(name))) {
      const hint = operationNamed(name)
        ? "That is an operation of the classic catalog: list it under operations."
        : `To select ${noun}s that no spec declares, add the raw catalog.`;
      const known = ofSchema ? [ofSchema] : declared;
      throw unknownName("undeclared_name", `The spec declares no ${noun}`, name, known, hint);
    }
    const meant = ofSchema ?? likelyMeant(name, declared);
    if (meant === undefined) return [];
    return `No spec declares the ${noun} ${quoted(name)}, so it is looked for untyped. ${didYouMean([printable(meant)])}`;
  });
}
