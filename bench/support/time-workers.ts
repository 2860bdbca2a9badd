import { defineContract, startSandbox } from "../../dist/sandbox/index.js";
import type { Schedule } from "../../dist/workers/triggers/schedule.js";

export const LEDGER_MS = 5_000;

const jobs = defineContract({
  functions: { work: { inputs: { job: "u32" }, run: (env, job: number) => env.set(`job${job}`, env.ledger.sequence) } },
});

/** A sandbox with an operator, and workers that each call one contract with a number of their own. */
export async function stageWorkers(count: number, scheduleOf: (job: number, nowMs: number) => Schedule) {
  const sandbox = await startSandbox();
  const operator = sandbox.createAccount();
  const targetContractId = sandbox.deploy(jobs);
  const nowMs = sandbox.latest.closeTime * 1000;
  const workers = Array.from({ length: count }, (_, job) => ({
    id: `worker-${job}`,
    network: "local",
    operator: operator.publicKey(),
    targetContractId,
    functionName: "work",
    args: { job },
    catchUp: "fire-once" as const,
    trigger: { kind: "time" as const, schedule: scheduleOf(job, nowMs) },
  }));
  return { sandbox, operator, workers };
}
