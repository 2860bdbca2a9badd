import { z } from "zod";
import { messageOf } from "../../../base/errors.js";
import { parseAddress } from "../../../chain/xdr/address.js";
import { filterSchema, txHashSchema } from "./envelope.js";

const address = z.string().superRefine((text, context) => {
  try {
    parseAddress(text);
  } catch (error) {
    context.addIssue({ code: "custom", message: messageOf(error) });
  }
});

const ledger = z
  .string()
  .regex(/^\d{1,10}$/, "must be a ledger's number")
  .optional();

const time = z.iso
  .datetime({ offset: true, error: "must be a time with its zone, such as 2026-06-19T08:30:00Z" })
  .optional();

/** The parameters of `/v1/matches`. A match must meet all that are given. */
export const matchFilters = {
  monitor: filterSchema.describe("A monitor's id"),
  network: filterSchema.describe("A network's id"),
  tx: txHashSchema.optional().describe("A transaction's hash, as in `tx.hash`"),
  address: address
    .optional()
    .describe(
      "Any party, the contract or the token. A `G…` includes its muxed addresses, and an `M…` is that id alone",
    ),
  ledger: ledger.describe("One ledger. Not with `fromLedger` or `toLedger`"),
  fromLedger: ledger.describe("This ledger and later ones"),
  toLedger: ledger.describe("This ledger and earlier ones"),
  since: time.describe("Ledgers that closed at or after this time, such as 2026-06-19T08:30:00Z"),
  until: time.describe("Ledgers that closed at or before this time"),
};

export type MatchFilters = z.output<z.ZodObject<typeof matchFilters>>;
