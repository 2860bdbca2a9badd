import { StrKey } from "@stellar/stellar-sdk";
import { z } from "zod";
import { messageOf } from "../../base/errors.js";

export const MAX_LEDGER = 2 ** 32 - 1;
const MAX_ARGS_DEPTH = 16;

/** Ids go into window ids and URLs, so they have no colon or slash. */
export const workerIdSchema = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "must be 1 to 64 letters, digits, dots, dashes or underscores");

export const accountSchema = z
  .string()
  .refine((text) => StrKey.isValidEd25519PublicKey(text), "must be an account, G…");

export const contractSchema = z.string().refine((text) => StrKey.isValidContract(text), "must be a contract id, C…");

export const functionSchema = z.string().regex(/^\w{1,32}$/, "must be 1 to 32 letters, digits or underscores");

export const ledgerSchema = z.int().min(1).max(MAX_LEDGER);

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

export const argsSchema = z.unknown().transform((value, context) => {
  try {
    if (typeof value !== "object" || value === null) throw new Error("must be a list, or a map by parameter name");
    return asJson(value) as ArgsTemplate;
  } catch (error) {
    context.addIssue({ code: "custom", message: messageOf(error) });
    return z.NEVER;
  }
});
