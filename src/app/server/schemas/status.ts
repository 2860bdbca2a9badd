import { z } from "zod";
import { concernCountSchema, concernSchema, MAX_CONCERNS } from "./concerns.js";
import { networkSchema } from "./networks.js";
import { backstopViewSchema, faultSchema, monitorViewSchema, sinkStatusSchema, workerViewSchema } from "./resources.js";

export const statusSchema = z.object({
  version: z.string(),
  startedAt: z.int().describe("Unix milliseconds"),
  demoReceiver: z.string().optional().describe("Only in `sidereal demo`: the URL of a webhook receiver that it runs"),
  ready: z.boolean(),
  concerns: z
    .array(concernSchema)
    .describe(`The gravest ${MAX_CONCERNS}, as /v1/concerns gives them. Empty if all is well`),
  concernCounts: z.array(concernCountSchema).describe("How many there are in all. A count of 0 is left out"),
  problems: z.array(z.string()).describe("What keeps this replica from its work"),
  faults: z
    .array(z.object({ kind: z.string(), id: z.string(), ...faultSchema.shape }))
    .describe("What is wrong with resources that were made through the API. The replica is ready all the same"),
  networks: z.array(networkSchema),
  monitors: z.array(monitorViewSchema.pick({ id: true, network: true, status: true })),
  sinks: z.array(z.object({ id: z.string(), type: z.string(), status: sinkStatusSchema })),
  deadLetters: z.int().describe("How many there are in all, also for sinks that are gone"),
  workers: z.array(
    workerViewSchema.pick({ id: true, network: true, role: true, operator: true, functionName: true, status: true }),
  ),
  backstops: z.array(backstopViewSchema.pick({ subscriptionId: true, workerId: true, status: true })),
});

export type Status = z.output<typeof statusSchema>;
