import { StrKey } from "@stellar/stellar-sdk";
import { z } from "zod";
import { messageOf } from "../../base/errors.js";
import { specInputSchema } from "../../decode/specs/spec-schema.js";
import { assertSchedule, MIN_PERIOD_MS } from "../triggers/schedule.js";

const MAX_LEDGER = 2 ** 32 - 1;
const MAX_ARGS_DEPTH = 16;

/** Ids go into window ids and URLs, so they have no colon or slash. */
export const workerIdSchema = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "must be 1 to 64 letters, digits, dots, dashes or underscores");

export const accountSchema = z
  .string()
  .refine((text) => StrKey.isValidEd25519PublicKey(text), "must be an account, G…");

const contractSchema = z.string().refine((text) => StrKey.isValidContract(text), "must be a contract id, C…");

const functionSchema = z.string().regex(/^\w{1,32}$/, "must be 1 to 32 letters, digits or underscores");

export const ledgerSchema = z.int().min(1).max(MAX_LEDGER);

/** Gives the value as JSON holds it, so that it hashes the same after a trip through the store or a manifest. */
function asJson(value: unknown, depth = 0): unknown {
  if (depth > MAX_ARGS_DEPTH) throw new Error(`must not nest more than ${MAX_ARGS_DEPTH} deep`);
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === "number" && !Number.isSafeInteger(value)) {
    throw new Error(`${value} is not an exact integer; write large amounts in quotes`);
  }
  if (value === null || ["string", "number", "boolean"].includes(typeof value)) return value;
  if (value instanceof Uint8Array) return `0x${Buffer.from(value).toString("hex")}`;
  if (Array.isArray(value)) return value.map((item) => asJson(item, depth + 1));
  if (typeof value !== "object" || ![Object.prototype, null].includes(Object.getPrototypeOf(value))) {
    throw new Error("must hold only text, integers, booleans, null, lists and maps");
  }
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, asJson(item, depth + 1)]));
}

/** Arguments by position or by name. Each is a literal or `{expr: <CEL>}`, at any depth. */
export type ArgsTemplate = readonly unknown[] | Readonly<Record<string, unknown>>;

const argsSchema = z.unknown().transform((value, context) => {
  try {
    if (typeof value !== "object" || value === null) throw new Error("must be a list, or a map by parameter name");
    return asJson(value) as ArgsTemplate;
  } catch (error) {
    context.addIssue({ code: "custom", message: messageOf(error) });
    return z.NEVER;
  }
});

const everyMs = z.int().min(MIN_PERIOD_MS);
const timezone = z.string({ error: "is required: a zone such as UTC or Europe/Rome" });

const scheduleSchema = z
  .discriminatedUnion("kind", [
    z.strictObject({ kind: z.literal("interval"), everyMs, startAt: z.int().min(0).optional(), timezone }),
    z.strictObject({ kind: z.literal("cron"), expression: z.string().max(200), timezone }),
    z.strictObject({ kind: z.literal("after-last"), everyMs }),
  ])
  .superRefine((schedule, context) => {
    try {
      assertSchedule(schedule);
    } catch (error) {
      if (context.issues.length === 0) context.addIssue({ code: "custom", message: messageOf(error) });
    }
  });

const triggerSchema = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("time"), schedule: scheduleSchema }),
  z.strictObject({
    kind: z.literal("event"),
    contractId: contractSchema,
    eventTopic: z.string().min(1).max(200),
    where: z.string().optional(),
    spec: specInputSchema.optional(),
  }),
  z.strictObject({
    kind: z.literal("computation"),
    contractId: contractSchema,
    functionName: functionSchema,
    args: argsSchema.optional(),
    when: z.string().min(1),
    cooldownLedgers: ledgerSchema.optional(),
  }),
]);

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
  after: workerIdSchema.optional(),
};
