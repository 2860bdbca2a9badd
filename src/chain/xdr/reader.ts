import { isUtf8 } from "node:buffer";
import { type AddressKind, addressAt } from "./address.js";
import { RecentTexts } from "./recent-texts.js";
import { encodeStrKey } from "./strkey.js";
import type { AddressFormat } from "./value.js";
import { endsEarly, length, present, tooDeep, unknownArm, viewOf, type XdrError } from "./walk.js";

/** Twice what the Soroban host lets a contract build. */
const MAX_VALUE_DEPTH = 200;

const muxedPayload = Buffer.alloc(40);

const SHORT_ESCAPES: Record<string, string> = { "\0": "0", "\t": "t", "\n": "n", "\r": "r", "\\": "\\" };

function escapeByte(character: string): string {
  return `\\${SHORT_ESCAPES[character] ?? `x${Buffer.from(character, "latin1").toString("hex")}`}`;
}

function textAt(bytes: Buffer, at: number, size: number): string {
  const text = bytes.toString("utf8", at, at + size);
  if (!text.includes("\ufffd") || isUtf8(bytes.subarray(at, at + size))) return text;
  return `0x${bytes.toString("hex", at, at + size)}`;
}

function assetCodeAt(bytes: Buffer, at: number, width: number): string {
  let size = width;
  while (size > 0 && bytes[at + size - 1] === 0) size--;
  return recentTexts.of(bytes, at, size);
}

/** After an asset's code come the type of its issuer's key, and the key. */
const ISSUER_SIZE = 36;

const recentTexts = new RecentTexts(textAt);
const recentAssets = new RecentTexts(
  (bytes, at, size) => `${assetCodeAt(bytes, at, size - ISSUER_SIZE)}:${addressAt("account", bytes, at + size - 32)}`,
);

/** A cursor that turns XDR into values. Each read moves `at` on, or throws XdrError. */
export class XdrReader {
  private readonly view: DataView;
  private depth = 0;

  constructor(
    readonly bytes: Buffer,
    public at = 0,
    readonly format: AddressFormat = "strkey",
  ) {
    this.view = viewOf(bytes);
  }

  /** Moves past `size` bytes and their padding, and returns where they start. */
  take(size: number): number {
    const { at } = this;
    const end = at + ((size + 3) & ~3);
    if (end > this.bytes.length) throw endsEarly();
    this.at = end;
    return at;
  }

  /** Goes back one word. */
  rewind(): this {
    this.at -= 4;
    return this;
  }

  /** Brackets the reading of a value that may hold its own type. */
  enter(): void {
    if (++this.depth > MAX_VALUE_DEPTH) throw tooDeep(MAX_VALUE_DEPTH, this.at);
  }

  leave(): void {
    this.depth--;
  }

  /** The error for the discriminant that was just read. */
  unknown(type: string): XdrError {
    return unknownArm(type, this.view, this.at - 4);
  }

  expect(discriminant: number, type: string): void {
    if (this.int32() !== discriminant) throw this.unknown(type);
  }

  oneOf(discriminants: readonly number[], type: string): number {
    const value = this.int32();
    if (!discriminants.includes(value)) throw this.unknown(type);
    return value;
  }

  bool(): boolean {
    return present(this.view, this.take(4));
  }

  int32(): number {
    return this.view.getInt32(this.take(4));
  }

  uint32(): number {
    return this.view.getUint32(this.take(4));
  }

  int64(): bigint {
    return this.view.getBigInt64(this.take(8));
  }

  uint64(): bigint {
    return this.view.getBigUint64(this.take(8));
  }

  /** An integer of `words` 64-bit parts, the highest first. */
  wide(words: number, signed: boolean): bigint {
    let value = signed ? this.int64() : this.uint64();
    for (let word = 1; word < words; word++) value = value === 0n ? this.uint64() : (value << 64n) | this.uint64();
    return value;
  }

  /** A length or a count, which is never more than the bytes that remain. */
  length(limit = 0x7fff_fff0): number {
    const value = length(this.view, this.take(4), limit);
    if (value > this.bytes.length - this.at) throw endsEarly();
    return value;
  }

  list<T>(limit: number | undefined, read: (reader: this) => T): T[] {
    const items: T[] = [];
    for (let left = this.length(limit); left > 0; left--) items.push(read(this));
    return items;
  }

  hex(size: number): string {
    const at = this.take(size);
    return `0x${this.bytes.toString("hex", at, at + size)}`;
  }

  /** XDR strings are any bytes. Those that are not UTF-8 come as `0x` hex, so that none is lost. */
  text(size: number): string {
    return recentTexts.of(this.bytes, this.take(size), size);
  }

  /** A string as XDR-JSON spells it (SEP-51): printable ASCII, and escapes for every other byte. */
  escapedText(size: number): string {
    const at = this.take(size);
    return this.bytes.toString("latin1", at, at + size).replace(/[^ -[\]-~]/g, escapeByte);
  }

  private key(kind: AddressKind): string {
    return addressAt(kind, this.bytes, this.take(32), this.format);
  }

  private muxed(kind: "muxed" | "muxedContract"): string {
    // XDR has the id first, a StrKey the key.
    const at = this.take(40);
    this.bytes.copy(muxedPayload, 0, at + 8, at + 40);
    this.bytes.copy(muxedPayload, 32, at, at + 8);
    return addressAt(kind, muxedPayload, 0, this.format);
  }

  /** An AccountID or a MuxedAccount. */
  account(): string {
    const type = this.int32();
    if (type === 0) return this.key("account");
    if (type === 256) return this.muxed("muxed");
    throw this.unknown("account type");
  }

  /** An ScAddress. */
  address(): string {
    switch (this.int32()) {
      case 0:
        this.expect(0, "PublicKey");
        return this.key("account");
      case 1:
        return this.key("contract");
      case 2:
        return this.muxed("muxed");
      case 3:
        return this.balanceId();
      case 4:
        return this.poolId();
      case 5:
        return this.muxed("muxedContract");
      default:
        throw this.unknown("ScAddress");
    }
  }

  balanceId(): string {
    this.expect(0, "ClaimableBalanceId");
    return addressAt("claimableBalance", this.bytes, this.take(32) - 1, this.format);
  }

  poolId(): string {
    return this.key("liquidityPool");
  }

  /** A G, T, X or P StrKey. */
  signerKey(): string {
    const type = this.oneOf([0, 1, 2, 3], "SignerKey");
    if (type === 0) return this.key("account");
    const at = this.take(32);
    if (type === 3) this.take(this.length(64));
    return encodeStrKey("GTXP".charAt(type), this.bytes, at, this.at - at);
  }

  private assetCodeWidth(): number {
    const type = this.int32();
    if (type !== 1 && type !== 2) throw this.unknown("asset type");
    return type === 1 ? 4 : 12;
  }

  assetCode(): string {
    const width = this.assetCodeWidth();
    return assetCodeAt(this.bytes, this.take(width), width);
  }

  /** `native` or `CODE:ISSUER`, in any address format. */
  asset(): string {
    if (this.int32() === 0) return "native";
    const at = this.take(this.rewind().assetCodeWidth());
    this.expect(0, "PublicKey");
    this.take(32);
    return recentAssets.of(this.bytes, at, this.at - at);
  }
}
