import { z } from "zod";
import { selectorSchema } from "../../decode/selector.js";
import { orderedSpecSchema } from "../../decode/specs/spec-schema.js";
import { MAX_DECIMALS } from "../../notify/format/amounts.js";
import { SEVERITIES } from "../../notify/outbox/message.js";
import { templateSetting } from "../../notify/sinks/sink-kind.js";

/** No colon, so that a monitor's stream cannot be mistaken for a worker's. */
export const idSchema = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "must be up to 64 letters, digits, dots, dashes and underscores");

export const monitorSchema = z.strictObject({
  id: idSchema,
  network: z.string(),
  spec: z
    .union([z.string().min(1), orderedSpecSchema])
    .optional()
    .describe("A spec, or the name of a catalog, a ready spec such as blend, or a spec"),
  select: selectorSchema(z).optional(),
  where: z.string().optional(),
  includeFailed: z.boolean().default(false),
  addressFormat: z.enum(["strkey", "hex"]).default("strkey"),
  decimals: z.int().min(0).max(MAX_DECIMALS).optional().describe("For showing amounts, in place of what a token says"),
  template: templateSetting.describe("Words its alerts, in place of a sink's template"),
  severity: z.enum(SEVERITIES).optional(),
  notify: z.array(z.string()).max(50).default([]),
  maxBacklog: z.int().min(1).max(10_000_000).default(100_000),
});

export type Monitor = z.output<typeof monitorSchema>;
