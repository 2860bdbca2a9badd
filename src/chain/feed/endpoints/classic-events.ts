import { getOrAdd } from "../../../base/get-or-add.js";
import type { LedgerSpan } from "../../ledger/history.js";
import { BEFORE_ALL_TRANSACTIONS, placeOf } from "../../ledger/ids.js";
import { firstEventOf } from "../../rpc/pages/event-pages.js";
import type { Pool } from "../../rpc/pool/pool.js";
import type { PoolMember } from "../../rpc/pool/pool-member.js";
import { RpcError } from "../../rpc/rpc-error.js";

/** How long a node that lacked the events is passed over without being asked. It may be restarted with them. */
const PASS_OVER_MS = 60_000;

/** Gives the first ledger of a span that has a transaction. */
type FeeProbe = (span: LedgerSpan) => Promise<{ sequence: number; hasFees: boolean } | undefined>;

/**
 * Keeps getEvents from serving this span on a node that did not record its classic operations' events: one without
 * EMIT_CLASSIC_EVENTS, or any node for ledgers from before protocol 23. Such ledgers have no fee events either, and
 * every transaction has one of those. Each span is tested, since a finding says nothing of the next ledger.
 */
export function requireClassicEvents(pool: Pool, span: LedgerSpan, signal?: AbortSignal) {
  const probes = new Map<PoolMember, FeeProbe>();
  return async (member: PoolMember): Promise<void> => {
    const last = member.classicEvents;
    const lackedThemLately = last?.emitted === false && pool.clock.now() - last.at <= PASS_OVER_MS;
    if (!lackedThemLately) {
      const probe = getOrAdd(probes, member, () => feeProbe(pool, member, signal));
      const emitted = await hasFeesAtBothEnds(probe, span);
      if (emitted !== undefined) member.classicEvents = { emitted, at: pool.clock.now() };
      if (emitted !== false) return;
    }
    const message = `The endpoint "${member.name}" has no events for classic operations, so asset events cost it whole ledgers or every transaction`;
    throw new RpcError("rpc_no_classic_events", message, {
      hint: "A node that runs with EMIT_CLASSIC_EVENTS serves them for far less.",
    });
  };
}

/** Tests the first and the last ledger that have transactions. Undefined if none has. */
async function hasFeesAtBothEnds(firstBusyLedger: FeeProbe, span: LedgerSpan): Promise<boolean | undefined> {
  let busy = await firstBusyLedger(span);
  if (!busy) return undefined;
  // The last ledger is nearly always busy. If it is not, a bisection finds the last one that is.
  let { to } = span;
  let from = to;
  while (busy.hasFees && busy.sequence < to) {
    const later = await firstBusyLedger({ from, to });
    if (later) busy = later;
    else to = from - 1;
    from = Math.ceil((busy.sequence + 1 + to) / 2);
  }
  return busy.hasFees;
}

/** Asks one node. Each answer is kept, or a tight rate limit could let the first question through for ever. */
function feeProbe(pool: Pool, member: PoolMember, signal?: AbortSignal): FeeProbe {
  const answers = new Map<string, Promise<number | undefined>>();
  function once(question: string, ask: () => Promise<number | undefined>): Promise<number | undefined> {
    const forget = (error: unknown) => {
      answers.delete(question);
      throw error;
    };
    return getOrAdd(answers, question, () => ask().catch(forget));
  }

  /** Fees are charged before anything is applied, so they are a ledger's first events. No contract's event has their place. */
  async function ledgerOfLeadingFee(span: LedgerSpan): Promise<number | undefined> {
    const request = { method: "getEvents", params: firstEventOf(span), firstLedger: span.from } as const;
    const { events } = await pool.callMember(member, request, { signal, minLedger: span.to });
    return events.find(({ id }) => placeOf(id).transaction === BEFORE_ALL_TRANSACTIONS)?.ledger;
  }

  async function ledgerOfNextTransaction({ from, to }: LedgerSpan): Promise<number | undefined> {
    const params = { startLedger: from, pagination: { limit: 1 } };
    const request = { method: "getTransactions", params, firstLedger: from } as const;
    const { transactions } = await pool.callMember(member, request, { signal, minLedger: to });
    return transactions[0]?.ledger;
  }

  return async (span) => {
    const charged = await once(`fee ${span.from} ${span.to}`, () => ledgerOfLeadingFee(span));
    if (charged === span.from) return { sequence: charged, hasFees: true };
    const sequence = await once(`transaction ${span.from}`, () => ledgerOfNextTransaction(span));
    return sequence === undefined || sequence > span.to ? undefined : { sequence, hasFees: sequence === charged };
  };
}
