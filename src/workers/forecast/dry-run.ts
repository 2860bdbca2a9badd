import { messageOf, SiderealError } from "../../base/errors.js";
import { RpcHistory } from "../../chain/feed/rpc-history.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { callable } from "../../decode/specs/asset-spec.js";
import type { ContractSpec } from "../../decode/specs/spec.js";
import { SpecTracker } from "../../decode/specs/spec-tracker.js";
import { type FeeConfig, fitFee } from "../../submit/fees/fees.js";
import { type Simulation, simulateCall } from "../../submit/simulation/simulate.js";
import { checkTerms } from "../definition/check-worker.js";
import { checkContext } from "../definition/registration.js";
import { hasTerms } from "../definition/revision.js";
import type { Worker } from "../definition/worker-schema.js";
import { isNotDue } from "../firing/retries.js";
import { checkOracles } from "../guards/worker-guard.js";
import { trialCall } from "../items/trial-call.js";
import { editWarning } from "../triggers/edit-warning.js";
import { kindOf } from "../triggers/kinds.js";
import { nextDue } from "../triggers/schedule.js";
import { fixedScheduleOf, scheduleOf } from "../triggers/time.js";
import type { CheckContext } from "../triggers/trigger-kind.js";
import type { WorkerRecord } from "../worker-store.js";
import { feeLimitsOf, feeWarning } from "./fee-limits.js";
import type { KeepAliveConfig } from "./keeping.js";
import { type FeeForecast, forecastFee, type NextCall, periodBefore } from "./next-call.js";
import { Surveyor } from "./survey.js";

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
  /** The estimate for the next call, if it fits the worker's limits. One that does not is a warning. */
  readonly nextFee?: FeeForecast;
  readonly warnings: string[];
}

export interface DryRunOptions extends KeepAliveConfig {
  client: SorobanRpcClient;
  /** The workers as the store has them, to which edits are compared. */
  stored?: readonly WorkerRecord[];
  /** Picks the workers whose next call's fee is to be estimated. Default: none. */
  forecastFor?(worker: Worker): boolean;
  signal?: AbortSignal;
}

/** What the worker would offer now. Throws if its own limits would never let it. */
function feeOf(worker: Worker, minResourceFee: string, options: FeeConfig): number {
  const { feeMultiplier, cap, bid, budget } = feeLimitsOf(worker, options);
  const { totalStroops } = fitFee(minResourceFee, { feeMultiplier, maxFeeStroops: cap }, bid);
  if (totalStroops <= budget) return totalStroops;
  throw new SiderealError("over_budget", `A fee of ${totalStroops} stroops is over the daily budget of ${budget}`);
}

function outcomeOf(worker: Worker, simulation: Simulation, spec: ContractSpec | undefined, options: FeeConfig) {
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

/** The next due time, and whether a window may come before it. Undefined if the worker has no such time. */
function nextCallOf(
  { trigger, activeUntil = Infinity, role }: Worker,
  record: WorkerRecord | undefined,
  tip: LedgerStamp,
) {
  const schedule = scheduleOf(trigger);
  if (!schedule || activeUntil <= tip.sequence) return undefined;
  const nowMs = tip.closeTime * 1000;
  // A cooldown that has run out makes a call due now, and the one to estimate comes a whole cooldown later.
  if (schedule.kind === "after-last")
    return { tip, dueMs: nowMs + schedule.everyMs, periodMs: schedule.everyMs, owing: true };
  const dueMs = nextDue(schedule, nowMs);
  if (dueMs === undefined) return undefined;
  const unopened = record && nextDue(schedule, record.position.through.closeTime * 1000);
  const owing = role !== "run" || (unopened ?? Infinity) <= nowMs;
  return { tip, dueMs, periodMs: periodBefore(schedule, dueMs), owing };
}

async function forecast(
  worker: Worker,
  simulation: Simulation,
  call: NextCall,
  surveyor: Surveyor,
  options: DryRunOptions,
) {
  try {
    const nextFee = forecastFee(await surveyor.survey(worker.targetContractId, simulation), call);
    const warning = feeWarning(worker, nextFee, options);
    return warning ? { warning: warning.message } : { nextFee };
  } catch (error) {
    if (options.signal?.aborted) throw error;
    return { warning: `Whether its next call fits maxFeeStroops is not known: ${messageOf(error)}` };
  }
}

async function dryRun(
  worker: Worker,
  context: CheckContext,
  surveyor: Surveyor,
  options: DryRunOptions,
): Promise<DryRun> {
  const { id: workerId, trigger } = worker;
  const nowMs = context.tip.closeTime * 1000;
  const schedule = fixedScheduleOf(trigger);
  const nextDueMs = schedule && nextDue(schedule, nowMs);
  const result = { workerId, nextDueMs, warnings: [] as string[] };
  try {
    const terms = worker.revisions?.at(-1) ?? (await checkTerms(worker, context));
    const record = options.stored?.find((stored) => stored.workerId === workerId);
    const last = record?.revisions.at(-1);
    const warning = last && !hasTerms(last, terms) && editWarning(last.trigger, trigger, nowMs);
    if (warning) result.warnings.push(warning);
    const doubt = await kindOf(terms.trigger).warning?.(terms.trigger, context);
    if (doubt) result.warnings.push(doubt);
    const reading = { source: worker.operator, signal: options.signal };
    const guard = worker.guards && (await checkOracles(options.client, worker.guards, context.tip, reading));
    if (guard && !guard.ok) result.warnings.push(`Its guard would hold it back now. ${guard.reason}`);
    const trial = await trialCall(workerId, terms, context, options);
    if (trial.warning) result.warnings.push(trial.warning);
    if ("status" in trial) return { ...result, status: trial.status, reason: trial.reason };
    const { encodedArgs } = trial;
    const { operator: source, targetContractId: contractId, functionName } = worker;
    const spec = await context.specOf(contractId).then(callable, () => undefined);
    const call = { source, contractId, functionName, encodedArgs, spec, signal: options.signal };
    const simulation = await simulateCall(options.client, call);
    const outcome = outcomeOf(worker, simulation, spec, options);
    const nextCall = options.forecastFor?.(worker) ? nextCallOf(worker, record, context.tip) : undefined;
    if (!nextCall || simulation.status === "failed") return { ...result, ...outcome };
    const ahead = await forecast(worker, simulation, nextCall, surveyor, options);
    if (ahead.warning) result.warnings.push(ahead.warning);
    return { ...result, ...outcome, nextFee: ahead.nextFee };
  } catch (error) {
    if (options.signal?.aborted || (error instanceof SiderealError && error.retryable)) throw error;
    return { ...result, status: "invalid", reason: messageOf(error) };
  }
}

/** Checks one network's workers against the chain and simulates each one's call. It needs no key and stores nothing. */
export async function dryRunWorkers(workers: readonly Worker[], options: DryRunOptions): Promise<DryRun[]> {
  const { client, signal } = options;
  const sources = { history: new RpcHistory(client), specs: new SpecTracker({ client }) };
  const context = await checkContext(sources, await client.latest(signal), signal);
  const surveyor = new Surveyor(client, options);
  const results: DryRun[] = [];
  for (const worker of workers) results.push(await dryRun(worker, context, surveyor, options));
  return results;
}
