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
const textView = new DataView(text.buffer, text.byteOffset, text.length);
/** What `text` spells: the version, the payload and the checksum, with zeros up to a multiple of five bytes. */
const raw = new Uint8Array(110);
/** The two characters of each ten bits. */
const pairs = Uint16Array.from({ length: 1024 }, (_, bits) => (alphabet[bits >> 5]! << 8) | alphabet[bits & 31]!);

const spellTwentyBits = (bits: number) => (pairs[bits >> 10]! << 16) | pairs[bits & 1023]!;

/** The StrKey that starts with `letter` and holds `length` bytes from `at`. */
export function encodeStrKey(letter: string, bytes: Uint8Array, at: number, length: number): string {
  const version = digits[letter.charCodeAt(0)]! << 3;
  raw[0] = version;
  let crc = crcStep(0, version);
  for (let index = 0; index < length; index++) {
    const byte = bytes[at + index]!;
    raw[index + 1] = byte;
    crc = crcStep(crc, byte);
  }
  raw[length + 1] = crc;
  raw[length + 2] = crc >> 8;
  const size = length + 3;
  for (let index = size; index % 5 !== 0; index++) raw[index] = 0;
  for (let from = 0, to = 0; from < size; from += 5, to += 8) {
    const middle = raw[from + 2]!;
    textView.setInt32(to, spellTwentyBits((raw[from]! << 12) | (raw[from + 1]! << 4) | (middle >> 4)));
    textView.setInt32(to + 4, spellTwentyBits(((middle & 15) << 16) | (raw[from + 3]! << 8) | raw[from + 4]!));
  }
  return text.toString("latin1", 0, Math.ceil((size * 8) / 5));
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
