import { InputError, SiderealError } from "../../base/errors.js";
import { type Allocate, reusedMemory } from "../../base/zstd.js";
import { lengthOfRun } from "../find-end.js";
import {
  type HistoryBounds,
  type LedgerHistory,
  type LedgerSpan,
  missingLedger,
  readFrom,
  spanWithin,
  unlessUnreadable,
} from "../ledger/history.js";
import { assertNetwork } from "../ledger/read-ledger.js";
import type { LedgerSlice, LedgerStamp, LedgerView } from "../ledger/views.js";
import { outlinedMemory } from "../xdr/outline.js";
import type { ExportSource } from "./source.js";
import { spanOf, type Unpacked, unpack } from "./unpack.js";

export interface ExportReaderOptions {
  /** Needed only where the export does not say. */
  networkPassphrase?: string;
}

interface Batch extends Unpacked {
  readonly name: string;
}

/** What a transient read uses again for each object: as it is stored, and decompressed. */
interface LentMemory {
  readonly stored: Allocate;
  readonly unpacked: Allocate;
}

/** Throws `broken_chain` unless a ledger names the hash of the one before it. */
export function assertFollows(
  previous: Pick<LedgerView, "sequence" | "hash">,
  ledger: Pick<LedgerView, "sequence" | "previousHash">,
  where: string,
): void {
  if (ledger.previousHash === previous.hash) return;
  throw new SiderealError(
    "broken_chain",
    `Ledger ${ledger.sequence} in ${where} does not follow ledger ${previous.sequence}: ` +
      `it names the previous hash ${ledger.previousHash}, not ${previous.hash}`,
    { hint: "One of the two is damaged or comes from another network." },
  );
}

/**
 * Reads ledgers from an export, and checks that none is missing, that each follows the one before, and that they
 * belong to the network.
 *
 * @example
 * const reader = new ExportReader(new FileExportSource({ directory: "./ledgers", format: "galexie" }));
 * for (const span of await reader.spans()) {
 *   for await (const ledger of reader.ledgers(span)) console.log(ledger.sequence, ledger.transactions.length);
 * }
 */
export class ExportReader implements LedgerHistory {
  private passphrase: string | undefined;
  /** The last batch of several ledgers, since a search by close time ends with many questions about one batch. */
  private recent: Batch | undefined;
  /** That of a transient read that came to its end, since a thread reads a few ledgers at a time. */
  private spare: LentMemory | undefined;

  constructor(
    readonly source: ExportSource,
    private readonly options: ExportReaderOptions = {},
  ) {}

  async networkPassphrase(signal?: AbortSignal): Promise<string> {
    if (this.passphrase !== undefined) return this.passphrase;
    const { name } = this.source;
    const given = this.options.networkPassphrase;
    const passphrase = (await this.source.networkPassphrase(signal)) ?? given;
    if (passphrase === undefined) {
      throw new InputError("network_unknown", `Nothing says which network ${name} is from`, {
        hint: "Give --network: mainnet, testnet, futurenet or a passphrase.",
      });
    }
    if (given !== undefined && given !== passphrase) {
      throw new InputError("wrong_network", `${name} is an export of "${passphrase}", not of "${given}"`);
    }
    this.passphrase = passphrase;
    return passphrase;
  }

  /**
   * The runs of ledgers to read, oldest first: one for a store, perhaps several for loose files. An end that is given
   * must lie within the export.
   */
  async spans(wanted: Partial<LedgerSpan> = {}, signal?: AbortSignal): Promise<LedgerSpan[]> {
    const { held, extent } = await this.survey(wanted, signal);
    const { from, to } = spanWithin(extent, wanted, this.source.name);
    const spans = held
      .map((span) => ({ from: Math.max(span.from, from), to: Math.min(span.to, to) }))
      .filter((span) => span.from <= span.to);
    if (spans.length === 0) throw missingLedger(from, `it is not in ${this.source.name}`);
    return spans;
  }

