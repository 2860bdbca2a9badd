import { breathe } from "../../../base/breathe.js";
import { SiderealError } from "../../../base/errors.js";
import { AddressSet } from "../../../decode/matching/address-set.js";
import type { ListHead, ListStore } from "../../../store/watch/list-store.js";

/** One stored list in memory. */
export class ListCopy {
  /** Always the same object, so a decoder that holds it sees every change. */
  readonly addresses = new AddressSet();
  private first = 0;
  private last = 0;

  /** With `only`, it keeps just the additions that this leaves. */
  constructor(
    readonly id: string,
    private readonly only = (packed: Buffer) => packed,
  ) {}

  isAt(head: ListHead | undefined): boolean {
    return this.first === (head?.first ?? 0) && this.last === (head?.last ?? 0);
  }

  /** Reads the changes that it lacks. Only one call may run at a time. */
  async catchUp(store: ListStore): Promise<void> {
    for (let head = await store.head(this.id); !(await this.reach(head, store)); ) {
      const tried = head?.first;
      head = await store.head(this.id);
      if (head?.first === tried)
        throw new SiderealError("list_damaged", `The store has lost part of the list ${this.id}`);
    }
  }

  /** False if the list was rewritten meanwhile. */
  private async reach({ first, last } = { first: 0, last: 0 }, store: ListStore): Promise<boolean> {
    // A rewritten list is built aside, so that no ledger is matched against half of it.
    const copy = first === this.first ? this : new ListCopy(this.id, this.only);
    while (copy.last < last) {
      const changes = await store.changes(this.id, copy.last, last);
      if (changes.length === 0) return false;
      for (const { seq, remove, add } of changes) {
        if (remove) copy.addresses.removePacked(remove);
        if (add) copy.addresses.addPacked(this.only(add));
        copy.last = seq;
        await breathe();
      }
    }
    this.addresses.become(copy.addresses);
    this.first = first;
    this.last = last;
    return true;
  }
}
