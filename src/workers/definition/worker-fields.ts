import { z } from "zod";
import { specInputSchema } from "../../decode/specs/spec-schema.js";
import { argsSchema, contractSchema, functionSchema } from "../../decode/specs/values/call-schemas.js";
import { triggerSchema } from "../triggers/kinds.js";
import { accountSchema, ledgerSchema, MAX_LEDGER, workerIdSchema } from "./field-schemas.js";

const feedSchema = z.strictObject({ contractId: contractSchema, asset: z.string().min(1).max(56) });

/** What a worker promises. Verdicts depend on these, so changing one starts a new revision. */
export const termFields = {
  operator: accountSchema,
  targetContractId: contractSchema,
  functionName: functionSchema,
  args: argsSchema.optional(),
  trigger: triggerSchema,
  latencyBoundLedgers: ledgerSchema.optional(),
  graceLedgers: z.int().min(0).max(MAX_LEDGER).optional(),
  catchUp: z.enum(["fire-once", "fire-all"]).optional(),
  activeFrom: ledgerSchema.optional(),
  activeUntil: ledgerSchema.optional(),
  spec: specInputSchema.optional(),
};

/** How an installation goes about keeping the promise. These change without a new revision. */
export const operatingFields = {
  role: z.enum(["run", "verify"]).default("run"),
  notify: z.array(z.string()).default([]),
  feeBump: z.strictObject({ sourceAccount: accountSchema, maxFeeStroops: z.int().min(200) }).optional(),
  notDueErrors: z.array(z.int().min(0)).max(100).optional(),
  giveUpErrors: z.array(z.int().min(0)).max(100).optional(),
  guards: z
    .strictObject({
      primary: feedSchema,
      secondary: feedSchema,
      staleness: z.strictObject({ maxAgeSeconds: z.int().min(1) }),
      deviation: z.strictObject({ maxDivergenceBps: z.int().min(0) }),
      breaker: z.strictObject({ maxConsecutiveTrips: z.int().min(1) }).optional(),
    })
    .refine((guards) => guards.primary.contractId !== guards.secondary.contractId, "must name two different oracles")
    .optional(),
  limits: z
    .strictObject({ paidAttemptsPerWindow: z.int().min(1).optional(), dailyFeeStroops: z.int().min(1).optional() })
    .optional(),
  after: z
    .union([workerIdSchema, z.strictObject({ worker: workerIdSchema, require: z.literal("success") })], {
      error: "must be a worker's id, or { worker: ID, require: success }",
    })
    .optional(),
};
