import { LRUCache } from "lru-cache";
import { breathe } from "../../base/breathe.js";
import type { CallTarget } from "../ledger/calls/call-finder.js";
import { isUnreadable, type LedgerHistory, type LedgerSpan } from "../ledger/history.js";
import { firstLedgerAtOrAfter } from "../ledger/search.js";
import type { LedgerStamp } from "../ledger/views.js";
import { Crawler, type Reader } from "./crawler.js";
import { type Digest, EMPTY, LedgerCache } from "./ledger-cache.js";

export type LedgerCalls = LedgerStamp & Pick<Digest, "found">;

const KEPT_SEARCHES = 1_000;
/** Ledgers this near the tip have a stream of their own, so that reading old ones delays no call that is due now. */
const RECENT_LEDGERS = 32;
const LONGEST_STREAM = 20_000;
/** Due times this close together are found faster in pages of headers than by a search for each. */
const DENSE_SECONDS = 1_000;
const HEADERS_A_READ = 1_000;
/** A page of headers runs on over this many ledgers whose close times are known, as a search leaves a few. */
const HEADERS_READ_AGAIN = 4;

/**
 * A history through which everyone who follows calls on one network shares each download. A ledger is searched for
 * the calls of every watched target at once, and only those are kept.
 */
export class SharedHistory implements LedgerHistory {
  readonly cache: LedgerCache;
  private readonly recent = new Crawler<Digest>((span, signal) => this.digest(span, signal));
  private readonly older = new Crawler<Digest>((span, signal) => this.digest(span, signal));
  private readonly searches = new LRUCache<number, Promise<LedgerStamp | undefined>>({ max: KEPT_SEARCHES });
  private tip = 0;

  constructor(private readonly history: LedgerHistory) {
    this.cache = LedgerCache.of(history);
  }

  /** Takes a history as it is if it is shared already. */
  static of(history: LedgerHistory): SharedHistory {
    return history instanceof SharedHistory ? history : new SharedHistory(history);
  }

  see(tip: LedgerStamp): void {
    this.cache.remember(tip);
    this.tip = Math.max(this.tip, tip.sequence);
  }

  /** Ledgers that were read before a target was watched have to be read again for it. */
  watch(targets: readonly CallTarget[]): void {
    this.cache.watch(targets);
  }

  networkPassphrase(signal?: AbortSignal) {
    return this.history.networkPassphrase(signal);
  }

  bounds(signal?: AbortSignal, backTo?: number) {
    return this.history.bounds(signal, backTo);
  }

  ledgers(span: LedgerSpan, signal?: AbortSignal) {
    return this.history.ledgers(span, signal);
  }

  transactions(span: LedgerSpan, signal?: AbortSignal) {
    return this.history.transactions(span, signal);
  }

  stamp(sequence: number, signal?: AbortSignal): Promise<LedgerStamp> {
    return this.cache.stamp(sequence, () => this.history.stamp(sequence, signal));
  }

  /**
   * The first ledger that closed at or after a time, which is later than `after` closed and no later than `until` did.
   * For a reader that is keeping up, that takes no request.
   */
  async locate(unixMs: number, after: LedgerStamp, until: LedgerStamp, signal?: AbortSignal) {
    // Two ledgers may close in one second, so it takes the one before to show that a ledger is the first.
    if ((this.cache.closeTimeOf(until.sequence - 1) ?? Infinity) * 1000 < unixMs) return until;
    const search = this.searches.get(unixMs) ?? this.search(unixMs, after, until, signal);
    this.searches.set(unixMs, search);
    const found = await search.catch((error: unknown) => {
      this.searches.delete(unixMs);
      throw error;
    });
    if (!found) this.searches.delete(unixMs);
    return found;
  }

