import { InputError, messageOf } from "../../../base/errors.js";
import { addressToXdr, parseAddress } from "../../../chain/xdr/address.js";
import { ScType } from "../../../chain/xdr/scval.js";
import { words, writeInteger, writeOpaque } from "./scval-writer.js";
import type { ScalarType } from "./type-text.js";

export function badArgument(path: string, problem: string): InputError {
  return new InputError("invalid_argument", `${path}: ${problem}`);
}

/** Text is never quoted back, since it may be a key that was pasted in the wrong place. */
export function unexpected(path: string, expected: string, value: unknown): InputError {
  return badArgument(path, `expected ${expected}, but got ${describe(value)}`);
}

function describe(value: unknown): string {
  if (value === null || value === undefined) return "nothing";
  if (typeof value === "number" || typeof value === "bigint" || typeof value === "boolean") return `${value}`;
  if (typeof value === "string") return "other text";
  return Array.isArray(value) ? `a list of ${value.length}` : "an object";
}

function integerOf(value: unknown, path: string, expected: string): bigint {
  if (typeof value === "bigint") return value;
  if (typeof value === "string" && /^[+-]?\d{1,100}$/.test(value)) return BigInt(value);
  if (typeof value !== "number" || !Number.isInteger(value)) throw unexpected(path, expected, value);
  if (Number.isSafeInteger(value)) return BigInt(value);
  throw badArgument(path, `${value} is too large for a number and may have been rounded; write it as a decimal string`);
}

export function encodeBytes(value: unknown, path: string, size?: number): Buffer {
  const hex = typeof value === "string" ? /^(?:0x)?([0-9a-f]*)$/i.exec(value)?.[1] : undefined;
  const bytes = hex !== undefined && hex.length % 2 === 0 ? Buffer.from(hex, "hex") : value;
  if (!(bytes instanceof Uint8Array)) throw unexpected(path, "bytes as a string of hex digits in pairs", value);
  if (size !== undefined && bytes.length !== size)
    throw badArgument(path, `expected ${size} bytes, but got ${bytes.length}`);
  return writeOpaque(ScType.bytes, bytes);
}

function encodeAddress(value: unknown, path: string, letters: string[]): Buffer {
  const expected = `an address that starts with ${letters.join(" or ")}`;
  if (typeof value !== "string") throw unexpected(path, expected, value);
  let xdr: Buffer;
  try {
    xdr = addressToXdr(parseAddress(value));
  } catch (error) {
    throw badArgument(path, messageOf(error));
  }
  if (!letters.includes(value.charAt(0))) throw badArgument(path, `expected ${expected}, but got ${value}`);
  return Buffer.concat([words(ScType.address), xdr]);
}

function encodeInteger(type: keyof typeof ScType, value: unknown, path: string): Buffer {
  const bits = Number(/\d+/.exec(type)?.[0] ?? 64);
  const integer = integerOf(value, path, `an integer (${type})`);
  const wrapped = type.startsWith("i") ? BigInt.asIntN(bits, integer) : BigInt.asUintN(bits, integer);
  if (wrapped !== integer) throw badArgument(path, `${integer} does not fit in ${type}`);
  return writeInteger(ScType[type], integer, bits);
}

export function encodeScalar(type: Exclude<ScalarType, "val">, value: unknown, path: string): Buffer {
  switch (type) {
    case "bool":
      if (typeof value !== "boolean") throw unexpected(path, "true or false", value);
      return words(ScType.bool, Number(value));
    case "void":
      if (value !== null && value !== undefined) throw unexpected(path, "null", value);
      return words(ScType.void);
    case "error":
      return Buffer.concat([words(ScType.error, 0), encodeInteger("u32", value, path).subarray(4)]);
    case "bytes":
      return encodeBytes(value, path);
    case "string":
      if (typeof value !== "string") throw unexpected(path, "text", value);
      return writeOpaque(ScType.string, Buffer.from(value));
    case "symbol":
      if (typeof value !== "string" || !/^\w{0,32}$/.test(value)) {
        throw unexpected(path, "a Symbol of up to 32 letters, digits and underscores", value);
      }
      return writeOpaque(ScType.symbol, Buffer.from(value));
    case "address":
      return encodeAddress(value, path, ["G", "C"]);
    case "muxed_address":
      return encodeAddress(value, path, ["G", "C", "M", "W"]);
    default:
      return encodeInteger(type, value, path);
  }
}
