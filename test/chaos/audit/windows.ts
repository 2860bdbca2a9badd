import type { Call, Place } from "./chain-record.js";
import type { Edition, Evidence } from "./terms.js";

/** A time window's `order` is -1, since it is open before its ledger's first transaction. */
export interface Window extends Place {
  id: string;
  edition: Edition;
  name: string;
  args: string[];
}

/** Windows that one call could be taken for share a lane. An edit of the label does not move them out of it. */
export const laneOf = ({ name, args }: Pick<Call, "name" | "args">) => `${name} ${args[0] ?? ""}`;

export const labelOf = ({ args }: Pick<Call, "args">): string | undefined => args[1];

export const follows = (later: Place, earlier: Place) =>
  (later.ledger - earlier.ledger || later.order - earlier.order) > 0;

export const graceEnd = ({ ledger, edition }: Window) => ledger + edition.bound + edition.grace;

export function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

function windowOf(edition: Edition, id: string, { ledger, order }: Place, number?: unknown): Window {
  const subject = { window: id, event: `${edition.id} ${String(number)}`, worker: edition.id }[edition.subject];
  const args = [subject, edition.label].filter((arg) => arg !== undefined);
  return { id, edition, ledger, order, name: edition.calls, args };
}

/** The windows of a schedule in a ledger that closes at `closeTime`, when the one before closed at `before`. */
export function timeWindows(edition: Edition, ledger: number, before: number, closeTime: number): Window[] {
  const { id, seconds } = edition;
  const windows: Window[] = [];
  for (let due = (Math.floor(before / seconds) + 1) * seconds; due <= closeTime; due += seconds) {
    windows.push(windowOf(edition, `${id}:t:${due * 1000}`, { ledger, order: -1 }));
  }
  return windows;
}

function windowsUnder(edition: Edition, until: number, { chain, terms }: Evidence): Window[] {
  const isInForce = (ledger: number) => edition.from <= ledger && ledger <= until;
  if (edition.topic === undefined) {
    const first = chain.ledgers[0].sequence;
    const start = edition.from - first;
    return chain.ledgers
      .slice(start, until + 1 - first)
      .flatMap(({ sequence, closeTime }, index) =>
        timeWindows(edition, sequence, chain.ledgers[start + index - 1].closeTime, closeTime),
      );
  }
  return chain.events
    .filter(({ ledger, contract, name }) => isInForce(ledger) && contract === terms.source && name === edition.topic)
    .filter(({ data }) => Number(data) % (edition.every ?? 1) === 0)
    .map((event) => windowOf(edition, `${edition.id}:e:${event.id}`, event, event.data));
}

/** Every window that the chain has opened. Each worker's are oldest first. */
export function windowsOf(evidence: Evidence): Window[] {
  const { editions, until = Infinity } = evidence.terms;
  return [...editions.values()].flatMap((own) =>
    own.flatMap((edition, index) => windowsUnder(edition, (own[index + 1]?.from ?? until + 1) - 1, evidence)),
  );
}

/** The first later edition that has another label, from which the window's own call is no longer wanted. */
export function supersederOf({ edition }: Window, { terms }: Evidence): Edition | undefined {
  return terms.editions.get(edition.id).find(({ from, label }) => from > edition.from && label !== edition.label);
}
