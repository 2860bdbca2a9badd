import { z } from "zod";
import { MISS_CAUSES } from "../../../store/workers/record/miss-cause.js";
import { concernSchema } from "./concerns.js";
import { workerViewSchema } from "./resources.js";
import { triesSchema, verdictSchema, verdictStatusSchema, windowSchema } from "./windows.js";

const recentSchema = z.object({
  windowId: z.string(),
  status: verdictStatusSchema,
  reason: verdictSchema.shape.reason,
  state: windowSchema.shape.state.optional().describe("Absent for a worker that is only verified here"),
  closed: z.boolean().describe("Whether a person settled it without a call"),
});

const listedWorkerSchema = workerViewSchema.extend({
  status: workerViewSchema.shape.status.extend({
    concern: concernSchema
      .optional()
      .describe("The gravest concern about it, or about the network or account that it depends on"),
    recent: z.array(recentSchema).optional().describe("Its newest windows, newest first, if `recent` asks for them"),
  }),
});

export const workerListSchema = z.object({
  items: z.array(listedWorkerSchema),
  next: z.string().optional().describe("Absent on the last page"),
  total: z.int().describe("How many workers pass the filters"),
  troubled: z.int().describe("How many of those have a concern"),
});

const costSchema = z.object({ stroops: z.int(), transactions: z.int() });

export const workerSummarySchema = z.object({
  concerns: z
    .array(concernSchema)
    .describe("About it, and about the network and account that it depends on, the gravest first"),
  lastFired: z
    .object({
      windowId: z.string(),
      ledger: z.int(),
      txHash: z.string(),
      at: z.int().describe("Unix milliseconds, to within a ledger or two"),
    })
    .optional()
    .describe("The newest call that landed, by its operator or from this store"),
  lastTry: triesSchema
    .pick({ count: true, outcome: true, reason: true })
    .extend({ windowId: z.string(), ledger: z.int().optional() })
    .optional()
    .describe("The newest try that settled nothing, while its window is owed, or given up with no call since"),
  nextTry: z
    .discriminatedUnion("kind", [
      z.object({ kind: z.literal("at"), ledger: z.int() }),
      z.object({ kind: z.enum(["in-flight", "out-of-attempts", "paused", "ended", "breaker-open", "after"]) }),
    ])
    .optional()
    .describe("The ledger from which an owed window is next tried, or what that waits for. Absent if it owes none"),
  unbuildable: z.int().describe("Windows whose call could not be built, and which are not fired"),
  cost: z
    .object({
      total: costSchema,
      today: costSchema.describe("Since midnight UTC, by ledger time"),
      dailyBudgetStroops: z.int(),
    })
    .describe("Fees paid from this store, after refunds. A transaction whose fate is open counts at its signed fee"),
});

const missCauseSchema = z.object({
  kind: z
    .enum(MISS_CAUSES)
    .describe("The outcome of its tries, or why it had none. `elsewhere`: its operator does not use this store"),
  reason: z.string().optional(),
  behind: z.string().optional().describe("The older window whose call was tried in this one's place"),
});

export const timelineEntrySchema = z.object({
  windowId: z.string(),
  verdict: verdictSchema.optional().describe("Absent until the verifier has reached it"),
  window: windowSchema.omit({ verdict: true }).optional().describe("Absent for a worker that is only verified here"),
  cause: missCauseSchema.optional().describe("Why it was missed. Given only when `windowId` names it"),
});

export type WorkerList = z.output<typeof workerListSchema>;
export type ListedWorker = z.output<typeof listedWorkerSchema>;
export type WorkerSummary = z.output<typeof workerSummarySchema>;
export type TimelineEntry = z.output<typeof timelineEntrySchema>;
