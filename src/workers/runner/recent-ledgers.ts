import type { LedgerHistory, LedgerSpan } from "../../chain/ledger/history.js";
import { firstLedgerAtOrAfter } from "../../chain/ledger/search.js";
import type { LedgerSlice, LedgerStamp } from "../../chain/ledger/views.js";

const LEDGERS_A_READ = 16;
const KEPT_LEDGERS = 48;
const KEPT_TIPS = 64;

interface Read extends LedgerSpan {
  readonly slices: Promise<Map<number, LedgerSlice>>;
}

function trim(cache: Map<number, unknown>, size: number): void {
  for (const key of cache.keys()) if (cache.size > size) cache.delete(key);
}

/** A history through which workers that need the same ledger, or the same due time, share one request. */
export class RecentLedgers implements LedgerHistory {
  private readonly tips = new Map<number, LedgerStamp>();
  private readonly reads = new Map<number, Read>();
  private readonly searches = new Map<number, Promise<LedgerStamp | undefined>>();

  constructor(private readonly history: LedgerHistory) {}

  /** Notes a new tip, and lets go of what was read for the last one. */
  see(tip: LedgerStamp): void {
    if (this.tips.has(tip.sequence)) return;
    this.tips.set(tip.sequence, tip);
    trim(this.tips, KEPT_TIPS);
    trim(this.reads, 2);
    this.searches.clear();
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

  async stamp(sequence: number, signal?: AbortSignal): Promise<LedgerStamp> {
    return this.tips.get(sequence) ?? this.history.stamp(sequence, signal);
  }

  /** The first ledger that closed at or after a time. For a runner that is keeping up, that takes no request. */
  async locate(unixMs: number, after: LedgerStamp, signal?: AbortSignal): Promise<LedgerStamp | undefined> {
    for (const tip of this.tips.values()) {
      // Two ledgers may close in one second, so it takes the one before to show that a tip is the first.
      const before = after.sequence === tip.sequence - 1 ? after : this.tips.get(tip.sequence - 1);
      if (before && before.closeTime * 1000 < unixMs && unixMs <= tip.closeTime * 1000) return tip;
    }
    const search = this.searches.get(unixMs) ?? firstLedgerAtOrAfter(this, unixMs, { after, signal });
    this.searches.set(unixMs, search);
    return search;
  }

  async *transactions(span: LedgerSpan, signal?: AbortSignal): AsyncGenerator<LedgerSlice> {
    for (let sequence = span.from; sequence <= span.to; ) {
      const known = this.reads.get(sequence);
      // A ledger that is asked for alone must not take the blame for a fault in its neighbour.
      const usable = known && (span.from < span.to || known.from === known.to);
      const read = usable ? known : this.read(sequence, Math.min(span.to, sequence + LEDGERS_A_READ - 1), signal);
      const slices = await read.slices;
      for (; sequence <= Math.min(read.to, span.to); sequence++) {
        const slice = slices.get(sequence);
        if (slice) yield slice;
      }
    }
  }

  private read(from: number, to: number, signal?: AbortSignal): Read {
    const collect = async () => {
      const slices = new Map<number, LedgerSlice>();
      for await (const slice of this.history.transactions({ from, to }, signal)) slices.set(slice.sequence, slice);
      return slices;
    };
    const read = { from, to, slices: collect() };
    for (let sequence = from; sequence <= to; sequence++) this.reads.set(sequence, read);
    trim(this.reads, KEPT_LEDGERS);
    read.slices.catch(() => {
      for (const [sequence, cached] of this.reads) if (cached === read) this.reads.delete(sequence);
    });
    return read;
  }
}
