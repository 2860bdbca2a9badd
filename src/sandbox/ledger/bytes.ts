import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { getOrAdd } from "../../base/get-or-add.js";

export interface Encodable {
  toXdr(): Uint8Array;
}

function bufferOf(value: Uint8Array | Encodable): Buffer {
  const bytes = value instanceof Uint8Array ? value : value.toXdr();
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export const base64 = (value: Uint8Array | Encodable): string => bufferOf(value).toString("base64");
export const hex = (bytes: Uint8Array): string => bufferOf(bytes).toString("hex");

export function sha256(...parts: (Uint8Array | string)[]): Buffer {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(part);
  return hash.digest();
}

/** Remembers the last results of a pure function of a string. */
export function memoize<T extends NonNullable<unknown>>(compute: (key: string) => T): (key: string) => T {
  const results = new LRUCache<string, T>({ max: 4096 });
  return (key) => getOrAdd(results, key, compute);
}
