interface Entry<T> {
  readonly key: Uint8Array;
  readonly value: T;
  readonly next: Entry<T> | undefined;
}

/** FNV-1a, cut to a small integer. */
function hashOf(bytes: Uint8Array, at: number, size: number): number {
  let hash = 0x811c9dc5 | 0;
  for (let index = at; index < at + size; index++) hash = Math.imul(hash ^ bytes[index]!, 0x01000193);
  return hash >> 2;
}

/** A map that is asked with a range of a ledger's bytes, so that a miss makes no string and no copy. */
export class BytesMap<T> {
  private readonly chains = new Map<number, Entry<T>>();

  get isEmpty(): boolean {
    return this.chains.size === 0;
  }

  get(bytes: Uint8Array, at: number, size: number): T | undefined {
    if (this.isEmpty) return undefined;
    for (let entry = this.chains.get(hashOf(bytes, at, size)); entry; entry = entry.next) {
      const { key } = entry;
      let same = 0;
      while (same < size && key[same] === bytes[at + same]) same++;
      if (same === size && key.length === size) return entry.value;
    }
    return undefined;
  }

  /** The value under `key`, which `create` makes the first time. */
  ensure(key: Uint8Array, create: () => T): T {
    const known = this.get(key, 0, key.length);
    if (known !== undefined) return known;
    const hash = hashOf(key, 0, key.length);
    const value = create();
    this.chains.set(hash, { key, value, next: this.chains.get(hash) });
    return value;
  }
}
