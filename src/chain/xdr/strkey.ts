// SEP-23: base32 of a version byte, the payload and a CRC-16. The SDK has this too, but takes 0.4 s to load.

const alphabet = Buffer.from("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", "latin1");
const digits = new Int8Array(128).fill(-1);
for (const [digit, code] of alphabet.entries()) digits[code] = digit;

const crcTable = Uint16Array.from({ length: 256 }, (_, byte) => {
  let crc = byte << 8;
  for (let bit = 0; bit < 8; bit++) crc = crc & 0x8000 ? (crc << 1) ^ 0x1021 : crc << 1;
  return crc;
});

function crcStep(crc: number, byte: number): number {
  return ((crc << 8) & 0xffff) ^ crcTable[(crc >> 8) ^ byte]!;
}

/** The longest StrKey is a signed payload, of 165 characters. */
const text = Buffer.alloc(168);

/** A transaction names the same few keys again and again, and comparing one costs a fraction of spelling it. */
const RECENT = 64;
const KEY_SIZE = 32;
const recentKeys = new Uint8Array(RECENT * KEY_SIZE);
const recentTexts = Array.from({ length: RECENT }, () => "");

/** The StrKey that starts with `letter` and holds `length` bytes from `at`. */
export function encodeStrKey(letter: string, bytes: Uint8Array, at: number, length: number): string {
  if (length !== KEY_SIZE) return spell(letter, bytes, at, length);
  const slot = bytes[at + KEY_SIZE / 2]! % RECENT;
  const keyAt = slot * KEY_SIZE;
  let index = 0;
  while (index < KEY_SIZE && recentKeys[keyAt + index] === bytes[at + index]) index++;
  if (index < KEY_SIZE || recentTexts[slot]![0] !== letter) {
    for (; index < KEY_SIZE; index++) recentKeys[keyAt + index] = bytes[at + index]!;
    recentTexts[slot] = spell(letter, bytes, at, length);
  }
  return recentTexts[slot]!;
}

function spell(letter: string, bytes: Uint8Array, at: number, length: number): string {
  const version = digits[letter.charCodeAt(0)]! << 3;
  let crc = crcStep(0, version);
  let pending = version;
  let bits = 8;
  let size = 0;
  for (let index = 0; index < length + 2; index++) {
    let byte: number;
    if (index < length) {
      byte = bytes[at + index]!;
      crc = crcStep(crc, byte);
    } else {
      byte = index === length ? crc & 255 : crc >> 8;
    }
    pending = ((pending << 8) | byte) & 0xffffff;
    bits += 8;
    while (bits >= 5) {
      bits -= 5;
      text[size++] = alphabet[(pending >> bits) & 31]!;
    }
  }
  if (bits > 0) text[size++] = alphabet[(pending << (5 - bits)) & 31]!;
  return text.toString("latin1", 0, size);
}

/** The payload of a StrKey, or undefined if its characters, spare bits or checksum are wrong. */
export function decodeStrKey(key: string): Buffer | undefined {
  const size = (key.length * 5) >> 3;
  if (size < 3 || key.length > text.length) return undefined;
  const bytes = Buffer.allocUnsafe(size);
  let pending = 0;
  let bits = 0;
  let filled = 0;
  for (let index = 0; index < key.length; index++) {
    const digit = digits[key.charCodeAt(index)] ?? -1;
    if (digit < 0) return undefined;
    pending = (pending << 5) | digit;
    bits += 5;
    if (bits >= 8) {
      bits -= 8;
      bytes[filled++] = pending >> bits;
      pending &= (1 << bits) - 1;
    }
  }
  let crc = 0;
  for (let index = 0; index < size - 2; index++) crc = crcStep(crc, bytes[index]!);
  const sound = pending === 0 && bits < 5 && (bytes[0]! & 7) === 0 && crc === bytes.readUInt16LE(size - 2);
  return sound ? bytes.subarray(1, size - 2) : undefined;
}
