import type { LedgerHistory, LedgerSpan } from "../ledger/history.js";
import type { LedgerSlice, LedgerStamp, LedgerView } from "../ledger/views.js";
import type { LedgerBounds, SorobanRpcClient } from "../rpc/client.js";
import { closeTimeOf, firstEventOf } from "../rpc/pages/event-pages.js";
import { hasCode, isTimeout, RpcError } from "../rpc/rpc-error.js";
import { OlderLedgers } from "./archive/older-ledgers.js";
import type { SourceBatch } from "./batch.js";
import { WholeLedgers } from "./endpoints/whole-ledgers.js";
import { LedgerCache } from "./ledger-cache.js";
import { TRANSACTIONS_ONLY } from "./needs.js";
import { type ReadSizes, SpanReader } from "./span-reader.js";

/** A span is read in one step, since each costs a page that runs past its end, and no ledger before it is asked for. */
const SIZES: ReadSizes = { transactions: Infinity, events: Infinity, wholeAfterTimeout: Infinity, wholeInABatch: 1 };

/**
 * The ledgers that an RPC pool still has, and behind them those of an optional archive and of archive nodes. A ledger
 * that no node has reached yet throws the retryable `rpc_behind`, not `ledger_missing`.
 *
 * @example
 * const history = new RpcHistory(new SorobanRpcClient({ url }));
 * for await (const ledger of history.ledgers({ from: 1000, to: 1010 })) console.log(ledger.hash);
 */
export class RpcHistory implements LedgerHistory {
  /** @internal */
  readonly cache = new LedgerCache();
  private readonly older: OlderLedgers;
  private readonly whole: WholeLedgers;

  constructor(
    private readonly client: SorobanRpcClient,
    options: { archive?: LedgerHistory } = {},
  ) {
    this.older = new OlderLedgers({ client, archive: options.archive });
    this.whole = new WholeLedgers(client);
  }

  networkPassphrase(signal?: AbortSignal): Promise<string> {
    return this.client.networkPassphrase(signal);
  }

  async bounds(signal?: AbortSignal, backTo = 0): Promise<LedgerBounds> {
    const { oldest, latest } = await this.client.bounds(signal);
    this.cache.remember(oldest);
    this.cache.remember(latest);
    return { oldest: await this.older.oldest(oldest, backTo, signal), latest };
  }

  stamp(sequence: number, signal?: AbortSignal): Promise<LedgerStamp> {
    return this.cache.stamp(sequence, async () => {
      try {
        return { sequence, closeTime: await this.fetchCloseTime(sequence, signal) };
      } catch (error) {
        if (!hasCode(error, "ledger_missing")) throw error;
        return this.older.stamp(sequence, error, signal);
      }
    });
  }

  ledgers(span: LedgerSpan, signal?: AbortSignal): AsyncIterable<LedgerView> {
    return this.read(span, (reader) => reader.wholeStep(), signal);
  }

  transactions(span: LedgerSpan, signal?: AbortSignal): AsyncIterable<LedgerSlice> {
    return this.read(span, (reader) => reader.step(() => TRANSACTIONS_ONLY), signal);
  }

  private async *read<Slice extends LedgerSlice>(
    span: LedgerSpan,
    step: (reader: SpanReader) => AsyncIterable<SourceBatch<Slice>>,
    signal?: AbortSignal,
  ): AsyncGenerator<Slice> {
    const reader = new SpanReader(span, { ...this.older.sources, whole: this.whole, sizes: SIZES, signal });
    while (reader.next <= span.to) {
      for await (const { slices } of step(reader)) {
        for (const slice of slices) {
          this.cache.remember(slice);
          yield slice;
        }
      }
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
}
