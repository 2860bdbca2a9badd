import type { SourceNeeds } from "../chain/feed/needs.js";
import { type Address, addressAt, formatAddress } from "../chain/xdr/address.js";
import { TOKEN_EVENTS } from "./parties.js";
import type { Selection } from "./selection.js";
import type { Subscription } from "./subscription.js";

type Topics = Pick<SourceNeeds["events"][number], "names" | "secondTopics">;
/** What narrows a filter besides its topics. */
type Scope = "contractIds" | "accounts" | "anywhere";

function topicsOf(
  { events, secondTopics, movableTopics }: Selection,
  keep: (name: string) => boolean = () => true,
): Topics {
  if (!events.names) return {};
  const seconds = [...new Set([...secondTopics, ...movableTopics])].filter(keep).sort();
  return { names: [...events.names].filter(keep).sort(), ...(seconds.length > 0 && { secondTopics: seconds }) };
}

/** Gathers the event filters of many subscriptions: one for each distinct set of names. */
export class EventNeeds {
  private readonly filters = new Map<string, { topics: Topics; scope: Scope; addresses: Set<string> }>();
  private classicEvents = false;

  /** `addresses` is undefined for every contract. */
  add(selection: Selection, addresses: readonly Address[] | undefined, { contractSpecs }: Subscription): void {
    const contractIds = addresses?.filter(({ kind }) => kind === "contract").map((address) => formatAddress(address));
    const parties = addresses?.filter(({ kind }) => kind === "account" || kind === "muxed") ?? [];
    if (!contractIds) this.want(topicsOf(selection), "anywhere");
    else if (contractIds.length > 0) this.want(topicsOf(selection), "contractIds", contractIds);
    if (parties.length > 0) this.wantParties(selection, parties);

    // A contract with an imported spec of its own runs Wasm, so no classic operation emits in its name.
    const mayBeAsset = (contractId: string) => "catalog" in (contractSpecs?.get(contractId) ?? { catalog: "unknown" });
    const reachesAssets = !contractIds || parties.length > 0 || contractIds.some(mayBeAsset);
    this.classicEvents ||= reachesAssets && [...TOKEN_EVENTS].some((name) => selection.events.accepts(name));
  }

  get needs(): Omit<SourceNeeds, "transactions"> {
    const filters = [...this.filters].filter(([, { topics, scope }]) => {
      return scope === "anywhere" || !this.filters.has(JSON.stringify(["anywhere", topics]));
    });
    const events = filters.map(([, { topics, scope, addresses }]) => ({
      ...(scope !== "anywhere" && { [scope]: [...addresses] }),
      ...topics,
    }));
    const coversAll = events.some((filter) => Object.keys(filter).length === 0);
    return { events: coversAll ? [{}] : events, classicEvents: this.classicEvents };
  }

  /** Only a token event has its parties where a node can look for them. */
  private wantParties(selection: Selection, parties: readonly Address[]): void {
    const ofTokens = topicsOf(selection, (name) => TOKEN_EVENTS.has(name));
    const others = topicsOf(selection, (name) => !TOKEN_EVENTS.has(name));
    const accounts = parties.map(({ payload }) => addressAt("account", payload, 0));
    if (ofTokens.names?.length) this.want(ofTokens, "accounts", accounts);
    if (others.names?.length !== 0) this.want(others, "anywhere");
  }

  private want(topics: Topics, scope: Scope, addresses: readonly string[] = []): void {
    const key = JSON.stringify([scope, topics]);
    const filter = this.filters.get(key) ?? { topics, scope, addresses: new Set() };
    this.filters.set(key, filter);
    for (const address of addresses) filter.addresses.add(address);
  }
}
