// What should have become of a list's items, from the contract's own events.
import type { ChainEvent } from "../../chaos/audit/chain-record.js";
import type { Evidence, Finding } from "../../chaos/audit/terms.js";

/** From an item's being added until it is added again, with everyone's claims in that time. */
interface Listing {
  item: number;
  /** Undefined for claims of an item that had never been added. */
  added?: number;
  claims: ChainEvent[];
}

/** Oldest first. */
export function listingsOf({ chain }: Evidence, list: string): Listing[] {
  const listings: Listing[] = [];
  const newest = new Map<number, Listing>();
  for (const event of chain.events.filter(({ contract }) => contract === list)) {
    const item = Number(event.subject);
    if (event.name === "added" || !newest.has(item)) {
      newest.set(item, { item, added: event.name === "added" ? event.ledger : undefined, claims: [] });
      listings.push(newest.get(item));
    }
    if (event.name === "claimed") newest.get(item).claims.push(event);
  }
  return listings;
}

export function isListAtRest(evidence: Evidence, list: string): boolean {
  return listingsOf(evidence, list).every(({ claims }) => claims.length > 0);
}

/**
 * Every listing is claimed. It gets at most one call of ours, and none that was signed on a ledger which already held a
 * stranger's. `keys` are those that the store still has, once the list is empty.
 */
export function checkItems(evidence: Evidence, list: string, keys: readonly string[]) {
  const { operator, signedAt } = evidence.terms;
  const findings: Finding[] = keys.map((key) => ({ kind: "item key left", detail: key }));
  const listings = listingsOf(evidence, list);
  const isOurs = ({ by }: ChainEvent) => by === operator;
  const told = (claim: ChainEvent) =>
    `${claim.ledger}${isOurs(claim) ? ` (signed at ${signedAt.get(claim.hash)})` : ""}`;
  for (const { item, added, claims } of listings) {
    const detail = `${item}, added in ${added} and claimed in [${claims.map(told).join()}]`;
    const report = (kind: string) => findings.push({ kind, detail });
    const ours = claims.filter(isOurs);
    const theirs = claims.find((claim) => !isOurs(claim));
    if (added === undefined) report("call for no item");
    if (claims.length === 0) report("item not called");
    if (ours.length > 1) report("item called twice");
    if (theirs && ours.some(({ hash }) => theirs.ledger <= (signedAt.get(hash) ?? Infinity)))
      report("stranger's claim repeated");
  }
  const firsts = listings.flatMap(({ claims }) => claims.slice(0, 1));
  return {
    findings,
    listings: listings.length,
    relisted: listings.length - new Set(listings.map(({ item }) => item)).size,
    claimedByUs: firsts.filter(isOurs).length,
    claimedByStrangers: firsts.filter((claim) => !isOurs(claim)).length,
  };
}
