import { inPieces } from "../../../base/in-pieces.js";
import type { EventFilter } from "../../rpc/methods.js";
import { parseAddress } from "../../xdr/address.js";
import { addressScVal, textScVal } from "../../xdr/encode.js";
import { ScType } from "../../xdr/scval.js";
import { FILTERABLE_TOPICS, type SourceNeeds } from "../needs.js";

/** A request has at most five filters, and a filter five contracts and five topic patterns. */
const FIVE = 5;
/** Beyond 20 requests for each ledger, one request for every event is the cheaper. */
const MAX_CONTRACTS = 500;
/** A node refuses the whole request for a pattern that is no valid Symbol. */
const SYMBOL = /^[A-Za-z0-9_]{1,32}$/;
/** Beyond this many requests by topic alone, the same holds. */
const MAX_OPEN_REQUESTS = 4;
/** Each takes a pattern for each of four topics. With more, their events are asked for by name. */
const MAX_ACCOUNTS = 12;

type Need = SourceNeeds["events"][number];
/** Topic patterns, each with its segments joined by spaces. Undefined stands for every event. */
type Patterns = ReadonlySet<string> | undefined;

/**
 * The getEvents requests that together return every event needed. The filters of one request have the same shape,
 * because nodes before 27.1.1 lose events when they differ.
 */
export function planEventFilters(needs: SourceNeeds["events"]): EventFilter[][] {
  const byAccount = new Set(needs.flatMap(({ accounts = [] }) => accounts)).size <= MAX_ACCOUNTS;
  const byContract = new Map<string, Patterns>();
  let anywhere: Patterns = new Set();
  for (const need of needs) {
    const patterns = need.accounts && byAccount ? accountPatterns(need.accounts) : namePatterns(need);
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
  if (!anywhere || anywhere.size > MAX_OPEN_REQUESTS * FIVE * FIVE) return [everyType];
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
function namePatterns({ names, secondTopics = [] }: Need): Patterns {
  if (!names?.every((name) => SYMBOL.test(name))) return undefined;
  const spellings = (name: string) =>
    [ScType.symbol, ScType.string].map((type) => textScVal(type, name).toString("base64"));
  return new Set([
    ...names.flatMap(spellings).map((first) => `${first} **`),
    ...secondTopics.flatMap(spellings).map((second) => `* ${second} **`),
  ]);
}

function accountPatterns(accounts: readonly string[]): Patterns {
  const topics = accounts.map((account) => addressScVal(parseAddress(account)).toString("base64"));
  const places = Array.from({ length: FILTERABLE_TOPICS }, (_, before) => "* ".repeat(before));
  return new Set(topics.flatMap((account) => places.map((wildcards) => `${wildcards}${account} **`)));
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
