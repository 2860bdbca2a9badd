import { expandEvents } from "./short-events.js";
import type { CatalogName, Spec } from "./spec.js";
import type { SpecInput } from "./spec-input.js";

export const CATALOGS: readonly CatalogName[] = ["classic", "stellar-asset", "raw"];

/**
 * Validates a spec and compiles it. A mistake throws an InputError with the code `invalid_spec`.
 *
 * @example
 * const spec = await loadSpec({ events: { paid: { topics: { to: "address" }, data: [{ amount: "i128" }] } } });
 */
export async function loadSpec(input: SpecInput): Promise<Spec> {
  // A scan with catalogs alone should not wait for zod to load.
  const catalog = CATALOGS.find(
    (name) => Object.keys(input ?? {}).length === 1 && Reflect.get(Object(input), "catalog") === name,
  );
  if (catalog) return { catalog };

  const { parseSpecInput } = await import("./spec-schema.js");
  const { compileSpec } = await import("./compile-spec.js");
  const valid = parseSpecInput(input);
  if ("catalog" in valid) return valid;
  if ("events" in valid) return compileSpec(expandEvents(valid.events));
  if (!("wasm" in valid)) return compileSpec([valid].flat());
  const { wasmEntries } = await import("./imports/wasm-spec.js");
  return compileSpec(wasmEntries(Buffer.from(valid.wasm, "base64"), "The spec's wasm"));
}
