import { tryParseAddress } from "../../chain/xdr/address.js";
import { builtInSpec, loadSpec, type SpecSource } from "../../decode/specs/load-spec.js";
import { withImported } from "../../decode/specs/protocols/protocol-spec.js";
import type { Spec } from "../../decode/specs/spec.js";
import type { SpecInput } from "../../decode/specs/spec-input.js";
import type { Subscription } from "../../decode/subscription.js";
import type { Monitor } from "./monitor-schema.js";

export type NamedSpecs = Readonly<Record<string, SpecInput>>;

/** A declared spec, or else a catalog or a ready spec. */
export function specNamed(name: string, specs: NamedSpecs): SpecSource | undefined {
  return Object.hasOwn(specs, name) ? specs[name] : builtInSpec(name);
}

/** A ready spec types events alone, and leaves calls and errors to each contract's own. Catalogs may stand beside it. */
function addsToImports(given: readonly unknown[], specs: NamedSpecs): boolean {
  const sources = given.map((spec) => Object(typeof spec === "string" ? specNamed(spec, specs) : spec));
  return sources.some((spec) => "protocol" in spec) && sources.every((spec) => "protocol" in spec || "catalog" in spec);
}

/** The contracts whose own specs a monitor or a scan reads from the chain: those that it names, unless it has a spec. */
export function importedContracts(
  { spec, select }: { spec?: unknown; select?: Monitor["select"] },
  specs: NamedSpecs,
): string[] {
  if (spec !== undefined && !addsToImports([spec].flat(), specs)) return [];
  return (select?.addresses ?? []).filter((address) => tryParseAddress(address)?.kind === "contract");
}

/** Compiles each spec once, however many monitors share it. */
export async function subscribe(
  monitors: readonly Monitor[],
  specs: NamedSpecs,
  importedFor: (monitor: Monitor, contractId: string) => Spec | undefined = () => undefined,
): Promise<Subscription[]> {
  const compiled = new Map<string, Spec>();
  const subscriptions: Subscription[] = [];
  for (const monitor of monitors) {
    const { id, spec, select, where, includeFailed, addressFormat } = monitor;
    const key = JSON.stringify(spec);
    const input = typeof spec === "string" ? specNamed(spec, specs) : spec;
    if (input && !compiled.has(key)) compiled.set(key, await loadSpec(input));
    const own = compiled.get(key);
    const contractSpecs = new Map<string, Spec>();
    for (const contractId of importedContracts(monitor, specs)) {
      const found = importedFor(monitor, contractId);
      if (found) contractSpecs.set(contractId, found);
    }
    const given = own && [withImported(own, contractSpecs)];
    subscriptions.push({ id, specs: given, contractSpecs, select, where, includeFailed, addressFormat });
  }
  return subscriptions;
}
