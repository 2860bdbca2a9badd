import { z } from "zod";
import { KIND_NAMES } from "../../../decode/kinds/table.js";

const occurrenceSchema = z.object({
  id: z.string(),
  kind: z.enum(KIND_NAMES),
  name: z.string(),
  schema: z.string().nullable(),
  address: z.string(),
  args: z.record(z.string(), z.unknown()).describe("Integers of 64 bits and more are decimal strings"),
  result: z.unknown().optional().describe("What a successful call returned"),
  caller: z.string().optional().describe("Of a nested call: who made it"),
  depth: z.int().optional().describe("Of a nested call: 1 if the operation's own call made it, and so on"),
  block: z.object({ number: z.int(), timestamp: z.int() }),
  tx: z.object({
    hash: z.string(),
    status: z.enum(["SUCCESS", "FAILED"]).optional(),
    source: z.string().optional(),
    feeSource: z.string().optional(),
    memo: z
      .object({
        type: z.enum(["none", "text", "id", "hash", "return"]),
        value: z.string().nullable(),
        encoding: z
          .enum(["utf8", "hex"])
          .nullable()
          .optional()
          .describe("How `value` spells the bytes. Absent from matches that version 0.1 stored"),
      })
      .optional(),
    error: z
      .object({
        type: z.string().describe("Such as contract, auth, payment or transaction"),
        code: z.int().describe("Its number within that type"),
        name: z.string().nullable().describe("Null for a contract's own error if no spec names it"),
        contract: z.string().nullable().describe("The contract in which it was raised"),
      })
      .optional()
      .describe("Why a failed transaction failed"),
  }),
});

const stored = {
  seq: z.int().describe("Its id in the live stream"),
  id: z.string().describe("Its `webhook-id`"),
  network: z.string(),
};

const matchBody = z.object({
  type: z.literal("monitor.match"),
  timestamp: z.string(),
  data: z.object({ monitor: z.string(), occurrence: occurrenceSchema }),
});

const noticeBody = z.object({
  type: z.string().describe("Such as worker.missed"),
  timestamp: z.string(),
  data: z.looseObject({ message: z.string(), worker: z.string().optional() }),
});

const amounts = z
  .record(z.string(), z.string())
  .describe("The amounts among the args as people read them: 1,234.5 XLM");

const summary = z
  .object({
    amount: z.string().nullable().describe("What moved, or would have but for a failure. Never a limit or an offer"),
    from: z.string().nullable().describe("Who paid or sent"),
    to: z.string().nullable().describe("Who received"),
    token: z
      .object({
        contract: z.string().describe("The token's contract"),
        asset: z
          .string()
          .nullable()
          .describe("Such as XLM or USDC:GA5Z…KZVN. Null unless it is that asset's own contract"),
      })
      .nullable()
      .describe("The token that the amount is in"),
    error: z.string().nullable().describe("Why the transaction failed"),
    fields: z
      .array(z.object({ label: z.string(), value: z.string() }))
      .describe("The rest: up to 20 arguments, the memo and the outcome, each cut at 200 characters"),
  })
  .describe("A match in the words of the sinks, for people. The text is not escaped");

export const matchSchema = matchBody.extend({ ...stored, amounts, summary });
export const noticeSchema = noticeBody.extend(stored);

export const deliverySchema = z.object({
  id: z.int(),
  messageId: z.string(),
  stream: z.string().describe("A monitor's id, worker:<id>, network:<id> or daemon:sinks"),
  sink: z.string(),
  state: z.enum(["pending", "delivered", "dead"]),
  attempts: z.int().describe("Those that failed"),
  error: z.string().nullable(),
  updatedAt: z.int().describe("Unix milliseconds"),
  network: z.string().describe("The alert's network"),
  body: z.union([matchBody, noticeBody]),
  summary: summary.optional(),
});

export const backlogSchema = z.object({
  sink: z.string().describe("The sink's id"),
  pending: z.int().describe("Deliveries that wait"),
  dead: z.int().describe("Dead letters"),
  gone: z.boolean().describe("True if no running daemon has this sink, so that nothing is sent to it"),
  lastError: z.string().optional().describe("Why it is failing, or else why it refused its newest dead letter"),
});

export const discardedSchema = z.object({ discarded: z.int().describe("How many were dropped") });

export const replayedSchema = z.object({ replayed: z.int().describe("How many were queued") });

export const suspensionSchema = z.object({
  id: z.int(),
  monitor: z.string(),
  sink: z.string(),
  network: z.string(),
  fromLedger: z.int(),
  toLedger: z.int(),
  state: z.enum(["suspended", "ended", "replayed"]).describe("`ended` awaits a replay"),
});

export const dryRunSchema = z.object({
  from: z.int(),
  to: z.int(),
  stoppedBy: z.enum(["ledgers", "matches", "time"]),
  matched: z.int().describe("In those ledgers. It can be more than are listed"),
  matches: z.array(occurrenceSchema.extend({ amounts, summary })).describe("Newest first"),
  problems: z.array(z.object({ kind: z.enum(["undecodable", "where-error"]), id: z.string(), reason: z.string() })),
  warnings: z.array(z.string()),
});

export type Occurrence = z.output<typeof occurrenceSchema>;
export type Match = z.output<typeof matchSchema>;
export type Notice = z.output<typeof noticeSchema>;
export type Delivery = z.output<typeof deliverySchema>;
export type MatchSummary = z.output<typeof summary>;
export type SinkBacklog = z.output<typeof backlogSchema>;
export type Discarded = z.output<typeof discardedSchema>;
export type Replayed = z.output<typeof replayedSchema>;
export type Suspension = z.output<typeof suspensionSchema>;
export type DryRun = z.output<typeof dryRunSchema>;
