// What a daemon asks of a worker beyond its schema. It depends on the store, as what was once registered goes on running.

import { InputError } from "../../../base/errors.js";
import { isUnedited } from "../../../workers/definition/registration.js";
import type { Worker } from "../../../workers/definition/worker-schema.js";
import { kindOf } from "../../../workers/triggers/kinds.js";
import { startAtMistake } from "../../../workers/triggers/start-at.js";
import type { WorkerRecord } from "../../../workers/worker-store.js";
import { type Finding, mistake, warning } from "../../health/inspect/finding.js";

const CHOOSE_CATCH_UP = [
  "choose its catchUp, which says what is called after an outage.",
  "catchUp: fire-all makes a call for each window, for a contract that does one period's work a call, as a payroll does.",
  "catchUp: fire-once makes one call for them all, for a contract that does all its due work at once.",
].join("\n");

interface Objection {
  readonly problem: string;
  readonly refuses: boolean;
}

const lacksCatchUp = ({ role, catchUp, trigger }: Worker) =>
  role === "run" && catchUp === undefined && !kindOf(trigger).ignoresCatchUp;

/** The last revision of each worker that is fired from this store. One that was only verified has made no choice. */
function firedRevisions(records: readonly WorkerRecord[]) {
  return new Map(records.filter(({ owned }) => owned).map(({ workerId, revisions }) => [workerId, revisions.at(-1)]));
}

function review(workers: readonly Worker[], records: readonly WorkerRecord[]) {
  const fired = firedRevisions(records);
  return workers.map((given) => {
    const last = fired.get(given.id);
    const worker = last && lacksCatchUp(given) ? { ...given, catchUp: last.catchUp } : given;
    const objections: Objection[] = lacksCatchUp(worker) ? [{ problem: CHOOSE_CATCH_UP, refuses: true }] : [];
    const problem = startAtMistake(worker.trigger);
    if (problem) {
      // Another operator's worker has to be verified on the schedule that it really has.
      const stands = worker.role === "verify" || (last !== undefined && isUnedited(worker, last));
      objections.push({ problem, refuses: !stands });
    }
    return { worker, objections };
  });
}

/** Gives a network's workers as they are to be registered, each with a `catchUp`, and why any must not be. */
export function reviewWorkers(workers: readonly Worker[], records: readonly WorkerRecord[]) {
  const reviews = review(workers, records);
  const refused = reviews.flatMap(({ worker, objections }) => {
    const refusal = objections.find(({ refuses }) => refuses);
    return refusal ? [{ id: worker.id, problem: refusal.problem }] : [];
  });
  const hint = refused.length > 1 ? `\`sidereal check\` lists the other ${refused.length - 1} to correct.` : undefined;
  const refusals = new Map(
    refused.map(({ id, problem }) => [id, new InputError("invalid_worker", `Worker ${id}: ${problem}`, { hint })]),
  );
  return { reviewed: reviews.map(({ worker }) => worker), refusals };
}

/** What `reviewWorkers` would refuse, and what it would let stand. Without `records` it is not known which workers are new. */
export function workerRuleFindings(workers: readonly Worker[], records?: readonly WorkerRecord[]): Finding[] {
  return review(workers, records ?? []).flatMap(({ worker, objections }) =>
    objections.map(({ problem, refuses }): Finding => {
      const subject = `worker ${worker.id}`;
      const detail = problem.replaceAll("\n", " ");
      if (!refuses) return warning(subject, `its schedule stands as written, but ${detail}`);
      if (!records) return warning(subject, `refused, unless the store has it as it is: ${detail}`);
      return mistake(subject, detail);
    }),
  );
}
