import { StrKey } from "@stellar/stellar-sdk";
import { z } from "zod";

export const MAX_LEDGER = 2 ** 32 - 1;

/** Ids go into window ids and URLs, so they have no colon or slash. */
export const workerIdSchema = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "must be 1 to 64 letters, digits, dots, dashes or underscores");

export const accountSchema = z
  .string()
  .refine((text) => StrKey.isValidEd25519PublicKey(text), "must be an account, G…");

export const ledgerSchema = z.int().min(1).max(MAX_LEDGER);
