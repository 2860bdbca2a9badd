// How a config names a contract's function and gives its arguments.
import { z } from "zod";
import { messageOf } from "../../../base/errors.js";
import { tryParseAddress } from "../../../chain/xdr/address.js";

const MAX_ARGS_DEPTH = 16;

export const contractSchema = z
  .string()
  .refine((text) => tryParseAddress(text)?.kind === "contract", "must be a contract id, C…");

export const functionSchema = z.string().regex(/^\w{1,32}$/, "must be 1 to 32 letters, digits or underscores");

/** Gives the value as JSON holds it, so that it hashes the same after a trip through the store or a manifest. */
function asJson(value: unknown, depth = 0): unknown {
  if (depth > MAX_ARGS_DEPTH) throw new Error(`must not nest more than ${MAX_ARGS_DEPTH} deep`);
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === "number" && !Number.isSafeInteger(value)) {
    throw new Error(`${value} is not an exact integer; write large amounts in quotes`);
  }
  if (value === null || ["string", "number", "boolean"].includes(typeof value)) return value;
  if (value instanceof Uint8Array) return `0x${Buffer.from(value).toString("hex")}`;
  if (Array.isArray(value)) return value.map((item) => asJson(item, depth + 1));
  if (typeof value !== "object" || ![Object.prototype, null].includes(Object.getPrototypeOf(value))) {
    throw new Error("must hold only text, integers, booleans, null, lists and maps");
  }
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, asJson(item, depth + 1)]));
}

/** Arguments by position or by name. Each is a literal or `{expr: <CEL>}`, at any depth. */
export type ArgsTemplate = readonly unknown[] | Readonly<Record<string, unknown>>;

function checkedBy<Output>(check: (value: unknown) => Output) {
  return z.unknown().transform((value, context) => {
    try {
      return check(value);
    } catch (error) {
      context.addIssue({ code: "custom", message: messageOf(error) });
      return z.NEVER;
    }
  });
}

export const valueSchema = checkedBy((value) => {
  if (value === undefined) throw new Error("is missing");
  return asJson(value);
});

export const argsSchema = checkedBy((value) => {
  if (typeof value !== "object" || value === null) throw new Error("must be a list, or a map by parameter name");
  return asJson(value) as ArgsTemplate;
});
