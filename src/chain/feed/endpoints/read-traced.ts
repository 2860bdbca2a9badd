import pLimit from "p-limit";
import type { LedgerSpan } from "../../ledger/history.js";
import { operationAt, placeOf } from "../../ledger/ids.js";
import type { SorobanRpcClient } from "../../rpc/client.js";
import type { Answer, RpcEvent, RpcTransaction } from "../../rpc/methods.js";
import { transactionPages } from "../../rpc/pages/transaction-pages.js";
import type { ReadOptions } from "../../rpc/pool/pool.js";
import type { Trace } from "../needs.js";
import { topicOf } from "./event-filters.js";

/** Each is a request. With more in one ledger, all of its transactions are read, which takes two on mainnet. */
const MOST_BY_HASH = 10;
const REQUESTS_AT_ONCE = 4;

type Lookup = Answer<"getTransaction">;

/** Reads the transactions that have left a trace among a ledger's events. */
export class TracedTransactions {
  private readonly traces: { topics: readonly number[]; parties: ReadonlySet<string>; tokens?: ReadonlySet<string> }[];

  constructor(
    private readonly client: SorobanRpcClient,
    traces: readonly Trace[],
    private readonly options: ReadOptions,
  ) {
    this.traces = traces.map(({ parties, contractIds }) => ({
      topics: parties.topics,
      parties: new Set(parties.addresses.map(topicOf)),
      tokens: contractIds && new Set(contractIds),
    }));
  }

  /** In apply order. `events` are those of one ledger, in order, and may be more than the traces. */
  async behind(events: readonly RpcEvent[]): Promise<RpcTransaction[]> {
    const traced = events.filter((event) => this.isTrace(event));
    const [first] = traced;
    if (!first) return [];
    const span = { from: first.ledger, to: first.ledger };
    const hashes = new Set(traced.map(({ txHash }) => txHash));
    if (hashes.size > MOST_BY_HASH) return this.all(span);
    const lookUp = (hash: string) => this.client.getTransaction(hash, { ...this.options, minLedger: span.to });
    const limit = pLimit(REQUESTS_AT_ONCE);
    const found = await limit.map(hashes, lookUp).finally(() => limit.clearQueue());
    // A node can miss a transaction of the ledger that it has just closed, and one that has dropped the ledger has none.
    const isThere = (item: Lookup): item is Lookup & RpcTransaction =>
      item.status !== "NOT_FOUND" && item.ledger === span.to;
    return found.every(isThere) ? found : this.all(span);
  }

  private isTrace({ id, contractId, topic }: RpcEvent): boolean {
    const { transaction, operation } = placeOf(id);
    const isFee = operationAt(transaction, operation) === undefined;
    if (isFee) return false;
    return this.traces.some(
      ({ topics, parties, tokens }) =>
        (tokens?.has(contractId) ?? true) && topics.some((place) => parties.has(topic[place] ?? "")),
    );
  }

  private async all(span: LedgerSpan): Promise<RpcTransaction[]> {
    const items: RpcTransaction[] = [];
    for await (const { ledgers } of transactionPages(this.client, span, this.options)) {
      items.push(...ledgers.flatMap((ledger) => ledger.items));
    }
    return items;
  }
}
