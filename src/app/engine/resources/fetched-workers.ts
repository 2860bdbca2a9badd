// The workers that backstops have fetched from a `manifestUrl`. They are stored beside the API's resources, so that
// every replica has them, and has them still when their operator is down.
import type { StoredResource } from "../../../store/app/resource-store.js";
import { type Worker, workerConfigSchema } from "../../../workers/definition/worker-schema.js";
import type { Resources } from "../../config/config-schema.js";

const KIND = "fetched";

export interface Fetched {
  readonly worker: Worker;
  /** The operator's account had anchored these very revisions. */
  readonly isAnchored: boolean;
}

export function fetchedRow(body: Fetched): StoredResource {
  return { kind: KIND, id: body.worker.id, body };
}

/** By worker. One that no longer passes its check is left out, and is fetched again. */
export function fetchedIn(rows: readonly StoredResource[]): Map<string, Fetched> {
  const fetched = new Map<string, Fetched>();
  for (const { kind, id, body } of rows) {
    const worker = kind === KIND ? workerConfigSchema.safeParse(Object(body).worker).data : undefined;
    if (worker) fetched.set(id, { worker, isAnchored: Object(body).isAnchored === true });
  }
  return fetched;
}

/** A worker that is listed as well says who hears of it and what it may cost, and its guards come first. */
export function withListed(fetched: Worker, listed: Worker | undefined): Worker {
  if (!listed) return fetched;
  const { notify, limits, guards = fetched.guards } = listed;
  return { ...fetched, notify, limits, guards };
}

/** Gives the resources with the fetched workers that a backstop asks for, and those workers' ids. */
export function withFetched(resources: Resources, fetched: ReadonlyMap<string, Fetched>) {
  const workers = new Map(resources.workers.map((worker) => [worker.id, worker]));
  const inUse = new Set<string>();
  for (const { workerId, manifestUrl } of resources.backstops) {
    const { worker } = (manifestUrl && fetched.get(workerId)) || {};
    const listed = workers.get(workerId) ?? worker;
    const isSame =
      listed?.role === "verify" && listed.operator === worker?.operator && listed.network === worker.network;
    if (!isSame || inUse.has(workerId)) continue;
    workers.set(workerId, withListed(worker, workers.get(workerId)));
    inUse.add(workerId);
  }
  return { resources: inUse.size > 0 ? { ...resources, workers: [...workers.values()] } : resources, inUse };
}
