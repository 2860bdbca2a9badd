import type { LedgerSpan } from "../../chain/ledger/history.js";
import { firstEventOf } from "../../chain/rpc/event-pages.js";
import type { Pool } from "../../chain/rpc/pool.js";
import type { PoolMember } from "../../chain/rpc/pool-member.js";
import { RpcError } from "../../chain/rpc/rpc-error.js";
import type { Clock } from "../../clock.js";

/** A node can be restarted with other settings. */
const TRUST_MS = 60_000;
/** Earlier versions of TransactionMeta have no room for these events on any node. */
const UNIFIED_META = 4;

/**
 * Keeps a node that leaves out the events of classic operations from serving this span, since it would hide deposits.
 * The same setting removes fee events, and every transaction has one of those.
 */
export function requireClassicEvents(pool: Pool, span: LedgerSpan, clock: Clock, signal?: AbortSignal) {
  // Each step is kept, or a tight rate limit could let the first through again and again, and never the second.
  const withoutFees = new Set<PoolMember>();
  const nothingToHide = new Set<PoolMember>();
  return async (member: PoolMember): Promise<void> => {
    if (nothingToHide.has(member)) return;
    if (!member.classicEvents || clock.now() - member.classicEvents.at > TRUST_MS) {
      const emitted = !withoutFees.has(member) && (await hasFeeEvent(pool, member, span, signal));
      if (!emitted) {
        withoutFees.add(member);
        if (!(await shouldHaveFeeEvent(pool, member, span, signal))) return void nothingToHide.add(member);
      }
      member.classicEvents = { emitted, at: clock.now() };
    }
    if (member.classicEvents.emitted) return;
    const message = `The endpoint "${member.name}" does not emit the events of classic operations, so it would hide payments`;
    throw new RpcError("rpc_no_classic_events", message, { hint: "Use a node that runs with EMIT_CLASSIC_EVENTS." });
  };
}

async function hasFeeEvent(pool: Pool, member: PoolMember, { from, to }: LedgerSpan, signal?: AbortSignal) {
  const request = { method: "getEvents", params: firstEventOf({ from, to }), firstLedger: from } as const;
  const { events } = await pool.callMember(member, request, { signal, minLedger: to });
  // Fees are charged before anything is applied, so they are a ledger's first events, with transaction 0 in their ids.
  return events.some(({ id }) => BigInt(id.slice(0, 19)) % 2n ** 32n === 0n);
}

async function shouldHaveFeeEvent(pool: Pool, member: PoolMember, { from, to }: LedgerSpan, signal?: AbortSignal) {
  const params = { startLedger: from, pagination: { limit: 1 } };
  const request = { method: "getTransactions", params, firstLedger: from } as const;
  const [transaction] = (await pool.callMember(member, request, { signal, minLedger: to })).transactions;
  if (!transaction || transaction.ledger > to) return false;
  const metaVersion = Buffer.from(transaction.resultMetaXdr.slice(0, 8), "base64")[3] ?? 0;
  return metaVersion >= UNIFIED_META;
}
