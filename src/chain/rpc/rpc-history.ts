import { InputError, SiderealError } from "../../errors.js";
import type { LedgerHistory, LedgerSpan } from "../ledger/history.js";
import { readLedger } from "../ledger/read-ledger.js";
import { rpcSlice } from "../ledger/rpc-slice.js";
import type { LedgerSlice, LedgerStamp, LedgerView } from "../ledger/views.js";
import type { LedgerBounds, SorobanRpcClient } from "./client.js";
import { closeTimeOf } from "./event-pages.js";
import { withPageSize } from "./ledger-page.js";
import type { Answer } from "./methods.js";
import { hasCode, RpcError } from "./rpc-error.js";
import { transactionPages } from "./transaction-pages.js";

const CACHED_STAMPS = 10_000;
/** The size at which a page of whole ledgers is aimed, in characters of base64. */
const PAGE_SIZE = 8_000_000;
/** A ledger below this size costs no more to fetch than one of its events. */
const SMALL_LEDGER = 16_000;

/**
 * The ledgers that an RPC pool still has, and behind them those of an optional archive. A ledger that no node has
 * reached yet throws the retryable `rpc_behind`, not `ledger_missing`.
 *
 * @example
 * const history = new RpcHistory(new SorobanRpcClient({ url }));
 * for await (const ledger of history.ledgers({ from: 1000, to: 1010 })) console.log(ledger.hash);
 */
export class RpcHistory implements LedgerHistory {
  private readonly archive: LedgerHistory | undefined;
  private archiveStart: LedgerStamp | undefined;
  private readonly closeTimes = new Map<number, number>();
  /** The largest ledger of the last page. Until one has been seen, mainnet's usual size. */
  private ledgerSize = 1_500_000;

  constructor(
    private readonly client: SorobanRpcClient,
    options: { archive?: LedgerHistory } = {},
  ) {
    this.archive = options.archive;
  }

  networkPassphrase(signal?: AbortSignal): Promise<string> {
    return this.client.networkPassphrase(signal);
  }

  async bounds(signal?: AbortSignal, backTo = 0): Promise<LedgerBounds> {
    const { oldest, latest } = await this.client.bounds(signal);
    this.remember(oldest);
    this.remember(latest);
    // Recent times must stay searchable while the archive is away.
    if (!this.archive || oldest.closeTime < backTo) return { oldest, latest };
    this.archiveStart ??= (await this.archive.bounds(signal)).oldest;
    return { oldest: this.archiveStart.sequence < oldest.sequence ? this.archiveStart : oldest, latest };
  }

  async stamp(sequence: number, signal?: AbortSignal): Promise<LedgerStamp> {
    const closeTime = this.closeTimes.get(sequence);
    if (closeTime !== undefined) return { sequence, closeTime };
    try {
      return this.remember({ sequence, closeTime: await this.fetchCloseTime(sequence, signal) });
    } catch (error) {
      if (!hasCode(error, "ledger_missing") || !this.archive) throw error;
      await assertSameNetwork(this.client, this.archive, signal);
      return this.remember(await this.archive.stamp(sequence, signal));
    }
  }

  ledgers(span: LedgerSpan, signal?: AbortSignal): AsyncIterable<LedgerView> {
    return this.withArchive(span, signal, this.fetchLedgers.bind(this), (archive, part) =>
      archive.ledgers(part, signal),
    );
  }

  transactions(span: LedgerSpan, signal?: AbortSignal): AsyncIterable<LedgerSlice> {
    return this.withArchive(span, signal, this.fetchTransactions.bind(this), (archive, part) =>
      archive.transactions(part, signal),
    );
  }

  /** Reads from the nodes, and from the archive whatever they have dropped, which can happen again on the way. */
  private async *withArchive<T extends LedgerStamp>(
    { from, to }: LedgerSpan,
    signal: AbortSignal | undefined,
    fromNodes: (span: LedgerSpan, signal?: AbortSignal) => AsyncIterable<T>,
    fromArchive: (archive: LedgerHistory, span: LedgerSpan) => AsyncIterable<T>,
  ): AsyncGenerator<T> {
    let next = from;
    while (next <= to) {
      try {
        for await (const ledger of fromNodes({ from: next, to }, signal)) {
          next = this.remember(ledger).sequence + 1;
          yield ledger;
        }
        return;
      } catch (error) {
        if (!hasCode(error, "ledger_missing") || !this.archive) throw error;
        await assertSameNetwork(this.client, this.archive, signal);
        const { oldest } = await this.client.bounds(signal);
        const last = Math.min(to, Math.max(next, oldest.sequence - 1));
        yield* fromArchive(this.archive, { from: next, to: last });
        next = last + 1;
      }
    }
  }

