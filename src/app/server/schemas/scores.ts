import { z } from "zod";
import { BASES } from "../../../verify/anchors/basis.js";
import { verdictStatusSchema } from "./windows.js";

const common = { operatorId: z.string(), formulaVersion: z.string(), asOfMs: z.int(), samples: z.int() };

export const contributorSchema = z.object({
  verdict: z.object({
    id: z.string(),
    operatorId: z.string(),
    at: z.int(),
    outcome: z.enum(["success", "miss"]),
    latencyMs: z.number(),
  }),
  reason: z.enum(["miss", "slow"]),
  impact: z.number().describe("Points, zero or below"),
});

const scoreSchema = z.discriminatedUnion("status", [
  z.object({ status: z.literal("insufficient_data"), ...common, minSamples: z.int() }),
  z.object({
    status: z.literal("scored"),
    ...common,
    score: z.int().describe("0 to 1000"),
    contributors: z.array(contributorSchema).describe("The 50 costliest"),
    components: z.object({
      availability: z.number(),
      quality: z.number(),
      p95LatencyMs: z.number().nullable(),
      successes: z.int(),
      misses: z.int(),
    }),
  }),
]);

export const scorecardSchema = z.object({
  network: z.string(),
  operator: z.string(),
  workers: z.array(z.string()),
  score: scoreSchema.describe("Anyone can reproduce it from the ledger"),
  adjustedScore: scoreSchema.describe("Without the windows that this installation saw the contract refuse"),
  basis: z.enum(BASES).describe("Whether the chain has dated the terms that were judged"),
  coverage: z.object({
    ledgers: z.int().describe("How many ledgers were judged"),
    anchored: z.int().describe("How many of them were under anchored terms"),
  }),
  caveats: z.array(z.string()).describe("Why the basis is not `anchored`"),
  windows: z.record(verdictStatusSchema, z.int()),
  excused: z.int(),
  lostPoints: z.int().describe("How many windows were missed or slow. `/v1/scores/lost-points` lists them"),
  trips: z.int().describe("Of its workers' guards on this network, in the same time"),
});

export type Contributor = z.output<typeof contributorSchema>;
export type Score = z.output<typeof scoreSchema>;
export type Scorecard = z.output<typeof scorecardSchema>;
