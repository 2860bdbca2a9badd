import { silentLogger } from "../../src/base/logger.js";
import { SpecTracker } from "../../src/decode/specs/spec-tracker.js";
import { checkTogether } from "../../src/workers/definition/check-worker.js";
import { asRegistered, recordsById, registrationPlanner } from "../../src/workers/definition/registration.js";
import { parseWorker } from "../../src/workers/definition/worker-schema.js";

/** Checks workers and stores their revisions, all or none, without a daemon and so without its rules of admission. */
export async function registerWorkers({ network, client, history, store, operator }, inputs, tip) {
  const workers = inputs.map(parseWorker);
  checkTogether(workers, operator);
  const records = await recordsById(store, network);
  const specs = new SpecTracker({ client, network });
  const plan = await registrationPlanner(
    { network, history, store, operator, specs, logger: silentLogger },
    records,
    tip,
  );
  const amendments = new Map();
  for (const worker of workers) {
    const { amendment } = await plan(worker);
    if (amendment) amendments.set(worker.id, amendment);
  }
  if (amendments.size > 0)
    for (const record of await store.amend(network, amendments)) records.set(record.workerId, record);
  return asRegistered(workers, records);
}
