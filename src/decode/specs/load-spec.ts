import { PROTOCOLS, type ProtocolInput, protocolNamed } from "./protocols/protocol-spec.js";
import { expandEvents } from "./short-events.js";
import type { CatalogName, Spec } from "./spec.js";
import type { SpecInput } from "./spec-input.js";

export const CATALOGS: readonly CatalogName[] = ["classic", "stellar-asset", "raw"];

/** The names that need no entry under `specs`. */
export const BUILT_IN_SPECS: readonly string[] = [...CATALOGS, ...PROTOCOLS];

/** Each is loaded only by those who name it. */
const READY_SPECS = {
  blend: () => import("./protocols/blend.js"),
  soroswap: () => import("./protocols/soroswap.js"),
  aquarius: () => import("./protocols/aquarius.js"),
};

/** What a name or a spec that a user gave stands for. */
export type SpecSource = SpecInput | ProtocolInput;

/** A catalog or a ready spec. */
export function builtInSpec(name: string): SpecSource | undefined {
  const catalog = CATALOGS.find((known) => known === name.toLowerCase());
  return catalog ? { catalog } : protocolNamed(name);
}

/**
 * Validates a spec and compiles it. A mistake throws an InputError with the code `invalid_spec`.
 *
 * @example
 * const spec = await loadSpec({ events: { paid: { topics: { to: "address" }, data: [{ amount: "i128" }] } } });
 */
export async function loadSpec(input: SpecSource): Promise<Spec> {
  // A scan with built-in specs alone should not wait for zod to load.
  const only = (key: string): unknown => Object.keys(input ?? {}).length === 1 && Reflect.get(Object(input), key);
  const catalog = CATALOGS.find((name) => only("catalog") === name);
  if (catalog) return { catalog };
  const ready = protocolNamed(only("protocol"));
  if (ready) return (await READY_SPECS[ready.protocol]()).spec;

  const { parseSpecInput } = await import("./spec-schema.js");
  const { compileSpec } = await import("./compile-spec.js");
  const valid = parseSpecInput(input);
  if ("catalog" in valid) return valid;
  if ("events" in valid) return compileSpec(expandEvents(valid.events));
  if (!("wasm" in valid)) return compileSpec([valid].flat());
  const { wasmEntries } = await import("./imports/wasm-spec.js");
  return compileSpec(wasmEntries(Buffer.from(valid.wasm, "base64"), "The spec's wasm"));
}
