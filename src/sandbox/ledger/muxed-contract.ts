// The StrKey of a muxed contract address (SEP-23), which the SDK cannot spell: base32 of a version byte, the contract,
// the id and a CRC-16. That is 43 bytes, and 69 characters with one bit to spare.
import type { MuxedContract } from "../../base/sdk-additions.js";
import { hex } from "./bytes.js";

const ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
const VERSION = ALPHABET.indexOf("W") << 3;
const BYTES = 43;

function crc16(bytes: Uint8Array): number {
  let crc = 0;
  for (const byte of bytes) {
    crc ^= byte << 8;
    for (let bit = 0; bit < 8; bit++) crc = ((crc << 1) ^ (crc & 0x8000 ? 0x1021 : 0)) & 0xffff;
  }
  return crc;
}

export function encodeMuxedContract({ contractId, id }: MuxedContract): string {
  const bytes = Buffer.alloc(BYTES);
  bytes.set([VERSION, ...contractId]);
  bytes.writeBigUInt64BE(id, 33);
  bytes.writeUInt16LE(crc16(bytes.subarray(0, -2)), 41);
  const digits = (BigInt(`0x${hex(bytes)}`) << 1n).toString(32);
  return digits.replace(/./g, (digit) => ALPHABET.charAt(Number.parseInt(digit, 32)));
}

/** Undefined unless the text is a W address. */
export function decodeMuxedContract(text: string): MuxedContract | undefined {
  if (!/^W[A-Z2-7]{68}$/.test(text)) return undefined;
  const bits = Array.from(text).reduce((sum, letter) => (sum << 5n) | BigInt(ALPHABET.indexOf(letter)), 0n);
  const bytes = Buffer.from((bits >> 1n).toString(16), "hex");
  const address = { contractId: bytes.subarray(1, 33), id: bytes.readBigUInt64BE(33) };
  return encodeMuxedContract(address) === text ? address : undefined;
}
