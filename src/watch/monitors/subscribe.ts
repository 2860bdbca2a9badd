import { tryParseAddress } from "../../chain/xdr/address.js";
import { CATALOGS, loadSpec } from "../../decode/specs/load-spec.js";
import type { Spec } from "../../decode/specs/spec.js";
import type { SpecInput } from "../../decode/specs/spec-input.js";
import type { Subscription } from "../../decode/subscription.js";
import type { Monitor } from "./monitor-schema.js";

export type NamedSpecs = Readonly<Record<string, SpecInput>>;

/** A declared spec or a catalog. */
export function specNamed(name: string, specs: NamedSpecs): SpecInput | undefined {
  if (Object.hasOwn(specs, name)) return specs[name];
  const catalog = CATALOGS.find((known) => known === name.toLowerCase());
  return catalog && { catalog };
}

/** The contracts whose own specs a monitor reads from the chain: those that it names, unless it has a spec. */
export function importedContracts({ spec, select }: { spec?: unknown; select?: Monitor["select"] }): string[] {
  if (spec !== undefined) return [];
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
    for (const contractId of importedContracts(monitor)) {
      const found = importedFor(monitor, contractId);
      if (found) contractSpecs.set(contractId, found);
    }
    subscriptions.push({ id, specs: own && [own], contractSpecs, select, where, includeFailed, addressFormat });
  }
  return subscriptions;
}
