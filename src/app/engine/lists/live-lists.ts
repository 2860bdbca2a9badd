import pLimit from "p-limit";
import { getOrAdd } from "../../../base/get-or-add.js";
import { type AddressSet, ENTRY_BYTES, MAX_LISTED, tooManyListed } from "../../../decode/matching/address-set.js";
import type { Database } from "../../../store/database/database.js";
import { ListStore } from "../../../store/watch/list-store.js";
import { ListCopy } from "./list-copy.js";

/** A list that has had more changes is stored afresh, so that loading it takes no longer than its size calls for. */
const MAX_ROWS = 20_000;

/** The store's lists as this process has them, and the changes that are made to them one address at a time. */
export class LiveLists {
  private readonly copies = new Map<string, { copy: ListCopy; inTurn: ReturnType<typeof pLimit> }>();
  private readonly store: ListStore;

  constructor(database: Database) {
    this.store = new ListStore(database);
  }

  /** It is empty or out of date until `refresh` has been called for it. */
  addressesOf(id: string): AddressSet {
    return this.entryOf(id).copy.addresses;
  }

  /** Once this resolves, these lists have every change that was stored before it was called. */
  async refresh(ids: readonly string[]): Promise<void> {
    if (ids.length === 0) return;
    const heads = await this.store.heads(ids);
    for (const id of ids) {
      const { copy, inTurn } = this.entryOf(id);
      if (!copy.isAt(heads.get(id))) await inTurn(() => copy.catchUp(this.store));
    }
  }

  /** Keeps a replica that stands by ready to take over, and frees the memory of lists that have been deleted. */
  refreshAll(): Promise<void> {
    return this.refresh([...this.copies.keys()]);
  }

  async current(id: string): Promise<AddressSet> {
    await this.refresh([id]);
    return this.addressesOf(id);
  }

  /** Makes all of the changes or none. An address that is in both sets ends up on the list. */
  edit(id: string, { add, remove }: { add: AddressSet; remove: AddressSet }) {
    return this.withLatest(id, async (addresses, store) => {
      const removals = addresses.filterPacked(add.filterPacked(remove.packed, false), true);
      const additions = addresses.filterPacked(add.packed, false);
      const [added, removed] = [additions.length / ENTRY_BYTES, removals.length / ENTRY_BYTES];
      const size = addresses.size + added - removed;
      if (size > MAX_LISTED) throw tooManyListed();
      await store.append(id, { remove: removals, add: additions });
      return { added, removed, size };
    });
  }

  async compact(): Promise<void> {
    for (const id of await this.store.longerThan(MAX_ROWS)) {
      await this.withLatest(id, async ({ packed }, store) => {
        const head = await store.head(id);
        if (head && head.rows > MAX_ROWS) await store.rewrite(id, packed, head.file);
      });
    }
  }

  /** The copy learns of what `work` writes as it does of any other change, so a failed commit leaves it right. */
  private withLatest<T>(id: string, work: (addresses: AddressSet, store: ListStore) => Promise<T>): Promise<T> {
    const { copy, inTurn } = this.entryOf(id);
    return inTurn(async () => {
      // Most of the reading is done before the lock is taken.
      await copy.catchUp(this.store);
      return this.store.locked(async (store) => {
        await copy.catchUp(store);
        return work(copy.addresses, store);
      });
    });
  }

  private entryOf(id: string) {
    return getOrAdd(this.copies, id, () => ({ copy: new ListCopy(id), inTurn: pLimit(1) }));
  }
}
