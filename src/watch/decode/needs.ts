import { assetEvents } from "./catalogs/stellar-asset.js";
import type { Selection } from "./selection.js";
import type { SourceNeeds, Subscription } from "./subscription.js";

/** Gathers the event filters of many subscriptions: one for each distinct set of names. */
export class EventNeeds {
  private readonly filters = new Map<string, { names: string[] | undefined; contractIds: Set<string> | undefined }>();
  private classicEvents = false;

  /** `contractIds` is undefined for every contract. */
  add({ events }: Selection, contractIds: readonly string[] | undefined, { contractSpecs }: Subscription): void {
    if (contractIds?.length === 0) return;
    const names = events.names && [...events.names].sort();
    const key = JSON.stringify(names ?? null);
    const filter = this.filters.get(key) ?? { names, contractIds: new Set() };
    this.filters.set(key, filter);
    if (!contractIds) filter.contractIds = undefined;
    for (const contractId of contractIds ?? []) filter.contractIds?.add(contractId);

    // A contract with an imported spec of its own runs Wasm, so no classic operation emits in its name.
    const mayBeAsset = (contractId: string) => "catalog" in (contractSpecs?.get(contractId) ?? { catalog: "unknown" });
    this.classicEvents ||=
      assetEvents.some(({ name }) => events.accepts(name)) && (contractIds?.some(mayBeAsset) ?? true);
  }

  get needs(): Omit<SourceNeeds, "transactions"> {
    const events = Array.from(this.filters.values(), ({ names, contractIds }) => ({
      ...(contractIds && { contractIds: [...contractIds] }),
      ...(names && { names }),
    }));
    const coversAll = events.some((filter) => !filter.contractIds && !filter.names);
    return { events: coversAll ? [{}] : events, classicEvents: this.classicEvents };
  }
}
