import { Document, Scalar, visit } from "yaml";
import { breathe } from "../../base/breathe.js";
import { InputError } from "../../base/errors.js";
import { getOrAdd } from "../../base/get-or-add.js";
import type { Database } from "../../store/database/database.js";
import { SqlLogStore } from "../../store/verify/log-store.js";
import { SqlWorkerStore } from "../../store/workers/worker-store.js";
import { byOperator, type WorkerTerms, withWorkers } from "../../verify/anchors/log.js";
import type { PublishedLog } from "../../verify/anchors/log-schema.js";
import type { Revision } from "../../workers/definition/revision.js";
import { revisionsOf, toManifest, type Worker } from "../../workers/definition/worker-schema.js";
import type { Config } from "../config/config-schema.js";
import { escapeVariables } from "../config/document.js";

export interface ManifestSources {
  readonly networks: ReadonlyMap<string, { readonly passphrase: string }>;
  readonly workers: readonly Worker[];
  readonly logs: Config["logs"];
  readonly database: Database | undefined;
}

interface KnownWorker {
  readonly id: string;
  readonly isStored: boolean;
}

function ownRevisions(worker: Worker): Revision[] {
  if (worker.revisions || worker.activeFrom !== undefined) return revisionsOf(worker);
  throw new InputError("unknown_worker", `Worker ${worker.id} has not been registered`, {
    hint: "`sidereal run` registers it, which fixes the ledger that it starts at.",
  });
}

/**
 * An operator's log as it is stored, or else as the config has it, with the entries that its workers need and that no
 * daemon has written yet. Undefined if the operator has none.
 */
export async function logToPublish(
  { logs, database }: Pick<ManifestSources, "logs" | "database">,
  { network, operator, passphrase }: { network: string; operator: string; passphrase: string },
  workers: readonly WorkerTerms[],
): Promise<PublishedLog | undefined> {
  const store = database && new SqlLogStore(database);
  const stored = await store?.get({ network, operator }, passphrase);
  let log = logs.find((each) => each.network === network && each.operator === operator);
  if (store && stored && stored.entries.length > 0) {
    const { entries } = stored.isOwn
      ? withWorkers(stored, await store.workersOf({ network, operator }, stored))
      : stored;
    log = { network, operator, entries: [...entries], anchors: [...stored.trace.anchors] };
  }
  return log && { ...log, entries: withWorkers({ ...log, passphrase }, workers).entries };
}

/** Plain JSON, with the workers that `choose` picks of those that are declared or stored. */
export async function buildManifest(sources: ManifestSources, choose: (known: KnownWorker[]) => KnownWorker[]) {
  const { networks, database } = sources;
  const store = database && new SqlWorkerStore(database);
  const records = (await Promise.all([...networks.keys()].map(async (id) => (await store?.workers(id)) ?? []))).flat();
  const stored = new Map(records.map((record) => [record.workerId, record]));
  const declared = new Map(sources.workers.filter(({ network }) => networks.has(network)).map((one) => [one.id, one]));
  const known = [...new Set([...declared.keys(), ...stored.keys()])].map((id) => ({ id, isStored: stored.has(id) }));

  const workers = [];
  const byNetwork = new Map<string, WorkerTerms[]>();
  for (const { id } of choose(known)) {
    const [worker, record] = [declared.get(id), stored.get(id)];
    const { network = "" } = record ?? worker ?? {};
    const revisions = record?.revisions ?? ownRevisions(worker as Worker);
    // One that was ended before it began has promised nothing.
    if (revisions.length === 0) continue;
    workers.push(toManifest({ ...worker, id, network }, revisions));
    getOrAdd(byNetwork, network, () => []).push({ workerId: id, revisions });
    await breathe();
  }
  const logs: PublishedLog[] = [];
  // Endpoints and archives stay out: their URLs often hold a key.
  const used = [...networks]
    .filter(([id]) => byNetwork.has(id))
    .map(([id, { passphrase }]) => [id, { passphrase }] as const);
  for (const [network, { passphrase }] of used) {
    for (const [operator, own] of byOperator(byNetwork.get(network) ?? [])) {
      const log = await logToPublish(sources, { network, operator, passphrase }, own);
      if (log) logs.push(log);
    }
  }
  return { networks: Object.fromEntries(used), workers, ...(logs.length > 0 && { logs }) };
}

export function manifestAsYaml(manifest: unknown): string {
  const document = new Document(manifest, { aliasDuplicateObjects: false });
  document.commentBefore = " To check these workers: sidereal verify --manifest THIS-FILE, with an export or --rpc URL";
  visit(document, {
    Scalar(role, node) {
      if (typeof node.value !== "string") return;
      if (/[^ -~]/.test(node.value)) node.type = Scalar.QUOTE_DOUBLE;
      if (role !== "key") node.value = escapeVariables(node.value);
    },
  });
  return document.toString({ lineWidth: 0 });
}

export function manifestAsJson(manifest: unknown): string {
  return JSON.stringify(manifest, (_key, value) => (typeof value === "string" ? escapeVariables(value) : value));
}
