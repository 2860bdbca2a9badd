import type { EventFilter } from "../../chain/rpc/methods.js";
import { ScType } from "../../chain/xdr/scval.js";
import type { SourceNeeds } from "../decode/subscription.js";

/** A request has at most five filters, and a filter five contracts and five topic patterns. */
const FIVE = 5;
/** Beyond 20 requests for each ledger, one request for every event is the cheaper. */
const MAX_CONTRACTS = 500;
/** A node refuses the whole request for a pattern that is no valid Symbol. */
const SYMBOL = /^[A-Za-z0-9_]{1,32}$/;

/** Undefined stands for every name. */
type Names = ReadonlySet<string> | undefined;

/**
 * The getEvents requests that together return every event needed. The filters of one request have the same shape,
 * because nodes before 27.1.1 lose events when they differ.
 */
export function planEventFilters(needs: SourceNeeds["events"]): EventFilter[][] {
  const byContract = new Map<string, Names>();
  let anywhere: Names = new Set();
  for (const { contractIds, names: given } of needs) {
    const names = given?.every((name) => SYMBOL.test(name)) ? new Set(given) : undefined;
    if (!given || given.length > 0) {
      if (!contractIds) anywhere = union([anywhere, names]);
      for (const id of contractIds ?? [])
        byContract.set(id, byContract.has(id) ? union([byContract.get(id), names]) : names);
    }
  }
  if (byContract.size > MAX_CONTRACTS) {
    anywhere = union([anywhere, ...byContract.values()]);
    byContract.clear();
  }

  const open = anywhere?.size === 0 ? [] : withTopics([{ type: "contract,system" }], anywhere);
  if (open.length > 0 && !open[0]?.topics) return [open];
  // Contracts with the same names sort together, which leaves more requests with few enough names to filter by.
  const contracts = [...byContract]
    .filter(([, names]) => !names || [...names].some((name) => !anywhere?.has(name)))
    .map(([id, names]) => ({ id, names, key: names ? [...names].sort().join() : "" }))
    .sort((a, b) => a.key.localeCompare(b.key));
  const requests = chunks(contracts, FIVE * FIVE).map((group) =>
    withTopics(
      chunks(group, FIVE).map((five) => ({ contractIds: five.map(({ id }) => id) })),
      union(group.map(({ names }) => names)),
    ),
  );
  return open.length > 0 ? [open, ...requests] : requests;
}

/** Narrows the filters to these first topics, if the request has room for the patterns. */
function withTopics(filters: EventFilter[], names: Names): EventFilter[] {
  // Contracts name events with a Symbol or a String, and may add any number of further topics.
  const patterns = [...(names ?? [])].flatMap((name) =>
    [ScType.symbol, ScType.string].map((type) => [topic(type, name), "**"]),
  );
  const groups = chunks(patterns, FIVE);
  if (!names || filters.length * groups.length > FIVE) return filters;
  return filters.flatMap((filter) => groups.map((topics) => ({ ...filter, topics })));
}

/** An ASCII Symbol or String as an ScVal in base64. */
function topic(type: number, text: string): string {
  const bytes = Buffer.alloc(8 + Math.ceil(text.length / 4) * 4);
  bytes.writeUInt32BE(type, 0);
  bytes.writeUInt32BE(text.length, 4);
  bytes.write(text, 8);
  return bytes.toString("base64");
}

function union(sets: readonly Names[]): Names {
  return sets.includes(undefined) ? undefined : new Set(sets.flatMap((names) => [...(names ?? [])]));
}

function chunks<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}
