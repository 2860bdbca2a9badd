import { LedgerCache } from "../../chain/feed/ledger-cache.js";
import type { LedgerHistory, LedgerSpan } from "../../chain/ledger/history.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { once } from "../../workers/events/once.js";

type Bounds = Awaited<ReturnType<LedgerHistory["bounds"]>>;

/** A history that ends at a given ledger, and is asked only once for its start and for each close time. */
export class PinnedHistory implements LedgerHistory {
  readonly cache: LedgerCache;
  private readonly limits = new Map<number, Promise<Bounds>>();
  private readonly stamps = new Map<number, Promise<LedgerStamp>>();

  constructor(
    private readonly inner: LedgerHistory,
    private latest: LedgerStamp,
  ) {
    this.cache = LedgerCache.of(inner);
  }

  moveTo(latest: LedgerStamp): void {
    if (latest.sequence === this.latest.sequence) return;
    this.latest = latest;
    this.limits.clear();
    this.stamps.clear();
  }

  networkPassphrase(signal?: AbortSignal): Promise<string> {
    return this.inner.networkPassphrase(signal);
  }

  async bounds(signal?: AbortSignal, backTo = 0): Promise<Bounds> {
    const { latest } = this;
    const reaching = (time: number) => once(this.limits, time, () => this.inner.bounds(signal, time));
    // The whole reach may take questions to an archive, which most callers have no need of.
    const recent = await reaching(Number.POSITIVE_INFINITY);
    const { oldest } = recent.oldest.closeTime < backTo ? recent : await reaching(0);
    return { oldest, latest };
  }

  async stamp(sequence: number, signal?: AbortSignal): Promise<LedgerStamp> {
    if (sequence === this.latest.sequence) return this.latest;
    return once(this.stamps, sequence, () => this.inner.stamp(sequence, signal));
  }

  ledgers(span: LedgerSpan, signal?: AbortSignal) {
    return this.inner.ledgers(span, signal);
  }

  transactions(span: LedgerSpan, signal?: AbortSignal) {
    return this.inner.transactions(span, signal);
  }
}
