import { xdr } from "@stellar/stellar-sdk";
import { getOrAdd } from "../../base/get-or-add.js";
import type { LedgerInfo, StateView, StoredEntry } from "../host.js";
import { hasTtl, isLive, isTemporary, keyId, Overlay, type WritableState } from "../ledger/state.js";
import { HostError } from "./host-error.js";

interface Access {
  key: xdr.LedgerKey;
  written: boolean;
  restored: boolean;
}

const sizes = new WeakMap<xdr.LedgerEntry, number>();

export function sizeOf(stored: StoredEntry | undefined): number {
  return stored ? getOrAdd(sizes, stored.entry, (entry) => entry.toXdr().length) : 0;
}

/** One operation's view of the ledger. It records the footprint, or, given one, keeps the operation inside it. */
export class Storage implements WritableState {
  readonly accesses = new Map<string, Access>();
  /** Archived entries come back here, beneath the changes that a failed call undoes. */
  private readonly base: Overlay;
  private top: Overlay;

  constructor(
    readonly before: StateView,
    readonly ledger: LedgerInfo,
    private readonly declared?: xdr.LedgerFootprint,
  ) {
    this.base = new Overlay(before, ledger.sequence);
    this.top = this.base.fork();
    for (const key of declared?.readOnly ?? []) this.admit(key, false);
    for (const key of declared?.readWrite ?? []) this.admit(key, true);
  }

  get(key: xdr.LedgerKey): StoredEntry | undefined {
    this.access(key, false);
    const stored = this.top.get(key);
    return stored && isLive(stored, this.ledger.sequence) ? stored : undefined;
  }

  put(key: xdr.LedgerKey, data: xdr.LedgerEntryData, liveUntil?: number): void {
    this.access(key, true);
    this.top.put(key, data, liveUntil ?? this.get(key)?.liveUntil ?? this.firstLifetime(key));
  }

  remove(key: xdr.LedgerKey): void {
    this.access(key, true);
    this.top.remove(key);
  }

  /** Needs only read access, as on the network. */
  extend(key: xdr.LedgerKey, threshold: number, ledgers: number): void {
    const { sequence, maxEntryTtl } = this.ledger;
    const stored = this.get(key);
    const liveUntil = sequence + Math.min(ledgers, maxEntryTtl - 1);
    if (stored?.liveUntil === undefined || stored.liveUntil - sequence > threshold || stored.liveUntil >= liveUntil)
      return;
    this.top.write([{ key, after: { ...stored, liveUntil } }]);
  }

  /** Keeps the changes that `work` makes only if it returns. */
  atomically<T>(work: () => T): T {
    const outer = this.top;
    this.top = outer.fork();
    try {
      const result = work();
      outer.write(this.top.changes);
      return result;
    } finally {
      this.top = outer;
    }
  }

  get changes() {
    const all = new Overlay(this.before, this.ledger.sequence);
    all.write([...this.base.changes, ...this.top.changes]);
    return all.changes;
  }

  private access(key: xdr.LedgerKey, write: boolean): void {
    const known = this.accesses.get(keyId(key));
    if (known && (known.written || !write)) return;
    if (this.declared)
      throw new HostError("Storage", "ExceededLimit", "trying to access an entry outside of the footprint");
    if (known) known.written = true;
    else this.admit(key, write);
  }

  private admit(key: xdr.LedgerKey, write: boolean): void {
    const stored = this.before.get(key);
    const restored = isArchived(key, stored, this.ledger.sequence);
    if (stored && restored) this.base.write([{ key, after: { ...stored, liveUntil: this.firstLifetime(key) } }]);
    this.accesses.set(keyId(key), { key, written: write || restored, restored });
  }

  private firstLifetime(key: xdr.LedgerKey): number | undefined {
    const { sequence, minTemporaryTtl, minPersistentTtl } = this.ledger;
    return hasTtl(key) ? sequence + (isTemporary(key) ? minTemporaryTtl : minPersistentTtl) - 1 : undefined;
  }
}

export const isArchived = (key: xdr.LedgerKey, stored: StoredEntry | undefined, sequence: number): boolean =>
  stored !== undefined && !isLive(stored, sequence) && !isTemporary(key);

export function footprintOf(storage: Storage): xdr.LedgerFootprint {
  const keys = (written: boolean) =>
    [...storage.accesses.values()].filter((a) => a.written === written).map((a) => a.key);
  return new xdr.LedgerFootprint({ readOnly: keys(false), readWrite: keys(true) });
}
