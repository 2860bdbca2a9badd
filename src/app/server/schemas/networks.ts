import { z } from "zod";

export const endpointSchema = z.object({
  name: z.string(),
  state: z.enum(["unknown", "healthy", "behind", "rate-limited", "failing", "wrong-network"]),
  latestLedger: z.int().optional(),
  oldestLedger: z.int().optional(),
  classicEvents: z.boolean().optional(),
  error: z.string().optional(),
  calls: z.int().describe("By this replica, since it started"),
  errors: z.int(),
  latencyMs: z.number().optional().describe("A moving average of the calls that were answered"),
});

export const networkSchema = z.object({
  id: z.string(),
  passphrase: z.string(),
  state: z.enum(["starting", "live", "catching-up", "degraded", "halted", "paused", "stopped"]),
  cursor: z.int().optional().describe("The last ledger that is done"),
  tip: z.int().optional(),
  tipCloseTime: z.int().optional().describe("Of the newest ledger that this replica has seen, in Unix seconds"),
  lag: z.int().optional().describe("In ledgers"),
  holder: z.string().optional().describe("The replica that reads this network"),
  problem: z.object({ severity: z.enum(["degraded", "halted"]), code: z.string(), message: z.string() }).optional(),
  protocolVersion: z.int().optional().describe("As its nodes state it"),
  protocolWarning: z.string().optional().describe("Set when that protocol is newer than this release reads"),
  gaps: z.int(),
  endpoints: z.array(endpointSchema),
  operator: z.string().optional().describe("Absent when the daemon has no key"),
  balances: z.array(z.object({ account: z.string(), spendableStroops: z.string(), low: z.boolean() })),
});

export const gapSchema = z.object({
  network: z.string(),
  from: z.int(),
  to: z.int(),
  reason: z.enum(["history", "skip"]),
  at: z.int().describe("Unix milliseconds"),
});

const paramsSchema = z.array(z.object({ name: z.string(), type: z.string() }));

export const contractSchema = z.object({
  network: z.string(),
  contractId: z.string(),
  wasmHash: z.string().optional().describe("An asset contract has none"),
  ledger: z.int(),
  spec: z.unknown().describe("Fit to be a monitor's `spec`"),
  declarations: z.array(
    z.object({
      kind: z.enum(["function", "event", "operation", "struct", "union", "enum", "error"]),
      name: z.string().describe("What a selector calls it"),
      signature: z.string(),
      doc: z.string().optional(),
    }),
  ),
  events: z.array(z.object({ name: z.string(), schema: z.string(), params: paramsSchema })),
  functions: z.array(z.object({ name: z.string(), params: paramsSchema })),
});

export type Endpoint = z.output<typeof endpointSchema>;
export type Network = z.output<typeof networkSchema>;
export type Contract = z.output<typeof contractSchema>;
