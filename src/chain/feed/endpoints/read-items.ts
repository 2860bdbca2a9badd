import { inPieces } from "../../../base/in-pieces.js";
import type { LedgerSpan } from "../../ledger/history.js";
import { rpcSlice } from "../../ledger/rpc-slice.js";
import type { LedgerSlice } from "../../ledger/views.js";
import type { SorobanRpcClient } from "../../rpc/client.js";
import type { EventFilter, RpcEvent, RpcTransaction } from "../../rpc/methods.js";
import { eventPages } from "../../rpc/pages/event-pages.js";
import type { LedgerItems, LedgerPage } from "../../rpc/pages/ledger-page.js";
import { transactionPages } from "../../rpc/pages/transaction-pages.js";
import type { ReadOptions } from "../../rpc/pool/pool.js";
import type { PoolMember } from "../../rpc/pool/pool-member.js";
import { hasCode, RpcError } from "../../rpc/rpc-error.js";
import type { SourceBatch } from "../batch.js";
import type { SourceNeeds } from "../needs.js";
import { requireClassicEvents } from "./classic-events.js";
import { planEventFilters } from "./event-filters.js";
import { readDerived } from "./read-derived.js";

const REQUESTS_AT_ONCE = 4;
/** How many ledgers have their classic events derived before getEvents is tried again. */
const DERIVED_LEDGERS = 256;

interface ReadPlan {
  readonly transactions: boolean;
  readonly eventRequests: readonly (readonly EventFilter[])[];
  readonly classicEvents: boolean;
}

export function planRead({ transactions, events, classicEvents }: SourceNeeds): ReadPlan {
  return { transactions, eventRequests: planEventFilters(events), classicEvents };
}

/** One paged read, and what it has given that the others have not reached yet. */
class Stream<T> {
  private held: LedgerItems<T>[] = [];

  constructor(
    private readonly pages: AsyncIterator<LedgerPage<T>, void>,
    public through: number,
  ) {}

  async pull(): Promise<void> {
    const { value: page } = await this.pages.next();
    if (!page) throw new Error("A paged read ended before its span did");
    this.held.push(...page.ledgers);
    this.through = page.through;
  }

  take(through: number): LedgerItems<T>[] {
    return this.held.splice(0, this.held.findLastIndex(({ sequence }) => sequence <= through) + 1);
  }
}

/**
 * Reads what the plan needs of a span, or of its first part. Where no node can serve the events of classic operations,
 * they are derived.
 */
export async function* readItems(
  client: SorobanRpcClient,
  span: LedgerSpan,
  plan: ReadPlan,
  options: ReadOptions,
): AsyncGenerator<SourceBatch> {
  if (!plan.classicEvents) return yield* readPages(client, span, plan, options);
  const requireEvents = requireClassicEvents(client.pool, span, options.signal);
  const passedOver = new Set<PoolMember>();
  const vet = (member: PoolMember) =>
    requireEvents(member).catch((error: unknown) => {
      if (hasCode(error, "rpc_no_classic_events")) passedOver.add(member);
      throw error;
    });
  let { from } = span;
  try {
    for await (const batch of readPages(client, span, plan, { ...options, vet })) {
      from = batch.through + 1;
      yield batch;
    }
  } catch (error) {
    // Whatever is wrong with the other nodes, one that was passed over may have the ledgers.
    if (passedOver.size === 0 || !(error instanceof RpcError)) throw error;
    const part = { from, to: Math.min(span.to, from + DERIVED_LEDGERS - 1) };
    yield* readDerived(client, part, [...passedOver], options);
  }
}

/**
 * Reads with getEvents and getTransactions. A batch ends at the lowest ledger that every read has covered, and only the
 * reads that are furthest behind go on, so each holds about one page.
 */
async function* readPages(
  client: SorobanRpcClient,
  span: LedgerSpan,
  plan: ReadPlan,
  { vet, ...options }: ReadOptions,
): AsyncGenerator<SourceBatch> {
  let through = span.from - 1;
  const events = plan.eventRequests.map(
    (filters) => new Stream(eventPages(client, span, filters, { ...options, vet }), through),
  );
  const transactions = plan.transactions ? [new Stream(transactionPages(client, span, options), through)] : [];
  const streams = [...transactions, ...events];
  while (through < span.to) {
    const behind = streams.filter((stream) => stream.through === through);
    for (const some of inPieces(behind, REQUESTS_AT_ONCE)) await allOf(some.map((stream) => stream.pull()));
    const from = through + 1;
    through = Math.min(span.to, ...streams.map((stream) => stream.through));
    const slices = merge(
      events.flatMap((stream) => stream.take(through)),
      transactions.flatMap((stream) => stream.take(through)),
    );
    yield { from, through, slices };
  }
}

/** Unlike Promise.all, leaves no request running behind a failure. */
async function allOf(work: Promise<void>[]): Promise<void> {
  for (const result of await Promise.allSettled(work)) if (result.status === "rejected") throw result.reason;
}

function merge(events: LedgerItems<RpcEvent>[], transactions: LedgerItems<RpcTransaction>[]): LedgerSlice[] {
  const ledgers = new Map<
    number,
    { closeTime: number; events: Map<string, RpcEvent>; transactions: RpcTransaction[] }
  >();
  const entry = ({ sequence, closeTime }: LedgerItems<unknown>) => {
    const ledger = ledgers.get(sequence) ?? { closeTime, events: new Map<string, RpcEvent>(), transactions: [] };
    if (ledger.closeTime !== closeTime) {
      throw new RpcError("rpc_inconsistent", `Two answers give ledger ${sequence} different close times`);
    }
    ledgers.set(sequence, ledger);
    return ledger;
  };
  for (const ledger of transactions) entry(ledger).transactions = ledger.items;
  for (const ledger of events) {
    // Two requests can return the same event.
    const byId = entry(ledger).events;
    for (const event of ledger.items) byId.set(event.id, event);
  }
  return [...ledgers]
    .sort(([a], [b]) => a - b)
    .map(([sequence, { closeTime, events: byId, transactions: items }]) =>
      rpcSlice(
        { sequence, closeTime },
        { events: [...byId.values()].sort((a, b) => (a.id < b.id ? -1 : 1)), transactions: items },
      ),
    );
}
