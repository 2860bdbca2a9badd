import { createHash, randomInt } from "node:crypto";
import { InputError } from "../../base/errors.js";
import { type Address, baseAddress, formatAddress } from "../../chain/xdr/address.js";
import { viewOf } from "../../chain/xdr/walk.js";

export const MAX_LISTED = 1_000_000;

/** In the order of their ScAddress arms. */
export const LISTED_KINDS = ["account", "contract", "muxed"] as const;
export const Listed = { account: 0, contract: 1, muxed: 2 } as const;

/** An entry is its kind, its 32-byte key and its 8-byte id, which is zero but for an M address. Stores keep this form. */
const WORDS = 11;
export const ENTRY_BYTES = WORDS * 4;

/** A slot holds an entry's place, counted from 1, under the top bits of its hash, so that most misses read no entry. */
const PLACE_MASK = 2 ** 20 - 1;

/** All that a set is, as data that can be sent to a thread. */
export interface AddressTable {
  entries: Uint8Array;
  slots: Int32Array;
  size: number;
  /** Customers choose their addresses, and must not be able to make them collide. */
  readonly seed: number;
}

/** The entry that is being looked for. */
const wanted = new Int32Array(WORDS);

function want(view: DataView, kind: number, keyAt: number, idAt?: number): void {
  wanted[0] = kind;
  for (let word = 0; word < 8; word++) wanted[word + 1] = view.getInt32(keyAt + word * 4);
  wanted[9] = idAt === undefined ? 0 : view.getInt32(idAt);
  wanted[10] = idAt === undefined ? 0 : view.getInt32(idAt + 4);
}

function wantEntry(view: DataView, at: number): void {
  want(view, view.getInt32(at), at + 4, at + 36);
}

function wantAddress(address: Address): void {
  const { kind, payload } = address;
  if (kind !== "account" && kind !== "contract" && kind !== "muxed") {
    const text = formatAddress(address);
    const hint = kind === "muxedContract" ? `List its contract, ${baseAddress(text)}.` : undefined;
    throw new InputError("invalid_address", `A list holds G, M and C addresses, and not ${text}`, { hint });
  }
  wanted[0] = Listed[kind];
  for (let word = 1; word < WORDS; word++)
    wanted[word] = word * 4 > payload.length ? 0 : payload.readInt32BE(word * 4 - 4);
}

function hashOfWanted(seed: number): number {
  let hash = seed;
  for (let word = 0; word < WORDS; word++) {
    hash = Math.imul(hash ^ wanted[word]!, 0x2c1b3c6d);
    hash = Math.imul(hash ^ (hash >>> 15), seed | 1);
    hash ^= hash >>> 13;
  }
  return hash;
}

function emptyTable(): AddressTable {
  return { entries: new Uint8Array(8 * ENTRY_BYTES), slots: new Int32Array(16), size: 0, seed: randomInt(2 ** 31) };
}

/**
 * Up to a million accounts and contracts, in 52 MB. Asking, adding and removing cost the same at any size, and it is
 * asked with a ledger's own bytes.
 */
export class AddressSet {
  // Hidden from whatever walks a config or a request, such as the search for secret keys.
  #table: AddressTable;
  #view: DataView;

  constructor(table = emptyTable()) {
    this.#table = table;
    this.#view = entriesView(table);
  }

  get size(): number {
    return this.#table.size;
  }

  /** The entries, one after another. It is good until the next change. */
  get packed(): Buffer {
    const { entries, size } = this.#table;
    return Buffer.from(entries.buffer, entries.byteOffset, size * ENTRY_BYTES);
  }

  /** The same for the same addresses in the same order. */
  digest(): string {
    return createHash("sha256").update(this.packed).digest("hex");
  }

  /** `kind` is one of `Listed`. The key starts at `keyAt`, and an M address's id at `idAt`. */
  hasAt(bytes: Uint8Array, kind: number, keyAt: number, idAt?: number): boolean {
    want(viewOf(bytes), kind, keyAt, idAt);
    return this.hasWanted();
  }

  has(address: Address): boolean {
    wantAddress(address);
    return this.hasWanted();
  }

  /** Throws an InputError for another kind of address, or for one too many. */
  add(address: Address): void {
    wantAddress(address);
    this.addWanted();
  }

  addPacked(packed: Buffer): void {
    const view = viewOf(packed);
    for (let at = 0; at < packed.length; at += ENTRY_BYTES) {
      wantEntry(view, at);
      this.addWanted();
    }
  }

  removePacked(packed: Buffer): void {
    const view = viewOf(packed);
    for (let at = 0; at < packed.length; at += ENTRY_BYTES) {
      wantEntry(view, at);
      this.removeWanted();
    }
  }

  /** Those of the packed entries that it has, or with `false` those that it lacks. */
  filterPacked(packed: Buffer, has: boolean): Buffer {
    const view = viewOf(packed);
    return keptEntries(packed, (at) => {
      wantEntry(view, at);
      return this.hasWanted() === has;
    });
  }

