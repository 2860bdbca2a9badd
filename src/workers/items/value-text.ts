import { createHash } from "node:crypto";
import type { Value } from "../../chain/xdr/value.js";

/** The most characters that are stored of an item, or of a result. */
export const MAX_STORED_LENGTH = 16_384;

/** Addresses, symbols and integers. No text begins as an integer or a hash does, so no two keys are written alike. */
const PLAIN = { string: /^[A-Za-z]\w{0,68}$/, bigint: /^-?\d{1,69}$/ };

/** JSON that keeps an integer apart from any text: 7n is "n7", and "7" is "s7". */
export function valueText(value: Value): string {
  return JSON.stringify(value, (_name, member: unknown) => {
    if (typeof member === "bigint") return `n${member}`;
    return typeof member === "string" ? `s${member}` : member;
  });
}

export function valueFrom(text: string): Value {
  return JSON.parse(text, (_name, member: unknown) => {
    if (typeof member !== "string") return member;
    return member.startsWith("n") ? BigInt(member.slice(1)) : member.slice(1);
  });
}

/** A key as it is written in a window's id: itself if it is plain, or else a hash, since it may be a stranger's text. */
export function keyText(key: Value): string {
  if (typeof key === "string" && PLAIN.string.test(key)) return key;
  if (typeof key === "bigint" && PLAIN.bigint.test(String(key))) return String(key);
  return `_${createHash("sha256").update(valueText(key)).digest("hex").slice(0, 32)}`;
}