  async bounds(signal?: AbortSignal): Promise<HistoryBounds> {
    const { from, to } = (await this.survey({}, signal)).extent;
    const oldest = await this.readableEnd(from, to, signal);
    const latest = await this.readableEnd(to, oldest.sequence, signal);
    const allReadable = oldest.sequence === from && latest.sequence === to;
    return allReadable ? { oldest, latest } : { oldest, latest, held: { from, to } };
  }

  async stamp(sequence: number, signal?: AbortSignal): Promise<LedgerStamp> {
    for await (const { closeTime } of this.ledgers({ from: sequence, to: sequence }, signal)) {
      return { sequence, closeTime };
    }
    throw missingLedger(sequence, `it is not in ${this.source.name}`);
  }

  /** With `transient`, which is faster, a ledger must not be used once the next has been asked for. */
  async *ledgers(span: LedgerSpan, signal?: AbortSignal, { transient = false } = {}): AsyncGenerator<LedgerView> {
    const memory = transient ? this.takeMemory() : undefined;
    const passphrase = await this.networkPassphrase(signal);
    let next = span.from;
    let previous: LedgerView | undefined;
    // One ledger with a transaction proves the network, and the hash chain carries that to the rest.
    let networkProved = false;
    for await (const { name, ledgers, failure } of this.batches(span, passphrase, () => next, signal, memory)) {
      const first = next;
      for (const ledger of ledgers) {
        if (ledger.sequence !== next) continue;
        signal?.throwIfAborted();
        if (previous) assertFollows(previous, ledger, name);
        networkProved ||= readFrom(name, () => assertNetwork(ledger));
        yield ledger;
        if (next === span.to) {
          this.spare ??= memory;
          return;
        }
        previous = ledger;
        next++;
      }
      if (failure) throw failure;
      const { from, to } = spanOf(ledgers);
      if (next === first && !(previous && to === previous.sequence)) {
        throw missingLedger(next, `${name} holds ${from === to ? `ledger ${from}` : `ledgers ${from} to ${to}`}`);
      }
    }
    if (next <= span.to) throw missingLedger(next, `it is not in ${this.source.name}`);
  }

  transactions(span: LedgerSpan, signal?: AbortSignal): AsyncIterable<LedgerSlice> {
    return this.ledgers(span, signal);
  }

  private takeMemory(): LentMemory {
    const memory = this.spare ?? { stored: reusedMemory(), unpacked: outlinedMemory() };
    this.spare = undefined;
    return memory;
  }

  private async *batches(
    span: LedgerSpan,
    passphrase: string,
    next: () => number,
    signal?: AbortSignal,
    memory?: LentMemory,
  ) {
    if (this.recent?.ledgers.some(({ sequence }) => sequence === span.from)) yield this.recent;
    for await (const object of this.source.objects({ from: next(), to: span.to }, signal, memory?.stored)) {
      const batch: Batch = { name: object.name, ...(await unpack(object, passphrase, next(), memory?.unpacked)) };
      if (batch.ledgers.length > 1 && !memory) this.recent = batch;
      yield batch;
    }
  }

  /**
   * The ledger at one end or, if that cannot be decoded, the nearest readable one on the way to `otherEnd`. After a
   * protocol upgrade every newer ledger may be unreadable.
   */
  private async readableEnd(end: number, otherEnd: number, signal?: AbortSignal): Promise<LedgerStamp> {
    try {
      return await this.stamp(end, signal);
    } catch (error) {
      if (!(error instanceof SiderealError && error.code === "ledger_undecodable")) throw error;
      let nearest: LedgerStamp | undefined;
      await lengthOfRun(Math.abs(otherEnd - end), async (steps) => {
        const ledger = await this.stamp(end + Math.sign(otherEnd - end) * steps, signal).catch(unlessUnreadable);
        nearest = ledger ?? nearest;
        return !ledger;
      });
      if (nearest) return nearest;
      throw error;
    }
  }

  private async survey(wanted: Partial<LedgerSpan>, signal?: AbortSignal) {
    const held = await this.source.spans(wanted, signal);
    const [first, last] = [held[0], held.at(-1)];
    if (!first || !last) throw new SiderealError("ledger_missing", `${this.source.name} holds no ledgers`);
    return { held, extent: { from: first.from, to: last.to } };
  }
}
