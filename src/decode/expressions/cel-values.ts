import type { Value } from "../../chain/xdr/value.js";

/** CEL reads a JS number as a double, and tells a map by `constructor`, which a contract may use as a key. */
export function toCel(value: unknown): unknown {
  if (typeof value === "number") return Number.isInteger(value) ? BigInt(value) : value;
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(toCel);
  const map = new Map<string, unknown>();
  for (const [key, member] of Object.entries(value)) if (member !== undefined) map.set(key, toCel(member));
  return map;
}

export function fromCel(value: unknown): Value {
  if (typeof value !== "object" || value === null) return value as Value;
  if (Array.isArray(value)) return value.map(fromCel);
  if (value instanceof Uint8Array) return `0x${Buffer.from(value).toString("hex")}`;
  if (value instanceof Date) return BigInt(Math.floor(value.getTime() / 1000));
  if (value instanceof Map || Object.getPrototypeOf(value) === Object.prototype) {
    const entries = value instanceof Map ? [...value] : Object.entries(value);
    return Object.fromEntries(entries.map(([key, member]) => [key, fromCel(member)]));
  }
  const unsigned: unknown = value.valueOf();
  if (typeof unsigned === "bigint") return unsigned;
  throw new Error("The result is a duration or a type, which is not a value on the chain");
}
