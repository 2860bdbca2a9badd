import type { xdr } from "@stellar/stellar-sdk";

const WASM_HEADER = Buffer.from("\0asm\x01\0\0\0", "latin1");

function leb128(value: number): number[] {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...leb128(value >>> 7)];
}

function customSection(name: string, content: Uint8Array): Buffer {
  const body = Buffer.concat([Uint8Array.from(leb128(name.length)), Buffer.from(name), content]);
  return Buffer.concat([Uint8Array.of(0, ...leb128(body.length)), body]);
}

/** A valid Wasm module with a spec and no code. `serial` gives scripts that share a spec different hashes. */
export function specModule(entries: xdr.ScSpecEntry[], serial: number): Buffer {
  const spec = Buffer.concat(entries.map((entry) => entry.toXdr()));
  return Buffer.concat([
    WASM_HEADER,
    customSection("contractspecv0", spec),
    customSection("script", Buffer.from(`${serial}`)),
  ]);
}