  /** The packed entries of its contracts. */
  contracts(): Buffer {
    return keptEntries(this.packed, (at) => this.#view.getInt32(at) === Listed.contract);
  }

  /** Takes over another set's addresses at one stroke, for everyone who holds this one. The other is not used again. */
  become(other: AddressSet): void {
    this.#table = other.#table;
    this.#view = other.#view;
  }

  /** A copy that threads can read without each getting its own. */
  share(): AddressTable {
    const { slots } = this.#table;
    const shared = {
      entries: new Uint8Array(new SharedArrayBuffer(this.packed.length)),
      slots: new Int32Array(new SharedArrayBuffer(slots.byteLength)),
    };
    shared.entries.set(this.packed);
    shared.slots.set(slots);
    return { ...this.#table, ...shared };
  }

  private hasWanted(): boolean {
    return this.#table.slots[this.slotOfWanted(hashOfWanted(this.#table.seed))] !== 0;
  }

  /** The slot that has the wanted entry, or else the free one where it would go. */
  private slotOfWanted(hash: number): number {
    const { slots } = this.#table;
    const mask = slots.length - 1;
    for (let slot = hash & mask; ; slot = (slot + 1) & mask) {
      const held = slots[slot]!;
      if (held === 0 || (((held ^ hash) & ~PLACE_MASK) === 0 && this.isWanted(placeIn(held)))) return slot;
    }
  }

  private isWanted(place: number): boolean {
    for (let word = 0; word < WORDS; word++) {
      if (this.#view.getInt32(place * ENTRY_BYTES + word * 4) !== wanted[word]) return false;
    }
    return true;
  }

  private addWanted(): void {
    const table = this.#table;
    const hash = hashOfWanted(table.seed);
    const slot = this.slotOfWanted(hash);
    if (table.slots[slot] !== 0) return;
    if (table.size === MAX_LISTED) throw tooManyListed();
    for (let word = 0; word < WORDS; word++) this.#view.setInt32(table.size * ENTRY_BYTES + word * 4, wanted[word]!);
    table.slots[slot] = (hash & ~PLACE_MASK) | ++table.size;
    if (table.size * 2 === table.slots.length) this.grow();
  }

  private grow(): void {
    const table = this.#table;
    const { packed } = this;
    table.slots = new Int32Array(table.slots.length * 2);
    table.entries = new Uint8Array((table.slots.length / 2) * ENTRY_BYTES);
    table.entries.set(packed);
    this.#view = entriesView(table);
    for (let place = 0; place < table.size; place++) {
      const hash = this.hashAt(place);
      table.slots[this.slotOfWanted(hash)] = (hash & ~PLACE_MASK) | (place + 1);
    }
  }

  /** Also makes that entry the wanted one. */
  private hashAt(place: number): number {
    wantEntry(this.#view, place * ENTRY_BYTES);
    return hashOfWanted(this.#table.seed);
  }

  private removeWanted(): void {
    const table = this.#table;
    const { slots, entries } = table;
    const slot = this.slotOfWanted(hashOfWanted(table.seed));
    if (slots[slot] === 0) return;
    const place = placeIn(slots[slot]!);
    this.free(slot);
    // The last entry moves into the hole, so that the entries stay in one piece.
    const last = --table.size;
    if (place === last) return;
    const hash = this.hashAt(last);
    slots[this.slotOfWanted(hash)] = (hash & ~PLACE_MASK) | (place + 1);
    entries.copyWithin(place * ENTRY_BYTES, last * ENTRY_BYTES, (last + 1) * ENTRY_BYTES);
  }

  /** A search stops at a free slot, so the entries that had been pushed past this one move back. */
  private free(slot: number): void {
    const { slots } = this.#table;
    const mask = slots.length - 1;
    let hole = slot;
    for (let next = (hole + 1) & mask; slots[next] !== 0; next = (next + 1) & mask) {
      const home = this.hashAt(placeIn(slots[next]!)) & mask;
      if (((next - home) & mask) < ((next - hole) & mask)) continue;
      slots[hole] = slots[next]!;
      hole = next;
    }
    slots[hole] = 0;
  }
}

/** Copies nothing if all are kept. */
function keptEntries(packed: Buffer, isKept: (at: number) => boolean): Buffer {
  let kept: Buffer | undefined;
  let length = 0;
  let runStart = 0;
  for (let at = 0; at < packed.length; at += ENTRY_BYTES) {
    if (isKept(at)) continue;
    kept ??= Buffer.allocUnsafe(packed.length);
    if (runStart < at) length += packed.copy(kept, length, runStart, at);
    runStart = at + ENTRY_BYTES;
  }
  return kept ? kept.subarray(0, length + packed.copy(kept, length, runStart)) : packed;
}

const placeIn = (slot: number) => (slot & PLACE_MASK) - 1;

function entriesView({ entries }: AddressTable): DataView {
  return new DataView(entries.buffer, entries.byteOffset, entries.length);
}

export function tooManyListed(): InputError {
  return new InputError("list_full", `A list holds at most ${MAX_LISTED.toLocaleString("en")} addresses`);
}

/** The addresses that packed entries stand for. */
export function* unpack(packed: Buffer): Generator<Address> {
  for (let at = 0; at < packed.length; at += ENTRY_BYTES) {
    const kind = LISTED_KINDS[packed.readInt32BE(at)] ?? "account";
    yield { kind, payload: packed.subarray(at + 4, at + (kind === "muxed" ? ENTRY_BYTES : 36)) };
  }
}
