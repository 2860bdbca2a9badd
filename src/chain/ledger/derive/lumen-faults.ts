import type { AppliedOperation } from "./applied-operation.js";
import { type AssetEvent, lumens } from "./asset-event.js";
import { accountBalances, poolReserves } from "./entry-changes.js";

/** Protocol 8 mended the faults. The header of the ledger that upgraded to it says 8, yet that ledger ran under 7. */
export const LAST_FAULTY_PROTOCOL = 8;
const INFLATION = 9;
/** The last operation type that those protocols had. */
const MANAGE_DATA = 10;

/**
 * For a transaction whose protocol is not known. An operation of an early type that touches no pool keeps all lumens
 * in accounts, so under a later protocol it shows no fault.
 */
export function mayBeEarly({ operation, changes }: AppliedOperation, metaVersion: number): boolean {
  return metaVersion <= 2 && operation.type <= MANAGE_DATA && changes.of(poolReserves).size === 0;
}

/**
 * Early protocols had faults by which an operation made or destroyed lumens. CAP-67 books the difference to the
 * operation's source, so that events still add up to balances. An account with 100 XLM that was merged twice in one
 * transaction paid its destination both times, and the second merge reads:
 *
 *     mint      the account             100 XLM
 *     transfer  the account to another  100 XLM
 */
export function withLumenFaults(events: AssetEvent[], { operation, changes }: AppliedOperation): AssetEvent[] {
  if (operation.type === INFLATION) return events;
  let made = 0n;
  for (const { before, after, created } of changes.of(accountBalances).values()) {
    // Without an account's earlier balance, all that it holds would pass for new.
    if (before === undefined && !created) return events;
    made += (after ?? 0n) - (before ?? 0n);
  }
  const parties = [operation.source];
  if (made > 0n) return [{ name: "mint", parties, ...lumens(made) }, ...events];
  return made < 0n ? [...events, { name: "burn", parties, ...lumens(-made) }] : events;
}
