import { z } from "zod";

const ledger = z.int().min(2).max(0xffffffff);

export const replayRequestSchema = z.strictObject({
  from: ledger,
  to: ledger.optional().describe("Inclusive. Default: the last ledger that has been read"),
  sink: z.string().optional().describe("Default: all of the monitor's"),
});

export const replaySchema = z.object({
  id: z.int(),
  network: z.string(),
  monitor: z.string(),
  sink: z.string().optional(),
  fromLedger: z.int(),
  toLedger: z.int().optional().describe("Absent while the monitor catches up from its startLedger"),
  nextLedger: z.int(),
  heldFrom: z.int().optional().describe("Of a look-back: the first ledger whose alerts wait behind the old ones"),
  state: z.enum(["running", "done", "cancelled"]),
  matches: z.int(),
  problem: z.string().optional().describe("Why it is not getting on"),
});
