import { xdr } from "@stellar/stellar-sdk";
import { getOrAdd } from "../../base/get-or-add.js";
import type { EntryChange, StateView, StoredEntry } from "../host.js";
import { base64, sha256 } from "./bytes.js";

export interface WritableState extends StateView {
  /** Without `liveUntil`, an entry keeps the lifetime that it has. */
  put(key: xdr.LedgerKey, data: xdr.LedgerEntryData, liveUntil?: number): void;
  remove(key: xdr.LedgerKey): void;
}

const ids = new WeakMap<xdr.LedgerKey, string>();

export const keyId = (key: xdr.LedgerKey): string => getOrAdd(ids, key, base64);

export const ledgerEntry = (data: xdr.LedgerEntryData, lastModifiedLedgerSeq: number): xdr.LedgerEntry =>
  new xdr.LedgerEntry({ lastModifiedLedgerSeq, data, ext: xdr.LedgerEntryExt.v0() });

export const isLive = (stored: StoredEntry, sequence: number): boolean => (stored.liveUntil ?? sequence) >= sequence;

export const isTemporary = (key: xdr.LedgerKey): boolean =>
  key.type === "contractData" && key.contractData.durability === xdr.ContractDataDurability.temporary;

export const hasTtl = (key: xdr.LedgerKey): boolean => key.type === "contractData" || key.type === "contractCode";

/** Changes to a parent state that can be listed, kept or thrown away. */
export class Overlay implements WritableState {
  private readonly writes = new Map<string, EntryChange>();

  constructor(
    private readonly parent: StateView,
    readonly sequence: number,
  ) {}

  get(key: xdr.LedgerKey): StoredEntry | undefined {
    const write = this.writes.get(keyId(key));
    return write ? write.after : this.parent.get(key);
  }

  put(key: xdr.LedgerKey, data: xdr.LedgerEntryData, liveUntil = this.get(key)?.liveUntil): void {
    this.write([{ key, after: { entry: ledgerEntry(data, this.sequence), liveUntil } }]);
  }

  remove(key: xdr.LedgerKey): void {
    this.write([{ key }]);
  }

  write(changes: EntryChange[]): void {
    for (const change of changes) this.writes.set(keyId(change.key), change);
  }

  get changes(): EntryChange[] {
    return [...this.writes.values()];
  }

  fork(): Overlay {
    return new Overlay(this, this.sequence);
  }

  /** Keeps a fork's changes, and returns them as ledger meta lists them. */
  merge(fork: Overlay): xdr.LedgerEntryChange[] {
    const { changes } = fork;
    const listed = changes.flatMap(({ key, after }) => this.describe(key, after));
    this.write(changes);
    return listed;
  }

  private describe(key: xdr.LedgerKey, after: StoredEntry | undefined): xdr.LedgerEntryChange[] {
    let before = this.get(key);
    if (before && !isLive(before, this.sequence)) {
      if (after && !isTemporary(key)) {
        return [after.entry, this.ttlEntry(key, after)].map((entry) =>
          xdr.LedgerEntryChange.ledgerEntryRestored(entry),
        );
      }
      before = undefined;
    }
    const listed = before?.entry === after?.entry ? [] : transition(key, before?.entry, after?.entry);
    if (before?.liveUntil === after?.liveUntil) return listed;
    const ttlKey = xdr.LedgerKey.ttl(new xdr.LedgerKeyTtl({ keyHash: sha256(key.toXdr()) }));
    return [...listed, ...transition(ttlKey, before && this.ttlEntry(key, before), after && this.ttlEntry(key, after))];
  }

  private ttlEntry(key: xdr.LedgerKey, stored: StoredEntry): xdr.LedgerEntry {
    const ttl = new xdr.TtlEntry({ keyHash: sha256(key.toXdr()), liveUntilLedgerSeq: stored.liveUntil ?? 0 });
    return ledgerEntry(xdr.LedgerEntryData.ttl(ttl), this.sequence);
  }
}

function transition(key: xdr.LedgerKey, before?: xdr.LedgerEntry, after?: xdr.LedgerEntry): xdr.LedgerEntryChange[] {
  const Change = xdr.LedgerEntryChange;
  if (!before) return after ? [Change.ledgerEntryCreated(after)] : [];
  return [Change.ledgerEntryState(before), after ? Change.ledgerEntryUpdated(after) : Change.ledgerEntryRemoved(key)];
}

/** How many entry changes can be undone for a node that is behind. */
const UNDO_LIMIT = 20_000;

/** The state as of the latest ledger, and enough of the past to answer for a lagging node. */
export class LedgerState implements StateView {
  private readonly entries = new Map<string, StoredEntry>();
  private readonly undo: { sequence: number; change: EntryChange }[] = [];

  get(key: xdr.LedgerKey): StoredEntry | undefined {
    return this.entries.get(keyId(key));
  }

  /** Changes made outside any ledger have no `sequence`: they seem always to have been there. */
  commit(changes: EntryChange[], sequence?: number): void {
    for (const { key, after } of changes) {
      if (sequence !== undefined) this.undo.push({ sequence, change: { key, after: this.get(key) } });
      if (after) this.entries.set(keyId(key), after);
      else this.entries.delete(keyId(key));
    }
    if (this.undo.length > 2 * UNDO_LIMIT) this.undo.splice(0, this.undo.length - UNDO_LIMIT);
  }

  asOf(sequence: number): StateView {
    const view = new Overlay(this, sequence);
    const later = this.undo.slice(this.undo.findLastIndex((record) => record.sequence <= sequence) + 1);
    view.write(later.reverse().map((record) => record.change));
    return view;
  }
}
