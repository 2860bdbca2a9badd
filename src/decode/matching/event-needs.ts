import { getOrAdd } from "../../base/get-or-add.js";
import type { EventNeed, Parties, SourceNeeds } from "../../chain/feed/needs.js";
import { addressAt, formatAddress } from "../../chain/xdr/address.js";
import { TOKEN_EVENTS } from "../parties.js";
import type { Subscribed } from "./address-index.js";
import { demandedParties } from "./demanded-parties.js";
import type { SelectedEvents } from "./read-event.js";

type Topics = Pick<EventNeed, "names" | "secondTopics">;
type Subscription = Subscribed<SelectedEvents>;

/** Where `partiesOfEvent` looks in a token event. An event that is selected by a name has text as its first topic. */
const PARTY_TOPICS = [1, 2, 3];

function topicsOf({ events, secondTopics, movableTopics }: SelectedEvents, keep = (_name: string) => true): Topics {
  if (!events.names) return {};
  const seconds = [...new Set([...secondTopics, ...movableTopics])].filter(keep).sort();
  return { names: [...events.names].filter(keep).sort(), ...(seconds.length > 0 && { secondTopics: seconds }) };
}

/**
 * For each selected token event that passes the filter only with certain addresses in its topics, those addresses.
 * Other events are few, and all are read so that one which has outgrown its spec is told of.
 */
function demandedByName({ selection: { events }, subscriber }: Subscription): Map<string, Parties[]> {
  const demand = subscriber.includeUnreadable ? undefined : subscriber.where?.demand;
  const demanded = new Map<string, Parties[]>();
  if (!demand) return demanded;
  for (const name of TOKEN_EVENTS) {
    const plans = events.plans.filter((plan) => plan.name === name);
    const parties = events.names?.has(name) && demandedParties(demand, plans);
    // Without any, the filter asks for a field that no such event has, and the events must be read to say so.
    if (parties && parties.length > 0) demanded.set(name, parties);
  }
  return demanded;
}

function needsOf(subscription: Subscription): EventNeed[] {
  const { selection, addresses, list } = subscription;
  const demanded = demandedByName(subscription);
  const narrowed = (scope: EventNeed): EventNeed[] => [
    { ...scope, ...topicsOf(selection, (name) => !demanded.has(name)) },
    ...[...demanded].flatMap(([name, all]) => all.map((parties) => ({ ...scope, names: [name], parties }))),
  ];
  if (!addresses) return narrowed({});

  const contractIds = addresses.filter(({ kind }) => kind === "contract").map((address) => formatAddress(address));
  const isAsset = (id: string) => "catalog" in (selection.contractSpecs.get(id) ?? {});
  // An upgrade can move a contract's parties out of their topics, so the filter narrows only an asset's events.
  const upgradable = { contractIds: contractIds.filter((id) => !isAsset(id)), ...topicsOf(selection) };
  // What is fetched must not depend on who is on a list, which can change between the fetch and the decoding.
  if (list) return [...narrowed({}), upgradable];

  const needs = [...narrowed({ contractIds: contractIds.filter(isAsset) }), upgradable];
  const accounts = addresses.filter(({ kind }) => kind === "account" || kind === "muxed");
  if (accounts.length === 0) return needs;
  // Only a token event has its parties where a node can look for them.
  const parties = { addresses: accounts.map(({ payload }) => addressAt("account", payload, 0)), topics: PARTY_TOPICS };
  const ofTokens = topicsOf(selection, (name) => TOKEN_EVENTS.has(name));
  if (ofTokens.names) needs.push({ ...ofTokens, parties });
  return [...needs, topicsOf(selection, (name) => !TOKEN_EVENTS.has(name))];
}

function mayWantClassicEvents({ selection, addresses, list }: Subscription): boolean {
  // A contract with an imported spec of its own runs Wasm, so no classic operation emits in its name.
  const mayBeAsset = (id: string) => "catalog" in (selection.contractSpecs.get(id) ?? { catalog: "unknown" });
  const coversAssets = addresses?.some((address) =>
    address.kind === "contract" ? mayBeAsset(formatAddress(address)) : ["account", "muxed"].includes(address.kind),
  );
  return (
    (list !== undefined || coversAssets !== false) && [...TOKEN_EVENTS].some((name) => selection.events.accepts(name))
  );
}

/** Joins the needs that differ only in their contracts or their parties, and drops those that a wider one covers. */
function merged(needs: readonly EventNeed[]): EventNeed[] {
  const keyOf = ({ names, secondTopics, contractIds, parties }: EventNeed) =>
    JSON.stringify([names, secondTopics, parties?.topics, parties ? contractIds : Boolean(contractIds)]);
  const groups = new Map<string, { need: EventNeed; addresses: Set<string> }>();
  for (const need of needs) {
    const { addresses } = getOrAdd(groups, keyOf(need), () => ({ need, addresses: new Set<string>() }));
    for (const address of need.parties?.addresses ?? need.contractIds ?? []) addresses.add(address);
  }
  return [...groups.values()].flatMap(({ need, addresses }) => {
    const { names, secondTopics, contractIds, parties } = need;
    if (!contractIds && !parties) return need;
    if (groups.has(keyOf({ names, secondTopics }))) return [];
    return parties
      ? { ...need, parties: { ...parties, addresses: [...addresses] } }
      : { ...need, contractIds: [...addresses] };
  });
}

/** The event filters of many subscriptions. */
export function eventNeeds(subscribed: readonly Subscription[]): Omit<SourceNeeds, "transactions"> {
  const isPossible = ({ names, contractIds }: EventNeed) => names?.length !== 0 && contractIds?.length !== 0;
  return {
    events: merged(subscribed.flatMap(needsOf).filter(isPossible)),
    classicEvents: subscribed.some(mayWantClassicEvents),
  };
}
