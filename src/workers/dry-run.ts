import type { SorobanRpcClient } from "../chain/rpc/client.js";
import { RpcHistory } from "../chain/rpc/rpc-history.js";
import { messageOf, SiderealError } from "../errors.js";
import { callable } from "../watch/decode/specs/asset-spec.js";
import { SpecRegistry } from "../watch/decode/specs/import-spec.js";
import { argumentEncoder } from "./arguments.js";
import { type CheckContext, checkTerms, stateAt } from "./check-worker.js";
import { checkOracles } from "./guards/worker-guard.js";
import { checkContext } from "./registration.js";
import { createRevision, hasTerms } from "./revision.js";
import { DEFAULT_DAILY_FEE_STROOPS, isNotDue } from "./runner/retries.js";
import type { WorkerRecord } from "./runner/worker-store.js";
import { billedOperations } from "./submit/bidder.js";
import { BASE_FEE_STROOPS, type FeeConfig, feePolicy, resolveFee } from "./submit/fees.js";
import { simulateCall } from "./submit/simulate.js";
import { editWarning } from "./triggers/edit-warning.js";
import { nextDue } from "./triggers/schedule.js";
import type { Worker } from "./worker-schema.js";

export interface DryRun {
  readonly workerId: string;
  /**
   * - `ok`: the call would succeed now.
   * - `not-due`: the contract refuses with one of `notDueErrors`. `rejected`: with another code.
   * - `not-simulated`: it is valid, and its arguments depend on an event or on another program.
   * - `failed`: it traps, needs an authorization or is over a fee cap or the daily budget. `invalid`: it would not be registered.
   */
  readonly status: "ok" | "not-due" | "rejected" | "not-simulated" | "failed" | "invalid";
  readonly reason?: string;
  readonly feeStroops?: number;
  readonly nextDueMs?: number;
  readonly warnings: string[];
}

export interface DryRunOptions extends FeeConfig {
  client: SorobanRpcClient;
  /** The workers as the store has them, to which edits are compared. */
  stored?: readonly WorkerRecord[];
  signal?: AbortSignal;
}

/** The least that the worker would offer. Throws if its own limits would never let it. */
function feeOf({ role, feeBump, limits }: Worker, minResourceFee: string, options: FeeConfig): number {
  const bump = role === "run" ? feeBump : undefined;
  const maxFeeStroops = Math.min(feePolicy(options).maxFeeStroops, bump?.maxFeeStroops ?? Infinity);
  const bid = BASE_FEE_STROOPS * billedOperations(1, bump !== undefined);
  const { totalStroops } = resolveFee(minResourceFee, { ...options, maxFeeStroops }, bid);
  const budget = limits?.dailyFeeStroops ?? DEFAULT_DAILY_FEE_STROOPS;
  if (totalStroops <= budget) return totalStroops;
  throw new SiderealError("over_budget", `A fee of ${totalStroops} stroops is over the daily budget of ${budget}`);
}

async function simulate(worker: Worker, encodedArgs: string[], context: CheckContext, options: DryRunOptions) {
  const { operator: source, targetContractId: contractId, functionName } = worker;
  const spec = await context.specOf(contractId).then(callable, () => undefined);
  const call = { source, contractId, functionName, encodedArgs, spec, signal: options.signal };
  const simulation = await simulateCall(options.client, call);
  if (simulation.status === "failed") return { status: "failed", reason: simulation.reason } as const;
  if (simulation.status === "contract_rejected") {
    return { status: isNotDue(worker, simulation, spec) ? "not-due" : "rejected", reason: simulation.reason } as const;
  }
  try {
    return { status: "ok", feeStroops: feeOf(worker, simulation.minResourceFee, options) } as const;
  } catch (error) {
    return { status: "failed", reason: messageOf(error) } as const;
  }
}

async function dryRun(worker: Worker, context: CheckContext, options: DryRunOptions): Promise<DryRun> {
  const { id: workerId, trigger } = worker;
  const nowMs = context.tip.closeTime * 1000;
  const schedule = trigger.kind === "time" ? trigger.schedule : undefined;
  const nextDueMs = schedule && schedule.kind !== "after-last" ? nextDue(schedule, nowMs) : undefined;
  const result = { workerId, nextDueMs, warnings: [] as string[] };
  try {
    const terms = worker.revisions?.at(-1) ?? (await checkTerms(worker, context));
    const last = options.stored?.find((record) => record.workerId === workerId)?.revisions.at(-1);
    const warning = last && !hasTerms(last, terms) && editWarning(last.trigger, trigger, nowMs);
    if (warning) result.warnings.push(warning);
    const reading = { source: worker.operator, signal: options.signal };
    const guard = worker.guards && (await checkOracles(options.client, worker.guards, context.tip, reading));
    if (guard && !guard.ok) result.warnings.push(`Its guard would hold it back now. ${guard.reason}`);
    const revision = createRevision(workerId, { ...terms, activeFrom: 1 });
    if (revision.spec && (trigger.kind === "event" || (revision.builderHash && !revision.buildArgs))) {
      return { ...result, status: "not-simulated", reason: "Its arguments are known only when a window opens" };
    }
    const encodedArgs = (await argumentEncoder(revision))(stateAt(worker, context.tip));
    return { ...result, ...(await simulate(worker, encodedArgs, context, options)) };
  } catch (error) {
    if (options.signal?.aborted || (error instanceof SiderealError && error.retryable)) throw error;
    return { ...result, status: "invalid", reason: messageOf(error) };
  }
}

/** Checks one network's workers against the chain and simulates each one's call. It needs no key and stores nothing. */
export async function dryRunWorkers(workers: readonly Worker[], options: DryRunOptions): Promise<DryRun[]> {
  const { client, signal } = options;
  const sources = { history: new RpcHistory(client), specs: new SpecRegistry({ client, network: "" }) };
  const context = await checkContext(sources, await client.latest(signal), signal);
  const results: DryRun[] = [];
  for (const worker of workers) results.push(await dryRun(worker, context, options));
  return results;
}
