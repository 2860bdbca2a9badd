import { ScType, scValEnd } from "../../../chain/xdr/scval.js";

export function words(...values: number[]): Buffer {
  const bytes = Buffer.alloc(values.length * 4);
  values.forEach((value, index) => bytes.writeUInt32BE(value, index * 4));
  return bytes;
}

export function writeInteger(tag: number, value: bigint, bits: number): Buffer {
  const digits = BigInt.asUintN(bits, value)
    .toString(16)
    .padStart(bits / 4, "0");
  return Buffer.concat([words(tag), Buffer.from(digits, "hex")]);
}

export function writeOpaque(tag: number, bytes: Uint8Array): Buffer {
  return Buffer.concat([words(tag, bytes.length), bytes, Buffer.alloc(-bytes.length & 3)]);
}

export function writeSymbol(name: string): Buffer {
  return writeOpaque(ScType.symbol, Buffer.from(name));
}

export function writeVec(items: readonly Buffer[]): Buffer {
  return Buffer.concat([words(ScType.vec, 1, items.length), ...items]);
}

/** The host refuses a map whose keys are not in its order. */
export function writeMap(entries: readonly (readonly [Buffer, Buffer])[]): Buffer {
  const sorted = entries.toSorted(([a], [b]) => compareScVals(a, b));
  return Buffer.concat([words(ScType.map, 1, sorted.length), ...sorted.flat()]);
}

const SIGNED = new Set<number>([ScType.i32, ScType.i64, ScType.i128, ScType.i256]);
const OPAQUE = new Set<number>([ScType.bytes, ScType.string, ScType.symbol]);

/** By type, then by value. XDR's own byte order differs for negative numbers and for anything with a length. */
function compareScVals(a: Buffer, b: Buffer): number {
  const tag = a.readInt32BE(0);
  if (tag !== b.readInt32BE(0)) return tag - b.readInt32BE(0);
  if (SIGNED.has(tag)) return a.readInt8(4) - b.readInt8(4) || Buffer.compare(a, b);
  if (OPAQUE.has(tag)) return Buffer.compare(contentOf(a), contentOf(b));
  if (tag !== ScType.vec && tag !== ScType.map) return Buffer.compare(a, b);

  let at = 12;
  while (at < a.length && at < b.length) {
    const end = scValEnd(a, at);
    const order = compareScVals(a.subarray(at, end), b.subarray(at, scValEnd(b, at)));
    if (order !== 0) return order;
    at = end;
  }
  return a.length - b.length;
}

function contentOf(scVal: Buffer): Buffer {
  return scVal.subarray(8, 8 + scVal.readUInt32BE(4));
}
