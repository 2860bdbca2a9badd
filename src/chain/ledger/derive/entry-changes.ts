import { getOrAdd } from "../../../base/get-or-add.js";
import {
  readClaimant,
  readLiquidityPoolConstantProductParameters,
  readSigner,
  readTrustLineAsset,
} from "../../xdr/operations.generated.js";
import { XdrReader } from "../../xdr/reader.js";
import { skipLedgerEntryChange } from "../../xdr/skip.generated.js";
import { skipList, viewOf } from "../../xdr/walk.js";
import type { Quantity } from "../movement.js";

const ChangeType = { created: 0, updated: 1, removed: 2 };

/** One type of ledger entry. Its key's fields come first in the entry too, so `key` reads either. */
interface EntryKind<Entry> {
  /** The LedgerEntryType. */
  readonly type: number;
  key(reader: XdrReader): string;
  /** Reads on from the key, as far as is needed. */
  rest(reader: XdrReader, lastModifiedLedger: number): Entry;
}

export const accountBalances: EntryKind<bigint> = {
  type: 0,
  key: (reader) => reader.account(),
  rest: (reader) => reader.int64(),
};

const MAX_BALANCE = 2n ** 63n - 1n;

/** How many more stroops an account can take. What its offers may yet buy has room set aside. */
export const accountRoom: EntryKind<bigint> = {
  ...accountBalances,
  rest(reader) {
    const balance = reader.int64();
    // The sequence number and the count of subentries, the inflation destination, and the flags.
    reader.take(12);
    if (reader.int32() === 1) reader.account();
    reader.take(4);
    // The home domain and the thresholds.
    reader.take(reader.length());
    reader.take(4);
    reader.list(undefined, readSigner);
    const buyingLiabilities = reader.int32() === 1 ? reader.int64() : 0n;
    return MAX_BALANCE - balance - buyingLiabilities;
  },
};

export function trustlineKey(account: string, asset: string): string {
  return `${account} ${asset}`;
}

export const trustlineFlags: EntryKind<number> = {
  type: 1,
  key(reader) {
    const account = reader.account();
    const asset = readTrustLineAsset(reader);
    return trustlineKey(account, typeof asset === "string" ? asset : asset.pool_share);
  },
  rest(reader) {
    // The balance and the limit.
    reader.take(16);
    return reader.uint32();
  },
};

export interface DataEntry {
  /** In hex. */
  readonly value: string;
  readonly lastModifiedLedger: number;
}

export function dataKey(account: string, name: string): string {
  return `${account} ${name}`;
}

export const dataEntries: EntryKind<DataEntry> = {
  type: 3,
  key: (reader) => dataKey(reader.account(), reader.text(reader.length(64))),
  rest: (reader, lastModifiedLedger) => ({ value: reader.hex(reader.length(64)).slice(2), lastModifiedLedger }),
};

export const claimableBalances: EntryKind<Quantity> = {
  type: 4,
  key: (reader) => reader.balanceId(),
  rest(reader) {
    reader.list(undefined, readClaimant);
    return { asset: reader.asset(), amount: reader.int64() };
  },
};

export const poolReserves: EntryKind<readonly [Quantity, Quantity]> = {
  type: 5,
  key: (reader) => reader.poolId(),
  rest(reader) {
    reader.expect(0, "LiquidityPoolType");
    const { asset_a, asset_b } = readLiquidityPoolConstantProductParameters(reader);
    return [
      { asset: asset_a, amount: reader.int64() },
      { asset: asset_b, amount: reader.int64() },
    ];
  },
};

export interface EntryChange<Entry> {
  /** Absent if the entry was created, or if an early stellar-core left its state out. */
  before?: Entry;
  /** Absent if the entry was removed. */
  after?: Entry;
  created?: boolean;
}

/** A LedgerEntryChanges that has already been walked. */
export class EntryChanges {
  constructor(
    private readonly bytes: Buffer,
    private readonly at: number | undefined,
  ) {}

  /** What became of the entries of one kind, by key, in the order of the meta. */
  of<Entry>(kind: EntryKind<Entry>): Map<string, EntryChange<Entry>> {
    const changes = new Map<string, EntryChange<Entry>>();
    if (this.at === undefined) return changes;
    skipList(viewOf(this.bytes), this.at, (view, at) => {
      this.note(kind, new XdrReader(this.bytes, at), changes);
      return skipLedgerEntryChange(view, at);
    });
    return changes;
  }

  private note<Entry>(kind: EntryKind<Entry>, reader: XdrReader, changes: Map<string, EntryChange<Entry>>): void {
    const type = reader.int32();
    // A removal has only the key. The others have an entry, which starts with the ledger of its last change.
    const ledger = type === ChangeType.removed ? 0 : reader.uint32();
    if (reader.int32() !== kind.type) return;
    const change = getOrAdd(changes, kind.key(reader), () => ({}));
    if (type === ChangeType.created) change.created = true;
    if (type === ChangeType.removed) change.after = undefined;
    else if (type === ChangeType.created || type === ChangeType.updated) change.after = kind.rest(reader, ledger);
    else if (!change.created) change.before ??= kind.rest(reader, ledger);
  }
}
