import { z } from "zod";
import { orderedSpecSchema, specInputSchema } from "../../../decode/specs/spec-schema.js";
import { remoteSinkSchemas } from "../../../notify/sinks/sink-schema.js";
import { idSchema, monitorSchema } from "../../../watch/monitors/monitor-schema.js";
import { workerConfigSchema } from "../../../workers/definition/worker-schema.js";
import { backstopSchema } from "../../config/config-schema.js";
import { suspensionSchema } from "./alerts.js";
import { orderSchema } from "./controls.js";
import { replaySchema } from "./replays.js";
import { breakerSchema } from "./windows.js";

export const specBodySchema = z
  .strictObject({
    id: idSchema,
    spec: z.union([z.string(), orderedSpecSchema]).optional().describe("A spec, or a contract's id"),
    contractId: z.string().optional().describe("Instead of `spec`: the contract to import it from"),
    network: z.string().optional().describe("The contract's. Needed when the daemon has several"),
  })
  .refine((body) => (body.spec === undefined) !== (body.contractId === undefined), "Give either spec or contractId");

export const sinkBodySchema = z.union(remoteSinkSchemas.map((sink) => z.strictObject({ id: idSchema, ...sink.shape })));

const backlog = { pending: z.int().describe("Deliveries that wait"), dead: z.int().describe("Dead letters") };

export const faultSchema = z.object({
  setAside: z.boolean().describe("False if it runs all the same, as one does that only lacks a sink"),
  reason: z.string(),
});

const fault = faultSchema.optional().describe("What is wrong with a resource that was made through the API");

const monitorOrderSchema = orderSchema.partial().extend({
  inDefinition: z.boolean().describe("True if the monitor's own `paused` or `mutedUntil` says so"),
});

const monitorStatusSchema = z.object({
  paused: monitorOrderSchema
    .extend({ fromLedger: z.int().optional().describe("The first ledger that it has not seen") })
    .optional()
    .describe("Set while it matches nothing"),
  muted: monitorOrderSchema
    .extend({ until: z.string().optional().describe("In ledger time. Absent: until it is unmuted") })
    .optional()
    .describe("Set while its alerts are listed, and not sent"),
  matches: z.int().describe("Found by this replica since it started, as are the errors"),
  whereErrors: z.int(),
  lastError: z.string().optional(),
  ...backlog,
  suspensions: z.array(suspensionSchema).describe("Those not yet replayed"),
  replays: z.array(replaySchema).describe("Those that are running"),
  alarms: z
    .array(z.object({ key: z.string().optional(), raisedIn: z.int(), since: z.string(), message: z.string() }))
    .describe("Those of its condition that have not ended"),
  readError: z.string().optional().describe("Why its `read` fails, which leaves its alarm as it was"),
  reading: z
    .object({ ledger: z.int(), result: z.unknown() })
    .optional()
    .describe("What its `read` last gave. Only the replica that reads the network has it"),
  fault,
});

export const sinkStatusSchema = z.object({ ...backlog, fault });

const workerStatusSchema = z.object({
  state: z.enum([
    "starting",
    "waiting",
    "due",
    "verifying",
    "paused",
    "breaker-open",
    "needs-attention",
    "ended",
    "set-aside",
  ]),
  nextDueMs: z.int().optional().describe("In ledger time"),
  pending: z.int().describe("Windows whose event has come, and whose due time has not"),
  owed: z.int().describe("Windows that wait to be fired"),
  unknown: z.int().describe("Windows whose fate a person must decide"),
  held: z.int().describe("Windows from before an edit, which a person must release or give up"),
  givenUp: z.int().describe("Windows that are tried no more, unless a person asks"),
  paused: orderSchema.optional(),
  ended: orderSchema.optional().describe("Set if it was ended by an order, and so stays ended until it is started"),
  waitingFor: z.string().optional().describe("Why its windows wait for the worker that goes first"),
  error: z.string().optional(),
  fault,
  revision: z.string().optional(),
  breaker: breakerSchema,
  backstops: z.array(z.string()),
});

const backstopStatusSchema = z
  .object({
    cancelled: z.boolean(),
    standingDown: z.string().optional().describe("Why it would make no call now"),
    manifestError: z.string().optional().describe("Why the last fetch of its `manifestUrl` brought nothing usable"),
    windowsWatched: z.int(),
    windowsWaiting: z.int(),
    windowsNoIntervention: z.int(),
    windowsPrimaryWon: z.int(),
    interventions: z.int(),
    submissionFailures: z.int(),
    notificationFailures: z.int(),
    fault,
  })
  .describe("The counts are this replica's, since it started");

const readOnly = z.boolean().describe("True for what the config file declares, or a `manifestUrl` supplies");

export const specViewSchema = z.object({
  id: z.string(),
  spec: specInputSchema,
  readOnly,
  status: z.object({ fault }).optional(),
});
export const sinkViewSchema = z
  .looseObject({ id: z.string(), type: z.string(), readOnly, status: sinkStatusSchema })
  .describe("With its settings. Addresses and credentials read [redacted]");
export const monitorViewSchema = z.object({ ...monitorSchema.shape, readOnly, status: monitorStatusSchema });
export const workerViewSchema = z.object({ ...workerConfigSchema.shape, readOnly, status: workerStatusSchema });
export const backstopViewSchema = z.object({ ...backstopSchema.shape, readOnly, status: backstopStatusSchema });

export const sinkTestSchema = z.object({
  delivered: z.boolean().describe("Whether the receiver accepted the test"),
  error: z.string().optional().describe("Why it did not"),
});

export type SinkTest = z.output<typeof sinkTestSchema>;
export type MonitorBody = z.input<typeof monitorSchema>;
export type Fault = z.output<typeof faultSchema>;
export type Sink = z.output<typeof sinkViewSchema>;
export type Monitor = z.output<typeof monitorViewSchema>;
export type Worker = z.output<typeof workerViewSchema>;
export type Backstop = z.output<typeof backstopViewSchema>;
