import type { LedgerHistory, LedgerSpan } from "../../chain/ledger/history.js";
import { firstLedgerAtOrAfter } from "../../chain/ledger/search.js";
import type { LedgerSlice, LedgerStamp } from "../../chain/ledger/views.js";

/** How far behind the tip a ledger's transactions are kept for the next worker that wants them. */
const SHARED_LEDGERS = 16;

type Bounds = Awaited<ReturnType<LedgerHistory["bounds"]>>;

/** Runs `load` once for a key, unless it fails. */
export function once<Key, Value>(cache: Map<Key, Promise<Value>>, key: Key, load: () => Promise<Value>) {
  let value = cache.get(key);
  if (!value) {
    value = load();
    cache.set(key, value);
    value.catch(() => cache.delete(key));
  }
  return value;
}

/** A history as of one tip, in which workers that want the same thing cause one read between them. */
export class SharedHistory implements LedgerHistory {
  private previous: LedgerStamp | undefined;
  private readonly limits = new Map<number, Promise<Bounds>>();
  private readonly stamps = new Map<number, Promise<LedgerStamp>>();
  private readonly searches = new Map<number, Promise<LedgerStamp | undefined>>();
  private readonly slices = new Map<number, Promise<LedgerSlice | undefined>>();

  constructor(
    private readonly inner: LedgerHistory,
    private tip: LedgerStamp,
  ) {}

  moveTo(tip: LedgerStamp): void {
    if (tip.sequence === this.tip.sequence) return;
    this.previous = this.tip;
    this.tip = tip;
    for (const cache of [this.limits, this.stamps, this.searches]) cache.clear();
    for (const sequence of this.slices.keys()) if (!this.isRecent(sequence)) this.slices.delete(sequence);
  }

  networkPassphrase(signal?: AbortSignal): Promise<string> {
    return this.inner.networkPassphrase(signal);
  }

  bounds(signal?: AbortSignal): Promise<Bounds> {
    const latest = this.tip;
    return once(this.limits, latest.sequence, async () => ({ ...(await this.inner.bounds(signal)), latest }));
  }

  async stamp(sequence: number, signal?: AbortSignal): Promise<LedgerStamp> {
    const known = [this.tip, this.previous].find((stamp) => stamp?.sequence === sequence);
    return known ?? once(this.stamps, sequence, () => this.inner.stamp(sequence, signal));
  }

  /** The first ledger that closed at or after a time. At the tip, the last two tips usually settle it. */
  locate(unixMs: number, after: LedgerStamp, signal?: AbortSignal): Promise<LedgerStamp | undefined> {
    const { previous } = this;
    const hint = previous && previous.closeTime * 1000 < unixMs ? previous : after;
    return once(this.searches, unixMs, () => firstLedgerAtOrAfter(this, unixMs, { after: hint, signal }));
  }

  ledgers(span: LedgerSpan, signal?: AbortSignal) {
    return this.inner.ledgers(span, signal);
  }

  async *transactions({ from, to }: LedgerSpan, signal?: AbortSignal): AsyncGenerator<LedgerSlice> {
    const firstShared = Math.max(from, this.tip.sequence - SHARED_LEDGERS + 1);
    if (from < firstShared) yield* this.inner.transactions({ from, to: Math.min(to, firstShared - 1) }, signal);
    for (let sequence = firstShared; sequence <= to; sequence++) {
      const slice = await once(this.slices, sequence, async () => {
        for await (const only of this.inner.transactions({ from: sequence, to: sequence }, signal)) return only;
        return undefined;
      });
      if (slice) yield slice;
    }
  }

  private isRecent(sequence: number): boolean {
    return sequence > this.tip.sequence - SHARED_LEDGERS;
  }
}
