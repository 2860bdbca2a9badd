import { z } from "zod";
import { orderedSpecSchema } from "../../decode/specs/spec-schema.js";
import { MAX_DECIMALS } from "../../notify/format/amounts.js";

/** No colon, so that a monitor's stream cannot be mistaken for a worker's. */
export const idSchema = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "must be up to 64 letters, digits, dots, dashes and underscores");

const list = z.array(z.string().trim().min(1).max(200)).min(1, "cannot be empty. Leave it out, or list something");

export const monitorSchema = z.strictObject({
  id: idSchema,
  network: z.string(),
  spec: z
    .union([z.string().min(1), orderedSpecSchema])
    .optional()
    .describe("A spec, or the name of a catalog or a spec"),
  select: z
    .strictObject({
      events: list.max(1_000).optional(),
      functions: list.max(1_000).optional(),
      operations: list.max(1_000).optional(),
      addresses: list.max(10_000).optional(),
    })
    .optional(),
  where: z.string().optional(),
  includeFailed: z.boolean().default(false),
  addressFormat: z.enum(["strkey", "hex"]).default("strkey"),
  decimals: z.int().min(0).max(MAX_DECIMALS).optional().describe("For showing amounts, in place of what a token says"),
  notify: z.array(z.string()).max(50).default([]),
  maxBacklog: z.int().min(1).max(10_000_000).default(100_000),
});

export type Monitor = z.output<typeof monitorSchema>;
