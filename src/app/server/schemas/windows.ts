import { z } from "zod";
import { VERDICT_REASONS, WINDOW_STATUSES } from "../../../verify/verdicts/window-verdict.js";
import { RESOLUTIONS } from "../../../workers/windows/resolution.js";

const window = {
  windowId: z.string(),
  workerId: z.string(),
  conditionLedger: z.int(),
  deadlineLedger: z.int(),
  queuedLedger: z.int().optional().describe("Of its event, if its trigger has a delay or a cancellation"),
};
const settlement = z.object({ ledger: z.int(), txHash: z.string(), by: z.string() });

export const verdictStatusSchema = z.enum(WINDOW_STATUSES);

export const verdictSchema = z.object({
  ...window,
  network: z.string(),
  operator: z.string(),
  revision: z.string(),
  conditionTime: z.int().describe("The condition ledger's close, in Unix seconds"),
  status: verdictStatusSchema,
  reason: z.enum(VERDICT_REASONS).optional(),
  latencyLedgers: z.int().optional(),
  latencyMs: z.number().optional(),
  settlement: settlement.optional(),
  cancellation: settlement.omit({ by: true }).optional(),
  excused: z.object({ ledger: z.int(), code: z.int(), reason: z.string() }).optional(),
});

export const storedStateSchema = z.enum([
  "pending",
  "cancelled",
  "owed",
  "unknown",
  "held",
  "settled",
  "dropped",
  "cleared",
  "unbuildable",
  "lapsed",
  "given-up",
]);

export const triesSchema = z.object({
  count: z.int(),
  at: z.int().optional().describe("The ledger in which the last one began"),
  afterGrace: z.int(),
  paid: z.int(),
  retryAt: z.number(),
  outcome: z.enum(["contract_rejected", "failed", "guarded", "over_budget"]),
  reason: z.string(),
});

export const windowSchema = z.object({
  ...window,
  network: z.string(),
  revision: z.string(),
  dueMs: z.int().optional(),
  conditionTime: z.int().describe("The condition ledger's close, in Unix seconds"),
  key: z.string().optional().describe("Under `forEach`: its item's key, or a hash of one that is not plain"),
  item: z.string().optional().describe("Under `forEach`: the first 300 characters of its item as JSON"),
  cost: z
    .object({ stroops: z.int(), transactions: z.int() })
    .optional()
    .describe("Of its transactions, after refunds. One whose fate is open counts at its signed fee"),
  state: z.enum([...storedStateSchema.options, "claimed", "in-flight"]),
  tries: z.record(z.string(), triesSchema).describe("By operator"),
  excused: z.boolean(),
  problem: z.string().optional().describe("Why it is held, unknown, unbuildable or given up"),
  settlement: settlement.optional(),
  resolution: z
    .object({
      as: z.enum(RESOLUTIONS),
      tx: z.string().optional(),
      by: z.string(),
      reason: z.string(),
      terms: z.enum(["present", "original"]).optional(),
    })
    .optional(),
  verdict: verdictSchema.optional(),
});

export const submissionSchema = z.object({
  workerId: z.string(),
  windowId: z.string(),
  network: z.string(),
  operator: z.string(),
  subscriptionId: z.string().optional().describe("Set when a backstop sent it"),
  purpose: z.enum(["call", "restore"]),
  sourceAccount: z.string(),
  sequence: z.string(),
  status: z.enum(["pending", "succeeded", "failed", "expired", "unknown"]),
  hash: z.string(),
  hashes: z.array(z.string()).describe("Of every envelope that was signed at this sequence"),
  ledger: z.int().optional(),
  latencyLedgers: z.int().optional().describe("From the window's condition ledger"),
  fee: z.int().describe("As signed, in stroops"),
  feeCharged: z.int().optional().describe("After refunds"),
  createdAt: z.int().describe("Unix milliseconds"),
});

export const interventionSchema = z.object({
  windowId: z.string(),
  workerId: z.string(),
  subscriptionId: z.string(),
  cause: z.literal("primary-missed"),
  verdict: z.object({ status: z.string().optional(), settlement: settlement.optional() }),
  decidedAtLedger: z.int(),
  primaryDeadlineLedger: z.int(),
  graceLedgers: z.int(),
  result: z.object({
    status: z.string(),
    reason: z.string().optional(),
    hash: z.string().optional(),
    ledger: z.int().optional(),
  }),
  settlement: settlement.optional(),
  createdAt: z.int().describe("Unix milliseconds"),
});

const trip = { ledger: z.int(), occurredAtUnix: z.number(), windowId: z.string().nullable(), message: z.string() };

export const breakerSchema = z.object({
  workerId: z.string(),
  open: z.boolean(),
  consecutiveTrips: z.int(),
  openedAtLedger: z.int().nullable(),
  lastTrip: z.object(trip).optional(),
});

export const breakerEventSchema = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("trip"),
    workerId: z.string(),
    operator: z.string(),
    reason: z.enum(["stale", "diverging", "no-price"]),
    opened: z.boolean(),
    ...trip,
  }),
  z.object({
    kind: z.literal("reenable"),
    workerId: z.string(),
    reenabledBy: z.string(),
    reenabledAtUnix: z.number(),
    rationale: z.string(),
  }),
]);

export type Verdict = z.output<typeof verdictSchema>;
export type Window = z.output<typeof windowSchema>;
export type Submission = z.output<typeof submissionSchema>;
export type Intervention = z.output<typeof interventionSchema>;
export type Breaker = z.output<typeof breakerSchema>;
export type BreakerEvent = z.output<typeof breakerEventSchema>;
