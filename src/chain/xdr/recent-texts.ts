import { viewOf } from "./walk.js";

const SLOT_BITS = 8;
const SLOTS = 1 << SLOT_BITS;
/** Enough for an asset's name, the longest text that is common. */
const MAX_SIZE = 72;
const SLOT_WORDS = MAX_SIZE / 4;

/**
 * The texts that were last made of short runs of XDR. A ledger names the same keys, assets and symbols again and again.
 * Comparing their bytes costs a fraction of making a string, and a string that is used again is hashed only once.
 */
export class RecentTexts {
  private readonly words = new Int32Array(SLOTS * SLOT_WORDS);
  private readonly sizes = new Uint8Array(SLOTS);
  private readonly texts = Array.from({ length: SLOTS }, () => "");

  /** What `make` gives must depend on those `size` bytes alone. */
  constructor(private readonly make: (bytes: Buffer, at: number, size: number) => string) {}

  /** The bytes must be there up to a whole word. */
  of(bytes: Buffer, at: number, size: number): string {
    if (size === 0 || size > MAX_SIZE) return this.make(bytes, at, size);
    const { words } = this;
    const view = viewOf(bytes);
    const count = (size + 3) >> 2;
    const sample = view.getInt32(at + (count > 1 ? 4 : 0)) ^ view.getInt32(at + (count - 1) * 4) ^ size;
    const slot = Math.imul(sample + view.getInt32(at), 0x2c1b3c6d) >>> (32 - SLOT_BITS);
    const first = slot * SLOT_WORDS;
    let index = 0;
    while (index < count && words[first + index] === view.getInt32(at + index * 4)) index++;
    if (index === count && this.sizes[slot] === size) return this.texts[slot]!;

    const text = this.make(bytes, at, size);
    for (; index < count; index++) words[first + index] = view.getInt32(at + index * 4);
    this.sizes[slot] = size;
    this.texts[slot] = text;
    return text;
  }
}
