import { InputError, messageOf } from "../../base/errors.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { billedOperations } from "../../submit/fees/bidder.js";
import { simulateCall } from "../../submit/simulation/simulate.js";
import { checkTerms, sampleArgs } from "../../workers/definition/check-worker.js";
import type { Worker } from "../../workers/definition/worker-schema.js";
import { roughXlm } from "../../workers/forecast/fee-limits.js";
import { ASSUMED_WORK_FEE } from "../../workers/forecast/next-call.js";
import { rentFor } from "../../workers/forecast/rent.js";
import { ledgersIn } from "../../workers/forecast/rent-settings.js";
import type { Surveyor } from "../../workers/forecast/survey.js";
import { type WorkRates, workFee } from "../../workers/forecast/work-fee.js";
import type { CheckContext } from "../../workers/triggers/trigger-kind.js";
import { DAY_MS } from "../health/notice-day.js";
import { type Figures, MONTH_DAYS } from "./cost-row.js";

export interface Estimating {
  readonly client: SorobanRpcClient;
  readonly checking: CheckContext;
  readonly surveyor: Surveyor;
  readonly rates: () => Promise<WorkRates>;
  /** What a place in a ledger costs now. */
  readonly bid: () => Promise<number>;
  /** The keys of the entries whose rent is in another row already. An entry pays rent once, however many call it. */
  readonly rentCounted: Set<string>;
}

/** A builder is the user's code: whatever it throws is a fault of that worker alone. */
function withTamedBuilder(worker: Worker): Worker {
  const build = worker.buildArgs;
  if (!build) return worker;
  const buildArgs: typeof build = (state) => {
    try {
      const args = build(state);
      // The encoder refuses a promise, whose rejection would then end the process.
      if (args instanceof Promise) args.catch(() => undefined);
      return args;
    } catch (error) {
      throw new InputError("invalid_arguments", `buildArgs threw: ${messageOf(error)}`);
    }
  };
  return { ...worker, buildArgs };
}

/** Undefined if the arguments are known only when a window opens. */
async function simulate(worker: Worker, { client, checking }: Estimating) {
  const terms = worker.revisions?.at(-1) ?? (await checkTerms(withTamedBuilder(worker), checking));
  const encodedArgs = await sampleArgs(worker.id, terms, checking.tip);
  const { operator: source, targetContractId: contractId, functionName } = worker;
  const call = encodedArgs && { source, contractId, functionName, encodedArgs };
  return call && { call, simulation: await simulateCall(client, call) };
}

/** @param callsPerMonth Undefined if no schedule tells it. */
export async function fromSimulation(
  worker: Worker,
  callsPerMonth: number | undefined,
  estimating: Estimating,
): Promise<Figures> {
  const { client, surveyor, rentCounted } = estimating;
  const { call, simulation } = (await simulate(worker, estimating)) ?? {};
  if (simulation?.status === "failed") return { basis: "unknown", note: simulation.reason };
  const survey = await surveyor.survey(worker.targetContractId, simulation);
  const isSimulated = call && simulation?.status === "ok";
  const rates = isSimulated && { ...survey.settings, ...(await estimating.rates()) };
  const work = rates ? await workFee(client, call, simulation, rates) : ASSUMED_WORK_FEE;
  const perCall =
    work + (await estimating.bid()) * billedOperations(1, worker.role === "run" && worker.feeBump !== undefined);
  const basis = survey.feeNow === undefined ? "estimate" : "simulation";
  const why = simulation ? "the contract refuses the call now" : "its arguments are not known yet";
  const source = basis === "simulation" ? "too little history" : `a typical call's fee, as ${why}`;
  if (callsPerMonth === undefined) {
    return { basis, stroopsPerCall: perCall, note: `${source}; without rent; the rate is unknown` };
  }

  if (callsPerMonth === 0) {
    return {
      basis,
      stroopsPerCall: perCall,
      callsPerMonth,
      stroopsPerMonth: 0,
      note: "it is not due in the coming year",
    };
  }

  const month = ledgersIn(MONTH_DAYS * DAY_MS, survey.settings);
  const period = month / callsPerMonth;
  const own = survey.entries.filter(({ key }) => !rentCounted.has(key));
  for (const { key } of own) rentCounted.add(key);
  // An entry that nothing extends is restored by the first call after it has lapsed, and then lives for the least TTL.
  const { minPersistentTtl } = survey.settings;
  const lapsing = own.filter(({ toppedUp }) => !toppedUp);
  const toppedUp = own.filter((entry) => entry.toppedUp);
  const rent = rentFor(toppedUp, month) + rentFor(lapsing, month * Math.min(1, minPersistentTtl / period));
  // Each extension also pays for writing the new TTL. Contracts commonly extend themselves at most once a day.
  const extendsItself = isSimulated && toppedUp.length === own.length;
  const extensions = extendsItself ? Math.min(callsPerMonth, MONTH_DAYS) : 0;
  const ttlWrites = extensions * own.reduce((sum, { extensionFee }) => sum + extensionFee, 0);
  const stroopsPerMonth = callsPerMonth * perCall + rent + ttlWrites;
  const note = rent >= 1 ? `${source}; with rent of ${roughXlm(rent)} a month` : source;
  return { basis, callsPerMonth, stroopsPerCall: stroopsPerMonth / callsPerMonth, stroopsPerMonth, note };
}
