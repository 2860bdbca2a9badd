import type { XdrReader } from "../xdr/reader.js";
import type { Memo } from "./views.js";

/** How a decoded string spells its `size` bytes. UTF-8 never has more characters than bytes, and `0x` hex always has. */
export function encodingOf(text: string, size: number): "utf8" | "hex" {
  return text.length > size ? "hex" : "utf8";
}

export function readMemo(reader: XdrReader): Memo {
  const type = reader.int32();
  if (type === 0) return { type: "none", value: null, encoding: null };
  if (type === 1) {
    const size = reader.length();
    const value = reader.text(size);
    return { type: "text", value, encoding: encodingOf(value, size) };
  }
  if (type === 2) return { type: "id", value: reader.uint64(), encoding: null };
  return { type: type === 3 ? "hash" : "return", value: reader.hex(32), encoding: "hex" };
}
