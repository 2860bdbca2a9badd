import { z } from "zod";
import { specInputSchema } from "../../decode/specs/spec-schema.js";
import { argsSchema, contractSchema, functionSchema } from "../../decode/specs/values/call-schemas.js";
import { triggerSchema } from "../triggers/kinds.js";
import { accountSchema, ledgerSchema, MAX_LEDGER, workerIdSchema } from "./field-schemas.js";

const feedSchema = z.strictObject({
  contractId: contractSchema.describe("A SEP-40 oracle that does not charge its callers"),
  asset: z.string().min(1).max(56).describe("A contract id or a symbol, as the oracle's `assets()` lists it"),
});

/** What a worker promises. Verdicts depend on these, so changing one starts a new revision. */
export const termFields = {
  operator: accountSchema.describe("The account that promises the calls. With `role: run` it must be the daemon's key"),
  targetContractId: contractSchema.describe("The contract to call"),
  functionName: functionSchema.describe("The function, which must need nobody's authorization"),
  args: argsSchema
    .optional()
    .describe("A list, or a map by parameter name, at most 16 deep. Any value may be `{ expr: … }`"),
  trigger: triggerSchema.describe("What opens a window"),
  latencyBoundLedgers: ledgerSchema
    .optional()
    .meta({ description: "The ledgers from the condition ledger to the deadline", default: 12 }),
  graceLedgers: z
    .int()
    .min(0)
    .max(MAX_LEDGER)
    .optional()
    .meta({ description: "The ledgers from the deadline until the window is missed", default: 12 }),
  catchUp: z
    .enum(["fire-once", "fire-all"])
    .optional()
    .describe(
      "Whether overdue windows get one call in all, or one each. Required for a new `run` worker without `forEach`, and for any event trigger",
    ),
  activeFrom: ledgerSchema
    .optional()
    .describe(
      "The first ledger that can open a window, by default the next. Past windows are fired too, as far as history reaches",
    ),
  activeUntil: ledgerSchema.optional().describe("The last ledger that can open a window"),
  spec: specInputSchema.optional().describe("A spec with the function's argument types, by default the contract's own"),
};

/** How an installation goes about keeping the promise. These change without a new revision. */
export const operatingFields = {
  role: z
    .enum(["run", "verify"])
    .default("run")
    .describe("`verify` is for another operator's worker, which is judged and can be backstopped"),
  notify: z.array(z.string()).default([]).describe("The sinks for its notices"),
  feeBump: z
    .strictObject({
      sourceAccount: accountSchema.describe("It must list the operator's key as a signer"),
      maxFeeStroops: z.int().min(200).describe("A second cap on fees. The lower of this and the network's holds"),
    })
    .optional()
    .describe("Has another account pay its fees"),
  notDueErrors: z
    .array(z.int().min(0))
    .max(100)
    .optional()
    .describe(
      'Contract errors that mean "not yet", and raise no alert. An inner contract\'s code counts unless the target declares that number',
    ),
  giveUpErrors: z.array(z.int().min(0)).max(100).optional().describe("The target's errors that end a window's retries"),
  guards: z
    .strictObject({
      primary: feedSchema.describe("The first price feed"),
      secondary: feedSchema.describe("Another oracle. It must quote in the same base, which is not checked"),
      staleness: z
        .strictObject({
          maxAgeSeconds: z
            .int()
            .min(1)
            .describe("Counted to the ledger's close. Oracles round timestamps down, often to 300 s, so allow more"),
        })
        .describe("Bounds the prices' age"),
      deviation: z
        .strictObject({
          maxDivergenceBps: z.int().min(0).describe("In basis points of the smaller price, not rounded"),
        })
        .describe("Bounds the prices' difference"),
      breaker: z
        .strictObject({ maxConsecutiveTrips: z.int().min(1).describe("The failed checks in a row that open it") })
        .optional()
        .describe("Stops the worker until you re-enable it. Without one, it fires as soon as prices pass"),
    })
    .refine((guards) => guards.primary.contractId !== guards.secondary.contractId, "must name two different oracles")
    .optional()
    .describe("Holds the call back unless two oracles are fresh and agree"),
  limits: z
    .strictObject({
      paidAttemptsPerWindow: z
        .int()
        .min(1)
        .optional()
        .meta({ description: "How many transactions may land without settling a window", default: 3 }),
      dailyFeeStroops: z.int().min(1).optional().meta({
        description: "Its fees in a UTC day of ledger time. A transaction in flight counts at its signed fee",
        default: 500_000_000,
      }),
    })
    .optional()
    .describe("Bounds what it spends"),
  after: z
    .union(
      [
        workerIdSchema,
        z.strictObject({
          worker: workerIdSchema.describe("The worker that goes first"),
          require: z.literal("success").describe("Waits until that worker's call has landed"),
        }),
      ],
      {
        error: "must be a worker's id, or { worker: ID, require: success }",
      },
    )
    .optional()
    .describe(
      "A worker that goes first. This one waits while that one has a window to fire that its contract has not refused",
    ),
};
