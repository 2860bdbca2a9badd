import { getOrAdd } from "../../base/get-or-add.js";
import type { SourceNeeds } from "../../chain/feed/needs.js";
import { addressAt, formatAddress } from "../../chain/xdr/address.js";
import { TOKEN_EVENTS } from "../parties.js";
import type { Subscribed } from "./address-index.js";
import type { SelectedEvents } from "./read-event.js";

type Topics = Pick<SourceNeeds["events"][number], "names" | "secondTopics">;
/** What narrows a filter besides its topics. */
type Scope = "contractIds" | "accounts" | "anywhere";

function topicsOf({ events, secondTopics, movableTopics }: SelectedEvents, keep = (_name: string) => true): Topics {
  if (!events.names) return {};
  const seconds = [...new Set([...secondTopics, ...movableTopics])].filter(keep).sort();
  return { names: [...events.names].filter(keep).sort(), ...(seconds.length > 0 && { secondTopics: seconds }) };
}

/** The event filters of many subscriptions: one for each distinct set of names. */
export function eventNeeds(subscribed: readonly Subscribed<SelectedEvents>[]): Omit<SourceNeeds, "transactions"> {
  const filters = new Map<string, { topics: Topics; scope: Scope; addresses: Set<string> }>();
  const keyOf = (scope: Scope, topics: Topics) => JSON.stringify([scope, topics]);
  const want = (topics: Topics, scope: Scope, addresses: readonly string[] = []) => {
    const filter = getOrAdd(filters, keyOf(scope, topics), () => ({ topics, scope, addresses: new Set<string>() }));
    for (const address of addresses) filter.addresses.add(address);
  };

  let classicEvents = false;
  for (const { selection, addresses: given, list } of subscribed) {
    // A list is too long to give to a node, and what is fetched must not depend on who is on it.
    const addresses = list ? undefined : given;
    const contractIds = addresses?.filter(({ kind }) => kind === "contract").map((address) => formatAddress(address));
    const parties = addresses?.filter(({ kind }) => kind === "account" || kind === "muxed") ?? [];
    if (!contractIds) want(topicsOf(selection), "anywhere");
    else if (contractIds.length > 0) want(topicsOf(selection), "contractIds", contractIds);
    if (parties.length > 0) {
      // Only a token event has its parties where a node can look for them.
      const ofTokens = topicsOf(selection, (name) => TOKEN_EVENTS.has(name));
      const others = topicsOf(selection, (name) => !TOKEN_EVENTS.has(name));
      const accounts = parties.map(({ payload }) => addressAt("account", payload, 0));
      if (ofTokens.names?.length) want(ofTokens, "accounts", accounts);
      if (others.names?.length !== 0) want(others, "anywhere");
    }

    // A contract with an imported spec of its own runs Wasm, so no classic operation emits in its name.
    const mayBeAsset = (id: string) => "catalog" in (selection.contractSpecs.get(id) ?? { catalog: "unknown" });
    const coversAssets = !contractIds || parties.length > 0 || contractIds.some(mayBeAsset);
    classicEvents ||= coversAssets && [...TOKEN_EVENTS].some((name) => selection.events.accepts(name));
  }

  const events = [...filters.values()].flatMap(({ topics, scope, addresses }) => {
    if (scope === "anywhere") return topics;
    return filters.has(keyOf("anywhere", topics)) ? [] : { [scope]: [...addresses], ...topics };
  });
  return { events, classicEvents };
}
