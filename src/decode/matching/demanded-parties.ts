import { getOrAdd } from "../../base/get-or-add.js";
import { FILTERABLE_TOPICS, type Parties } from "../../chain/feed/needs.js";
import { type AddressKind, baseAddress, tryParseAddress } from "../../chain/xdr/address.js";
import { rawEventParams } from "../catalogs/raw.js";
import type { Demand } from "../expressions/equalities.js";
import type { EventPlan } from "../specs/spec.js";

type Reading = Pick<EventPlan, "params" | "addressTopics">;

interface Party {
  readonly address: string;
  readonly topic: number;
}

/** A node refuses a whole request for an address of a kind that its protocol lacks. */
const KNOWN_TO_NODES: readonly (AddressKind | undefined)[] = ["account", "contract", "muxed"];

/**
 * The parties of which an event must have one to pass a filter, whether one of these plans reads it or it is read raw.
 * Undefined if an event with none might pass.
 */
export function demandedParties(demand: Demand, plans: readonly EventPlan[]): Parties[] | undefined {
  const found = either([...plans, { params: rawEventParams }].map((reading) => partiesIn(demand, reading)));
  if (!found) return undefined;
  const byTopic = new Map<number, Set<string>>();
  for (const { address, topic } of found) getOrAdd(byTopic, topic, () => new Set()).add(address);
  return Array.from(byTopic, ([topic, addresses]) => ({ addresses: [...addresses], topics: [topic] }));
}

/** Empty if no event that is read this way can pass. */
function partiesIn(demand: Demand, reading: Reading): Party[] | undefined {
  if ("any" in demand) return either(demand.any.map((each) => partiesIn(each, reading)));
  if ("all" in demand) {
    const known = demand.all.map((each) => partiesIn(each, reading)).filter((parties) => parties !== undefined);
    return known.sort((a, b) => a.length - b.length)[0];
  }
  const { field, text } = demand;
  if (!reading.params.some(({ name }) => name === field)) return [];
  const topics = reading.addressTopics?.get(field);
  if (!topics?.every((topic) => topic < FILTERABLE_TOPICS)) return undefined;
  if (!KNOWN_TO_NODES.includes(tryParseAddress(text)?.kind)) return undefined;
  // A filter's M address also stands for its account in the topic, with the id in the data.
  return [...new Set([text, baseAddress(text)])].flatMap((address) => topics.map((topic) => ({ address, topic })));
}

function either(choices: readonly (Party[] | undefined)[]): Party[] | undefined {
  return choices.every((parties) => parties !== undefined) ? choices.flat() : undefined;
}
