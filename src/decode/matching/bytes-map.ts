import { viewOf } from "../../chain/xdr/walk.js";

interface Entry<T> {
  readonly size: number;
  readonly words: readonly number[];
  readonly value: T;
  readonly next: Entry<T> | undefined;
}

/** The word `offset` bytes into a key, without whatever pads its end. */
function wordOf(view: DataView, at: number, size: number, offset: number): number {
  const word = view.getInt32(at + offset);
  return offset + 4 <= size ? word : word >> ((offset + 4 - size) * 8);
}

/** Its top bits, which are the well-mixed ones, as a small integer. */
function hashOf(view: DataView, at: number, size: number): number {
  let hash = size;
  for (let offset = 0; offset < size; offset += 4) {
    hash = Math.imul(hash ^ (hash >>> 15) ^ wordOf(view, at, size, offset), 0x2c1b3c6d);
  }
  return hash >> 2;
}

/** A map that is asked with a range of XDR, padded to whole words, so that a miss makes no string and no copy. */
export class BytesMap<T> {
  private readonly chains = new Map<number, Entry<T>>();
  /** The bytes that keys end in. With few keys, most misses need no hash. */
  private readonly endings = new Uint8Array(256);

  get isEmpty(): boolean {
    return this.chains.size === 0;
  }

  get(bytes: Uint8Array, at: number, size: number): T | undefined {
    if (this.isEmpty) return undefined;
    const view = viewOf(bytes);
    if (size > 0 && this.endings[view.getUint8(at + size - 1)] === 0) return undefined;
    for (let entry = this.chains.get(hashOf(view, at, size)); entry; entry = entry.next) {
      let offset = 0;
      while (offset < size && entry.words[offset >> 2] === wordOf(view, at, size, offset)) offset += 4;
      if (offset >= size && entry.size === size) return entry.value;
    }
    return undefined;
  }

  /** The value under `key`, which `create` makes the first time. */
  ensure(key: Uint8Array, create: () => T): T {
    const size = key.length;
    const padded = size % 4 === 0 ? key : Buffer.concat([key], size + 3);
    const known = this.get(padded, 0, size);
    if (known !== undefined) return known;
    const view = viewOf(padded);
    const words: number[] = [];
    for (let offset = 0; offset < size; offset += 4) words.push(wordOf(view, 0, size, offset));
    const hash = hashOf(view, 0, size);
    const value = create();
    this.endings[key.at(-1) ?? 0] = 1;
    this.chains.set(hash, { size, words, value, next: this.chains.get(hash) });
    return value;
  }
}
