import { getOrAdd } from "../../base/get-or-add.js";
import type { RegisteredWorker } from "../../workers/definition/registration.js";
import type { Revision } from "../../workers/definition/revision.js";
import type { Worker } from "../../workers/definition/worker-schema.js";
import type { Schedule } from "../../workers/triggers/schedule.js";
import { scheduleOf } from "../../workers/triggers/time.js";

/** A time worker whose calls this daemon may have to pay for. */
export interface Payer {
  readonly worker: Worker;
  readonly revision: Revision;
  readonly schedule: Schedule;
}

/** The workers that call one function of one contract. One simulation serves for them all. */
export interface FeeTarget {
  readonly payers: Payer[];
  /** In ledger time. */
  lookAtMs: number;
  /** Looks in a row that gave no estimate. */
  failures: number;
}

const termsOf = ({ payers }: FeeTarget) =>
  JSON.stringify(payers.map(({ worker, revision }) => [revision.hash, worker.feeBump, worker.limits]));

/** A target whose workers are as they were keeps its turn, so that one edit does not have every target looked at. */
export function feeTargets(
  workers: readonly RegisteredWorker[],
  backstopped: ReadonlySet<string>,
  before: ReadonlyMap<string, FeeTarget>,
): Map<string, FeeTarget> {
  const targets = new Map<string, FeeTarget>();
  for (const { worker, revisions } of workers) {
    const revision = revisions.at(-1);
    const schedule = scheduleOf(revision?.trigger);
    if (!revision || !schedule || (worker.role !== "run" && !backstopped.has(worker.id))) continue;
    const key = `${revision.targetContractId} ${revision.functionName}`;
    const target = getOrAdd(targets, key, () => ({ payers: [], lookAtMs: 0, failures: 0 }));
    target.payers.push({ worker, revision, schedule });
  }
  for (const [key, target] of targets) {
    const known = before.get(key);
    if (known && termsOf(known) === termsOf(target)) targets.set(key, { ...known, payers: target.payers });
  }
  return targets;
}
