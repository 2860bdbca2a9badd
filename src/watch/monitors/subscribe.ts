import { tryParseAddress } from "../../chain/xdr/address.js";
import { AddressSet } from "../../decode/matching/address-set.js";
import { splitList } from "../../decode/selector.js";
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
  { spec, select, read }: { spec?: unknown } & Pick<Monitor, "select" | "read">,
  specs: NamedSpecs,
): string[] {
  if (spec !== undefined && !addsToImports([spec].flat(), specs)) return [];
  if (read) return "functionName" in read ? [read.contractId] : [];
  return (splitList(select).select.addresses ?? []).filter((address) => tryParseAddress(address)?.kind === "contract");
}

/** Compiles each spec once, however many monitors share it. Without `lists`, every list is empty. */
export async function subscribe(
  monitors: readonly Monitor[],
  specs: NamedSpecs,
  importedFor: (monitor: Monitor, contractId: string) => Spec | undefined = () => undefined,
  lists: { addressesOf(id: string): AddressSet } = { addressesOf: () => new AddressSet() },
): Promise<Subscription[]> {
  const compiled = new Map<string, Spec>();
  const subscriptions: Subscription[] = [];
  for (const monitor of monitors.filter(({ read }) => !read)) {
    const { id, spec, where, includeFailed, addressFormat } = monitor;
    const { select, list: listId } = splitList(monitor.select);
    const list = listId === undefined ? undefined : lists.addressesOf(listId);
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
    subscriptions.push({ id, specs: given, contractSpecs, select, list, where, includeFailed, addressFormat });
  }
  return subscriptions;
}
