import { getOrAdd } from "../../../base/get-or-add.js";
import { inPieces } from "../../../base/in-pieces.js";
import type { LedgerSpan } from "../../ledger/history.js";
import { rpcSlice } from "../../ledger/rpc-slice.js";
import type { LedgerSlice, LedgerStamp } from "../../ledger/views.js";
import type { SorobanRpcClient } from "../../rpc/client.js";
import type { RpcEvent, RpcTransaction } from "../../rpc/methods.js";
import { eventPages } from "../../rpc/pages/event-pages.js";
import type { LedgerItems, LedgerPage } from "../../rpc/pages/ledger-page.js";
import { transactionPages } from "../../rpc/pages/transaction-pages.js";
import type { ReadOptions } from "../../rpc/pool/pool.js";
import { RpcError } from "../../rpc/rpc-error.js";
import type { SourceBatch } from "../batch.js";
import type { SourceNeeds } from "../needs.js";
import { planEventFilters } from "./event-filters.js";
import { TracedTransactions } from "./read-traced.js";

const REQUESTS_AT_ONCE = 4;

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
 * Reads with getEvents and getTransactions. A batch ends at the lowest ledger that every read has covered, and only the
 * reads that are furthest behind go on, so each holds about one page.
 */
export async function* readItems(
  client: SorobanRpcClient,
  span: LedgerSpan,
  needs: SourceNeeds,
  { vet, ...options }: ReadOptions,
): AsyncGenerator<SourceBatch> {
  let through = span.from - 1;
  const { traces } = needs;
  const traced = traces && new TracedTransactions(client, traces, options);
  const events = planEventFilters([...needs.events, ...(traces ?? [])]).map(
    (filters) => new Stream(eventPages(client, span, filters, { ...options, vet }), through),
  );
  const transactions =
    needs.transactions && !traced ? [new Stream(transactionPages(client, span, options), through)] : [];
  const streams = [...transactions, ...events];
  while (through < span.to) {
    const behind = streams.filter((stream) => stream.through === through);
    for (const some of inPieces(behind, REQUESTS_AT_ONCE)) await allOf(some.map((stream) => stream.pull()));
    let from = through + 1;
    through = Math.min(span.to, ...streams.map((stream) => stream.through));
    const ledgers = merge(
      events.flatMap((stream) => stream.take(through)),
      transactions.flatMap((stream) => stream.take(through)),
    );
    let slices: LedgerSlice[] = [];
    for (const ledger of ledgers) {
      const listed = [...ledger.events.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
      const found = (await traced?.behind(listed)) ?? [];
      slices.push(rpcSlice(ledger, { events: listed, transactions: traced ? found : ledger.transactions }));
      if (found.length === 0 || ledger.sequence === through) continue;
      // What took requests of its own is not held back, where a failure would lose it.
      yield { from, through: ledger.sequence, slices };
      [from, slices] = [ledger.sequence + 1, []];
    }
    yield { from, through, slices };
  }
}

/** Unlike Promise.all, leaves no request running behind a failure. */
async function allOf(work: Promise<void>[]): Promise<void> {
  for (const result of await Promise.allSettled(work)) if (result.status === "rejected") throw result.reason;
}

function merge(events: LedgerItems<RpcEvent>[], transactions: LedgerItems<RpcTransaction>[]): MergedLedger[] {
  const ledgers = new Map<number, MergedLedger>();
  const entry = ({ sequence, closeTime }: LedgerStamp) => {
    const ledger = getOrAdd(ledgers, sequence, () => ({ sequence, closeTime, events: new Map(), transactions: [] }));
    if (ledger.closeTime === closeTime) return ledger;
    throw new RpcError("rpc_inconsistent", `Two answers give ledger ${sequence} different close times`);
  };
  for (const ledger of transactions) entry(ledger).transactions = ledger.items;
  for (const ledger of events) {
    const byId = entry(ledger).events;
    for (const event of ledger.items) byId.set(event.id, event);
  }
  return [...ledgers.values()].sort((a, b) => a.sequence - b.sequence);
}

interface MergedLedger extends LedgerStamp {
  /** By id, since two requests can return the same event. */
  readonly events: Map<string, RpcEvent>;
  transactions: RpcTransaction[];
}