  private async *fetchTransactions(span: LedgerSpan, signal?: AbortSignal): AsyncGenerator<LedgerSlice> {
    for await (const page of transactionPages(this.client, span, { signal })) {
      for (const { items, ...stamp } of page.ledgers) yield rpcSlice(stamp, { transactions: items });
    }
  }

  private async *fetchLedgers({ from, to }: LedgerSpan, signal?: AbortSignal): AsyncGenerator<LedgerView> {
    const passphrase = await this.networkPassphrase(signal);
    let previousHash: string | undefined;
    for (let next = from; next <= to; ) {
      const count = Math.min(to - next + 1, Math.ceil(PAGE_SIZE / this.ledgerSize));
      for (const { metadataXdr } of await this.ledgerPage(next, count, signal)) {
        const ledger = readNumbered(next, metadataXdr, passphrase);
        if (ledger.sequence !== next || (previousHash ?? ledger.previousHash) !== ledger.previousHash) {
          throw new RpcError(
            "rpc_inconsistent",
            `What getLedgers gave as ledger ${next} does not follow the one before`,
          );
        }
        previousHash = ledger.hash;
        next++;
        yield ledger;
      }
    }
  }

  private async ledgerPage(startLedger: number, count: number, signal?: AbortSignal) {
    const check = ({ ledgers }: Answer<"getLedgers">) =>
      ledgers.length > 0 && ledgers.every(({ sequence }, index) => sequence === startLedger + index)
        ? undefined
        : `the page does not hold the ledgers from ${startLedger} on, in order`;
    const { ledgers } = await withPageSize(this.client, "getLedgers", (limit) =>
      this.client.getLedgers(
        { startLedger, pagination: { limit: Math.min(limit, count) } },
        { signal, minLedger: startLedger, check },
      ),
    );
    this.ledgerSize = Math.max(1, ...ledgers.map(({ metadataXdr }) => metadataXdr.length));
    return ledgers.slice(0, count);
  }

  /** Any one event tells its ledger's close time, and a ledger without events is a small one. */
  private async fetchCloseTime(sequence: number, signal?: AbortSignal): Promise<number> {
    if (this.ledgerSize > SMALL_LEDGER) {
      const params = { startLedger: sequence, endLedger: sequence + 1, pagination: { limit: 1 } };
      const answer = await this.client.getEvents(params, { signal, minLedger: sequence }).catch((error: unknown) => {
        // Some nodes serve getLedgers, and only that, from a store that reaches further back.
        if (!hasCode(error, "ledger_missing") || this.archive) throw error;
      });
      const event = answer?.events[0];
      if (event?.ledger === sequence) return closeTimeOf(event);
    }
    const [ledger] = await this.ledgerPage(sequence, 1, signal);
    if (!ledger) throw new RpcError("rpc_inconsistent", `getLedgers left out ledger ${sequence}`);
    return ledger.ledgerCloseTime;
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

/** Bytes that break before the header cannot say which ledger they are. */
function readNumbered(sequence: number, metadataXdr: string, passphrase: string): LedgerView {
  try {
    return readLedger(Buffer.from(metadataXdr, "base64"), passphrase);
  } catch (cause) {
    if (!(cause instanceof SiderealError)) throw cause;
    throw new SiderealError(cause.code, `getLedgers, ledger ${sequence}: ${cause.message}`, {
      hint: cause.hint,
      cause,
    });
  }
}

export async function assertSameNetwork(client: SorobanRpcClient, archive: LedgerHistory, signal?: AbortSignal) {
  const served = await client.networkPassphrase(signal);
  const archived = await archive.networkPassphrase(signal);
  if (served === archived) return;
  throw new InputError("wrong_network", `The archive holds "${archived}", and the endpoints serve "${served}"`);
}
