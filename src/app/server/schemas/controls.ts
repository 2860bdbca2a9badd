import { z } from "zod";

export const orderSchema = z.object({
  by: z.string().optional(),
  reason: z.string().optional(),
  at: z.int().describe("Unix milliseconds"),
});

export const controlledSchema = z.object({
  workerId: z.string(),
  paused: orderSchema.optional(),
  ended: orderSchema.optional(),
  inFlight: z
    .array(z.object({ windowId: z.string(), hashes: z.array(z.string()), maxLedger: z.int() }))
    .describe("Transactions that were journalled before the order. Each may land, in a ledger before `maxLedger`"),
  retried: z
    .object({
      owed: z.int().describe("Windows that are tried now, those given back included"),
      givenBack: z.int(),
      superseded: z.int().describe("Left given up, since a later window has taken over their work"),
      underWay: z.int().describe("Left alone, since a call that could settle them is under way"),
    })
    .optional(),
});

export type Controlled = z.output<typeof controlledSchema>;
