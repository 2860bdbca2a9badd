import { inPieces } from "../../../base/in-pieces.js";
import type { EventFilter } from "../../rpc/methods.js";
import { parseAddress } from "../../xdr/address.js";
import { addressScVal, textScVal } from "../../xdr/encode.js";
import { ScType } from "../../xdr/scval.js";
import type { EventNeed, Parties } from "../needs.js";

/** A request has at most five filters, and a filter five contracts and five topic patterns. */
const FIVE = 5;
/** Beyond 20 requests for each ledger, one request for every event is the cheaper. */
const MAX_CONTRACTS = 500;
/** A node refuses the whole request for a pattern that is no valid Symbol. */
const SYMBOL = /^[A-Za-z0-9_]{1,32}$/;
/** Beyond four requests by topic alone, the same holds. */
const MAX_OPEN_PATTERNS = 4 * FIVE * FIVE;

/** Topic patterns, each with its segments joined by spaces. Undefined stands for every event. */
type Patterns = ReadonlySet<string> | undefined;

/**
 * The getEvents requests that together return every event needed. The filters of one request have the same shape,
 * because nodes before 27.1.1 lose events when they differ.
 */
export function planEventFilters(needs: readonly EventNeed[]): EventFilter[][] {
  const ofParties = partyPatterns(needs);
  const byContract = new Map<string, Patterns>();
  let anywhere: Patterns = ofParties ?? new Set();
  for (const need of ofParties ? needs.filter(({ parties }) => !parties) : needs) {
    const patterns = namePatterns(need);
    if (patterns?.size === 0) continue;
    if (!need.contractIds) anywhere = union([anywhere, patterns]);
    for (const id of need.contractIds ?? [])
      byContract.set(id, byContract.has(id) ? union([byContract.get(id), patterns]) : patterns);
  }
  if (byContract.size > MAX_CONTRACTS) {
    anywhere = union([anywhere, ...byContract.values()]);
    byContract.clear();
  }

  const everyType: EventFilter[] = [{ type: "contract,system" }];
  if (!anywhere || anywhere.size > MAX_OPEN_PATTERNS) return [everyType];
  const open = [...inPieces(anywhere, FIVE * FIVE)].map((patterns) => withTopics(everyType, new Set(patterns)));
  // Contracts with the same patterns sort together, which leaves more requests with few enough of them to filter by.
  const contracts = [...byContract]
    .filter(([, patterns]) => !patterns || [...patterns].some((pattern) => !anywhere.has(pattern)))
    .map(([id, patterns]) => ({ id, patterns, key: patterns ? [...patterns].sort().join() : "" }))
    .sort((a, b) => a.key.localeCompare(b.key));
  const requests = [...inPieces(contracts, FIVE * FIVE)].map((group) =>
    withTopics(
      [...inPieces(group, FIVE)].map((five) => ({ contractIds: five.map(({ id }) => id) })),
      union(group.map(({ patterns }) => patterns)),
    ),
  );
  return [...open, ...requests];
}

/** Contracts name events with a Symbol or a String, and may add any number of further topics. */
function namePatterns({ names, secondTopics = [] }: EventNeed): Patterns {
  if (!names?.every((name) => SYMBOL.test(name))) return undefined;
  const spellings = (name: string) =>
    [ScType.symbol, ScType.string].map((type) => textScVal(type, name).toString("base64"));
  return new Set([
    ...names.flatMap(spellings).map((first) => `${first} **`),
    ...secondTopics.flatMap(spellings).map((second) => `* ${second} **`),
  ]);
}

/** An address as getEvents spells a topic. */
export function topicOf(address: string): string {
  return addressScVal(parseAddress(address)).toString("base64");
}

function patternsOf({ addresses, topics }: Parties): string[] {
  return addresses.map(topicOf).flatMap((party) => topics.map((before) => `${"* ".repeat(before)}${party} **`));
}

/**
 * A party's events are few, so they are asked for whatever their contract and name. Undefined if the patterns leave no
 * room for those of the other needs, and the parties' events are then asked for by contract and name.
 */
function partyPatterns(needs: readonly EventNeed[]): Patterns {
  const ofNames = needs.filter(({ parties, contractIds }) => !parties && !contractIds).map(namePatterns);
  const room = MAX_OPEN_PATTERNS - (union(ofNames)?.size ?? 0);
  const patterns = new Set<string>();
  for (const { parties } of needs) {
    if (!parties) continue;
    if (parties.addresses.length > room) return undefined;
    for (const pattern of patternsOf(parties)) patterns.add(pattern);
    if (patterns.size > room) return undefined;
  }
  return patterns;
}

/** Narrows the filters to these patterns, if the request has room for them. */
function withTopics(filters: EventFilter[], patterns: Patterns): EventFilter[] {
  const segments = [...(patterns ?? [])].map((pattern) => pattern.split(" "));
  const groups = [...inPieces(segments, FIVE)];
  if (!patterns || filters.length * groups.length > FIVE) return filters;
  return filters.flatMap((filter) => groups.map((topics) => ({ ...filter, topics })));
}

function union(sets: readonly Patterns[]): Patterns {
  return sets.includes(undefined) ? undefined : new Set(sets.flatMap((patterns) => [...(patterns ?? [])]));
}
