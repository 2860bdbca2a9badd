import { LRUCache } from "lru-cache";
import { CallFinder, type CallTarget, type TargetCalls, targetKey } from "../ledger/calls/call-finder.js";
import type { LedgerHistory } from "../ledger/history.js";
import type { LedgerSlice, LedgerStamp } from "../ledger/views.js";

/** All that is kept of a ledger. */
export interface Digest {
  /** Undefined for a ledger without transactions, until its header is read. */
  readonly closeTime?: number;
  /** The calls of the watched targets, by `targetKey`. */
  readonly found: ReadonlyMap<string, TargetCalls>;
  /** How many targets were watched when it was searched. They are only ever added, so the count says which. */
  readonly targets: number;
}

/** Room for a week of ledgers with 50,000 calls in them. */
const KEPT_BYTES = 48e6;
const BYTES = { ledger: 200, call: 400 };

const NOTHING: Digest["found"] = new Map();
/** A ledger without transactions has no call of any target, present or future. */
export const EMPTY: Digest = { found: NOTHING, targets: Infinity };
const NOT_SEARCHED: Digest = { found: NOTHING, targets: -1 };

function sizeOf({ found }: Digest): number {
  let size = BYTES.ledger;
  for (const { calls, unseen } of found.values()) {
    size += (1 + calls.length + unseen.length) * BYTES.call;
    for (const { args } of calls) for (const arg of args) size += arg.length;
  }
  return size;
}

/** What is known of one network's ledgers: when they closed, and the calls of watched targets. Never whole ledgers. */
export class LedgerCache {
  private readonly digests = new LRUCache<number, Digest>({ maxSize: KEPT_BYTES, sizeCalculation: sizeOf });
  private readonly finder = new CallFinder();
  /** Each target's place in the order in which they were added, from 1. */
  private readonly places = new Map<string, number>();

  /** A history that wraps another takes that one's cache, if it has one, so that nothing is kept twice. */
  static of(history: LedgerHistory): LedgerCache {
    return "cache" in history && history.cache instanceof LedgerCache ? history.cache : new LedgerCache();
  }

  closeTimeOf(sequence: number): number | undefined {
    return this.digests.peek(sequence)?.closeTime;
  }

  has(sequence: number): boolean {
    return this.digests.has(sequence);
  }

  isEmpty(sequence: number): boolean {
    return this.digests.peek(sequence)?.targets === EMPTY.targets;
  }

  remember({ sequence, closeTime }: LedgerStamp): void {
    const kept = this.digests.peek(sequence) ?? NOT_SEARCHED;
    // The close time that came with a ledger's transactions counts for more than one that was named with a tip.
    if (kept.closeTime !== undefined && kept.targets !== NOT_SEARCHED.targets) return;
    this.digests.set(sequence, { closeTime, found: kept.found, targets: kept.targets });
  }

  async stamp(sequence: number, load: () => Promise<LedgerStamp>): Promise<LedgerStamp> {
    const closeTime = this.closeTimeOf(sequence) ?? (await load()).closeTime;
    this.remember({ sequence, closeTime });
    return { sequence, closeTime };
  }

  /** Has ledgers searched for these targets too. Returns the least `targets` of a digest that covers them all. */
  watch(targets: readonly CallTarget[]): number {
    for (const target of targets) {
      if (this.places.has(targetKey(target))) continue;
      this.places.set(targetKey(target), this.places.size + 1);
      this.finder.add(target);
    }
    return Math.max(0, ...targets.map((target) => this.places.get(targetKey(target)) ?? 0));
  }

  /** A ledger's digest, if it was searched for that many targets. Default: for every one. */
  searched(sequence: number, targets = this.places.size): Digest | undefined {
    const digest = this.digests.peek(sequence);
    return digest && digest.targets >= targets ? this.digests.get(sequence) : undefined;
  }

  search(slice: LedgerSlice): Digest {
    const found = this.finder.find(slice);
    return { closeTime: slice.closeTime, found: found.size > 0 ? found : NOTHING, targets: this.places.size };
  }

  keep(sequence: number, digest: Digest): Digest {
    const closeTime = digest.closeTime ?? this.closeTimeOf(sequence);
    const kept = closeTime === digest.closeTime ? digest : { closeTime, found: digest.found, targets: digest.targets };
    this.digests.set(sequence, kept);
    return kept;
  }
}
