import type { LedgerHistory, LedgerSpan } from "../ledger/history.js";
import { rpcSlice } from "../ledger/rpc-slice.js";
import type { LedgerSlice, LedgerStamp, LedgerView } from "../ledger/views.js";
import type { LedgerBounds, SorobanRpcClient } from "./client.js";
import { Datastore } from "./datastore.js";
import { olderLedgers } from "./older-ledgers.js";
import { closeTimeOf, firstEventOf } from "./pages/event-pages.js";
import { transactionPages } from "./pages/transaction-pages.js";
import { assertSameNetwork } from "./pool/same-network.js";
import { hasCode, isTimeout, RpcError } from "./rpc-error.js";
import { WholeLedgers } from "./whole-ledgers.js";

const CACHED_STAMPS = 10_000;

/**
 * The ledgers that an RPC pool still has, and behind them those of an optional archive and of archive nodes. A ledger
 * that no node has reached yet throws the retryable `rpc_behind`, not `ledger_missing`.
 *
 * @example
 * const history = new RpcHistory(new SorobanRpcClient({ url }));
 * for await (const ledger of history.ledgers({ from: 1000, to: 1010 })) console.log(ledger.hash);
 */
export class RpcHistory implements LedgerHistory {
  private readonly archive: LedgerHistory | undefined;
  private archiveStart: LedgerStamp | undefined;
  private readonly closeTimes = new Map<number, number>();
  private readonly whole: WholeLedgers;

  constructor(
    private readonly client: SorobanRpcClient,
    options: { archive?: LedgerHistory } = {},
  ) {
    this.archive = options.archive;
    this.whole = new WholeLedgers(client);
  }

  networkPassphrase(signal?: AbortSignal): Promise<string> {
    return this.client.networkPassphrase(signal);
  }

  async bounds(signal?: AbortSignal, backTo = 0): Promise<LedgerBounds> {
    const { oldest, latest } = await this.client.bounds(signal);
    this.remember(oldest);
    this.remember(latest);
    // Recent times must stay searchable while the archive is away.
    if (oldest.closeTime < backTo) return { oldest, latest };
    const archived = await this.oldestArchived(signal);
    const known = archived && archived.sequence < oldest.sequence ? archived : oldest;
    if (known.closeTime < backTo) return { oldest: known, latest };
    return { oldest: (await Datastore.of(this.client).oldestBelow(known.sequence, signal)) ?? known, latest };
  }

  async stamp(sequence: number, signal?: AbortSignal): Promise<LedgerStamp> {
    const closeTime = this.closeTimes.get(sequence);
    if (closeTime !== undefined) return { sequence, closeTime };
    try {
      return this.remember({ sequence, closeTime: await this.fetchCloseTime(sequence, signal) });
    } catch (error) {
      if (!hasCode(error, "ledger_missing")) throw error;
      return this.remember(await this.olderStamp(sequence, error, signal));
    }
  }

  ledgers(span: LedgerSpan, signal?: AbortSignal): AsyncIterable<LedgerView> {
    return this.withOlder(span, (part) => this.whole.read(part, { signal }), signal);
  }

  transactions(span: LedgerSpan, signal?: AbortSignal): AsyncIterable<LedgerSlice> {
    return this.withOlder(span, (part) => this.fetchTransactions(part, signal), signal);
  }

  /** Reads from the nodes, and from elsewhere whatever they have dropped, which can happen again on the way. */
  private async *withOlder<T extends LedgerStamp>(
    { from, to }: LedgerSpan,
    fromNodes: (span: LedgerSpan) => AsyncIterable<T>,
    signal?: AbortSignal,
  ): AsyncGenerator<T | LedgerView> {
    const { client, archive } = this;
    let next = from;
    while (next <= to) {
      try {
        for await (const ledger of fromNodes({ from: next, to })) {
          next = this.remember(ledger).sequence + 1;
          yield ledger;
        }
        return;
      } catch (error) {
        if (!hasCode(error, "ledger_missing")) throw error;
        const { oldest } = await client.bounds(signal);
        const last = Math.min(to, Math.max(next, oldest.sequence - 1));
        yield* olderLedgers({ client, archive }, { from: next, to: last }, { signal });
        next = last + 1;
      }
    }
  }

  private async *fetchTransactions(span: LedgerSpan, signal?: AbortSignal): AsyncGenerator<LedgerSlice> {
    let next = span.from;
    try {
      for await (const page of transactionPages(this.client, span, { signal })) {
        for (const { items, ...stamp } of page.ledgers) yield rpcSlice(stamp, { transactions: items });
        next = page.through + 1;
      }
    } catch (error) {
      if (!isTimeout(error)) throw error;
      // The smallest page has timed out. A whole ledger is less work for a node, which need not take it apart.
      yield* this.whole.read({ from: next, to: span.to }, { signal });
    }
  }

  /** Any one event tells its ledger's close time, and a ledger without events is a small one. */
  private async fetchCloseTime(sequence: number, signal?: AbortSignal): Promise<number> {
    if (!this.whole.areSmall) {
      const answer = await this.client
        .getEvents(firstEventOf({ from: sequence, to: sequence }), {
          signal,
          minLedger: sequence,
          hasCheaperForm: true,
        })
        .catch((error: unknown) => {
          if (!isTimeout(error)) throw error;
        });
      const event = answer?.events[0];
      if (event?.ledger === sequence) return closeTimeOf(event);
    }
    // A node without classic events has no event in most ledgers, and may give no header either.
    const { members } = this.client.pool;
    if (!members.some((member) => member.declinesLedgers)) {
      try {
        return (await this.whole.header(sequence, signal)).closeTime;
      } catch (error) {
        if (!(error instanceof RpcError) || !members.some((member) => member.declinesLedgers)) throw error;
      }
    }
    const params = { startLedger: sequence, pagination: { limit: 1 } };
    const [first] = (await this.client.getTransactions(params, { signal, minLedger: sequence })).transactions;
    return first?.ledger === sequence ? first.createdAt : (await this.whole.header(sequence, signal)).closeTime;
  }

  private async olderStamp(sequence: number, dropped: unknown, signal?: AbortSignal): Promise<LedgerStamp> {
    let missing = dropped;
    if (this.archive) {
      await assertSameNetwork(this.client, this.archive, signal);
      try {
        return await this.archive.stamp(sequence, signal);
      } catch (error) {
        if (!hasCode(error, "ledger_missing")) throw error;
        missing = error;
      }
    }
    const header = await Datastore.of(this.client).find(sequence, signal);
    if (header) return header;
    throw missing;
  }

  private async oldestArchived(signal?: AbortSignal): Promise<LedgerStamp | undefined> {
    if (this.archive && !this.archiveStart) {
      const { oldest } = await this.archive.bounds(signal);
      await assertSameNetwork(this.client, this.archive, signal);
      this.archiveStart = oldest;
    }
    return this.archiveStart;
  }

  private remember({ sequence, closeTime }: LedgerStamp): LedgerStamp {
    this.closeTimes.set(sequence, closeTime);
    for (const oldest of this.closeTimes.keys()) {
      if (this.closeTimes.size <= CACHED_STAMPS) break;
      this.closeTimes.delete(oldest);
    }
    return { sequence, closeTime };
  }
}