  /** The targets' calls in each ledger of the span, in order. Ledgers without transactions may be left out. */
  async *calls(span: LedgerSpan, targets: readonly CallTarget[], signal?: AbortSignal): AsyncGenerator<LedgerCalls> {
    const needed = this.cache.watch(targets);
    const reader: Reader = { next: span.from, to: span.to };
    let crawler: Crawler<Digest> | undefined;
    try {
      while (reader.next <= span.to) {
        signal?.throwIfAborted();
        let digest = this.cache.searched(reader.next, needed);
        if (digest) {
          crawler?.leave(reader);
        } else {
          const route = this.route(reader);
          if (route.crawler !== crawler) crawler?.leave(reader);
          crawler = route.crawler;
          digest = await crawler.request(reader, route.to, signal);
          // It was searched just before this reader's target was watched.
          if (digest.targets < needed) continue;
        }
        const { closeTime, found } = digest;
        const sequence = reader.next++;
        if (closeTime !== undefined) yield { sequence, closeTime, found };
        await breathe();
      }
    } finally {
      crawler?.leave(reader);
    }
  }

  private route({ next, to }: Reader): { crawler: Crawler<Digest>; to: number } {
    const lastOld = this.tip === 0 ? Infinity : this.tip - RECENT_LEDGERS;
    if (next > lastOld || this.recent.isHeadedFor(next)) return { crawler: this.recent, to };
    return { crawler: this.older, to: Math.min(to, lastOld, next + LONGEST_STREAM) };
  }

  private async *digest(span: LedgerSpan, signal: AbortSignal): AsyncGenerator<Digest> {
    for (let from = span.from; from <= span.to; ) {
      // Another stream may have brought a ledger while its request was waiting.
      const kept = this.cache.searched(from);
      let to = from;
      while (!kept && to < span.to && !this.cache.searched(to + 1)) to++;
      yield* kept ? [kept] : this.download({ from, to }, signal);
      from = to + 1;
    }
  }

  private async *download(span: LedgerSpan, signal: AbortSignal): AsyncGenerator<Digest> {
    let next = span.from;
    for await (const slice of this.history.transactions(span, signal)) {
      yield* this.give({ from: next, to: slice.sequence }, this.cache.search(slice));
      next = slice.sequence + 1;
    }
    yield* this.give({ from: next, to: span.to }, EMPTY);
  }

  /**
   * Gives a run of ledgers that are empty but for the last. Each is kept only as it is given, since a reader that finds
   * its next ledger kept leaves the stream, and the rest of the page with it. None is lost if the stream ends early.
   */
  private *give({ from, to }: LedgerSpan, last: Digest): Generator<Digest> {
    let next = from;
    const keepNext = () => {
      const digest = next === to ? last : EMPTY;
      return this.cache.keep(next++, digest);
    };
    try {
      while (next <= to) yield keepNext();
    } finally {
      while (next <= to) keepNext();
    }
  }

  private async search(unixMs: number, after: LedgerStamp, until: LedgerStamp, signal?: AbortSignal) {
    const isOnOffer = this.cache.has(after.sequence + 1);
    if (isOnOffer && unixMs / 1000 - after.closeTime <= DENSE_SECONDS)
      await this.stampEmpty(unixMs, after, until, signal);
    const bounds = async (_signal?: AbortSignal, backTo?: number) => ({
      oldest: isOnOffer ? after : (await this.bounds(signal, backTo)).oldest,
      latest: until,
    });
    return firstLedgerAtOrAfter({ bounds, stamp: this.stamp.bind(this) }, unixMs, { after, signal });
  }

  /** Reads the headers of a run of ledgers without transactions, which are small, if it may hold a time. */
  private async stampEmpty(unixMs: number, after: LedgerStamp, until: LedgerStamp, signal?: AbortSignal) {
    let from = after.sequence + 1;
    while ((this.cache.closeTimeOf(from) ?? Infinity) * 1000 < unixMs) from++;
    if (this.cache.closeTimeOf(from) !== undefined) return;
    const limit = Math.min(until.sequence, from + HEADERS_A_READ);
    let to = from;
    for (let next = from; next < limit && next - to <= HEADERS_READ_AGAIN + 1 && this.cache.isEmpty(next); next++) {
      if (this.cache.closeTimeOf(next) === undefined) to = next;
    }
    if (to <= from) return;
    try {
      for await (const ledger of this.history.ledgers({ from, to }, signal)) this.cache.remember(ledger);
    } catch (error) {
      // The search steps around a ledger that cannot be read.
      if (!isUnreadable(error)) throw error;
    }
  }
}
