import { scValToNative, xdr } from "@stellar/stellar-sdk";
import { i128, struct } from "../ledger/values.js";

/** Stores a JavaScript value so that it comes back with the same type: a number as i64, a bigint as i128. */
export function toStored(value: unknown): xdr.ScVal {
  if (value === null || value === undefined) return xdr.ScVal.scvVoid();
  if (typeof value === "number") return xdr.ScVal.scvI64(BigInt(value));
  if (typeof value === "bigint") return i128(value);
  if (typeof value === "boolean") return xdr.ScVal.scvBool(value);
  if (typeof value === "string") return xdr.ScVal.scvString(value);
  if (value instanceof Uint8Array) return xdr.ScVal.scvBytes(value);
  if (Array.isArray(value)) return xdr.ScVal.scvVec(value.map(toStored));
  if (Object.getPrototypeOf(value) !== Object.prototype) throw new TypeError("only plain values can be stored");
  return struct(Object.fromEntries(Object.entries(value).map(([name, field]) => [name, toStored(field)])));
}

export function fromStored(value: xdr.ScVal): unknown {
  if (value.type === "scvI64") return Number(value.i64);
  if (value.type === "scvVec") return value.vec?.map(fromStored);
  if (value.type !== "scvMap") return scValToNative(value);
  return Object.fromEntries(value.map?.map(({ key, val }) => [fromStored(key), fromStored(val)]) ?? []);
}
