// What can be told of a network's workers and backstops from the key and the store, without the chain.
import { registerBackstop } from "../../../backstop/subscription.js";
import { InputError } from "../../../base/errors.js";
import type { SqlWorkerStore } from "../../../store/workers/worker-store.js";
import { leaderOf } from "../../../workers/definition/after.js";
import { checkTogether } from "../../../workers/definition/check-worker.js";
import { type Authority, type Origin, onOtherNetwork, setsTerms } from "../../../workers/definition/ownership.js";
import { recordsById } from "../../../workers/definition/registration.js";
import type { Worker } from "../../../workers/definition/worker-schema.js";
import type { WorkerRecord } from "../../../workers/worker-store.js";
import type { BackstopConfig, Resources } from "../../config/config-schema.js";
import { type Faults, faultOf } from "../resources/faults.js";
import { reviewWorkers } from "./worker-rules.js";

/** What the store knows that bears on a network's workers. */
export interface Registry extends Authority {
  readonly records: ReadonlyMap<string, WorkerRecord>;
  /** The workers of other networks, each with its network. */
  readonly elsewhere: ReadonlyMap<string, string>;
}

export async function readRegistry(
  store: SqlWorkerStore,
  network: string,
  operator: string | undefined,
): Promise<Registry> {
  return {
    operator,
    running: await store.runningOperators(network),
    records: await recordsById(store, network),
    elsewhere: await store.elsewhere(network),
  };
}

export function refusedBackstop({ subscriptionId }: BackstopConfig, problem: string): InputError {
  return new InputError("invalid_backstop", `Backstop ${subscriptionId}: ${problem}`);
}

function checkBackstop(backstop: BackstopConfig, { operator }: Registry): void {
  const result = registerBackstop(backstop);
  if (!result.ok) throw refusedBackstop(backstop, result.errors.join("; "));
  if (!operator)
    throw refusedBackstop(
      backstop,
      "it signs with its own key: set SIDEREAL_OPERATOR_SECRET, or give its network a signer",
    );
}

function checkWorker(worker: Worker, registry: Registry, origin: Origin | undefined): void {
  checkTogether([{ ...worker, after: undefined }], registry.operator);
  const registeredOn = registry.elsewhere.get(worker.id);
  if (registeredOn !== undefined) throw onOtherNetwork(worker, registeredOn);
  if (origin) setsTerms(worker, registry.records.get(worker.id), registry, origin);
}

/** The worker with those that it waits for, as far as they are on its network. */
function lineOf(worker: Worker, workers: ReadonlyMap<string | undefined, Worker>): Worker[] {
  const line = new Set([worker]);
  for (const follower of line) line.add(workers.get(leaderOf(follower)) ?? worker);
  return [...line];
}

/**
 * Adds to `faults`, and gives the rest of a network's resources, each worker with its `catchUp`.
 *
 * @param originOf Undefined for a worker whose right to its id is not in question.
 */
export function screenWorkers(
  resources: Resources,
  registry: Registry,
  faults: Faults,
  originOf: (worker: Worker) => Origin | undefined,
): Resources {
  const { reviewed, refusals } = reviewWorkers(resources.workers, [...registry.records.values()]);
  for (const worker of reviewed) {
    const name = { kind: "workers", id: worker.id } as const;
    faults.check(name, () => checkWorker(worker, registry, originOf(worker)));
    if (refusals.has(worker.id)) faults.add(faultOf(name, refusals.get(worker.id)));
  }
  const { workers } = faults.sound({ ...resources, workers: reviewed });
  const named = new Map(workers.map((worker) => [worker.id, worker]));
  for (const worker of workers.filter(({ after }) => after !== undefined)) {
    faults.check({ kind: "workers", id: worker.id }, () => checkTogether(lineOf(worker, named), registry.operator));
  }
  for (const backstop of resources.backstops) {
    faults.check({ kind: "backstops", id: backstop.subscriptionId }, () => checkBackstop(backstop, registry));
  }
  return faults.sound({ ...resources, workers: reviewed });
}
