// Brings a store that has lost part of its operator's log back in line with the account, from a published manifest.
import { InputError } from "../../base/errors.js";
import type { LedgerHistory } from "../../chain/ledger/history.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { ResourceStore } from "../../store/app/resource-store.js";
import type { Database } from "../../store/database/database.js";
import { SqlLogStore } from "../../store/verify/log-store.js";
import { SqlBreakerStore } from "../../store/workers/breaker-store.js";
import { firstHeldFor, lastClosedByHand } from "../../store/workers/reopen.js";
import { SqlWorkerStore } from "../../store/workers/worker-store.js";
import { readAnchor } from "../../verify/anchors/anchor.js";
import { changesFor, type Log, lengthsByHash, refusedLog, replay } from "../../verify/anchors/log.js";
import type { PublishedLog } from "../../verify/anchors/log-schema.js";
import { type Trace, traceAnchors } from "../../verify/anchors/trace.js";
import { onOtherNetwork } from "../../workers/definition/ownership.js";
import { recordsById } from "../../workers/definition/registration.js";
import { firstDifference, hasCooldown, type Revision } from "../../workers/definition/revision.js";
import { termFields } from "../../workers/definition/worker-fields.js";
import { revisionsOf, toManifest } from "../../workers/definition/worker-schema.js";
import { UNACCOUNTED } from "../../workers/runner/review.js";
import { emptyBook } from "../../workers/windows/empty-book.js";
import type { Amendment, WorkerRecord } from "../../workers/worker-store.js";
import { runBy } from "../engine/resources/resources.js";
import type { Manifest } from "./manifest-schema.js";

export interface RecoveryContext {
  readonly database: Database;
  /** The network's name in the config. */
  readonly network: string;
  readonly passphrase: string;
  readonly client: SorobanRpcClient;
  readonly history: LedgerHistory;
}

interface Changed extends Pick<WorkerRecord, "workerId" | "revisions"> {
  /** Set if a person has closed one of its windows. None up to this ledger is then opened again. */
  readonly closedThrough: number | undefined;
}

export interface Recovered {
  readonly ledger: number;
  /** The workers whose stored revisions were changed, or whose held windows were given back. */
  readonly changed: readonly Changed[];
}

/** The part of a published log that the account's newest anchor stands for. */
async function anchoredPart(published: PublishedLog, { passphrase, client, history }: RecoveryContext, tip: number) {
  const { operator } = published;
  const whole = { passphrase, operator, entries: published.entries };
  const account = await readAnchor(client, operator, { minLedger: tip });
  const trace: Trace = await traceAnchors(whole, published.anchors, { history, account });
  if (!trace.isNewest || !account.anchor) {
    const has = account.anchor ? `has a newer anchor, from ledger ${account.anchor.ledger}` : "has no anchor";
    throw new InputError(
      "outdated_manifest",
      `The account ${operator} ${has}, so the log cannot be taken from this manifest`,
      {
        hint: "A backstop's `sidereal manifest` may have a newer one. Without any, see `sidereal anchors restart`.",
      },
    );
  }
  return { log: { ...whole, entries: whole.entries.slice(0, lengthsByHash(whole).get(account.anchor.hash)) }, trace };
}

/** Each worker of the log, with the terms of its revisions from the manifest or the store. */
function loggedRevisions(log: Log, manifest: Manifest, records: ReadonlyMap<string, WorkerRecord>) {
  const published = new Map(manifest.workers.map((worker) => [worker.id, worker.revisions ? revisionsOf(worker) : []]));
  return [...replay(log)].map(([workerId, { revisions: ranges, isStopped }]) => {
    const stored = records.get(workerId)?.revisions ?? [];
    const known = new Map([...stored, ...(published.get(workerId) ?? [])].map((revision) => [revision.hash, revision]));
    const own = ranges.map(({ hash, activeUntil }): Revision => {
      const revision = known.get(hash);
      if (revision) return { ...revision, activeUntil };
      throw new InputError("partial_manifest", `Neither the manifest nor the store has a revision of ${workerId}`, {
        hint: "Use a manifest of all the operator's workers.",
      });
    });
    // Only the store can vouch for what another key promised under the same id.
    const first = own[0]?.activeFrom ?? Infinity;
    const earlier = stored.filter(({ operator, activeFrom }) => operator !== log.operator && activeFrom < first);
    const ended = earlier.map((each) => ({ ...each, activeUntil: Math.min(each.activeUntil ?? Infinity, first - 1) }));
    const revisions = own.length > 0 ? [...ended, ...own] : earlier;
    if (changesFor(log, [{ workerId, revisions }]).length > 0) throw refusedLog(log, `it misstates ${workerId}`);
    return { workerId, revisions, isStopped };
  });
}

/** A worker that was made through the API has its definition in the store too, which would otherwise undo the edits. */
async function updateDefinitions(transaction: Database, operator: string, workers: readonly Changed[]) {
  const store = new ResourceStore(transaction);
  const revised = new Map(workers.map(({ workerId, revisions }) => [workerId, revisions]));
  for (const { kind, id, body } of await store.all()) {
    const revisions = kind === "workers" && runBy(body) === operator ? revised.get(id) : undefined;
    const last = revisions?.at(-1);
    if (!revisions || !last) continue;
    const published = { ...toManifest({ id, network: "" }, revisions), spec: Object(body).spec && last.spec };
    const terms = Object.keys(termFields).map((field) => [field, Reflect.get(published, field)]);
    await store.write({ kind, id, body: { ...Object(body), ...Object.fromEntries(terms) } });
  }
}

async function openBreakers(transaction: Database, operator: string, workerIds: readonly string[], tip: LedgerStamp) {
  const when = { ledger: tip.sequence, occurredAtUnix: tip.closeTime, windowId: null };
  const cause = { reason: "no-price", message: "The recovered log has it open" } as const;
  for (const workerId of workerIds)
    await new SqlBreakerStore(transaction).recordTrip({ workerId, operator, ...when, ...cause }, 1);
}

/** Writes all or nothing. No daemon of the operator may be running, since it would go on with what it had. */
export async function recoverLog(
  manifest: Manifest,
  published: PublishedLog,
  context: RecoveryContext,
): Promise<Recovered> {
  const { database, network, passphrase, client, history } = context;
  const { operator } = published;
  const store = new SqlWorkerStore(database);
  const { sequence, closeTime } = await client.latest();
  const tip = { sequence, closeTime };
  const { log, trace } = await anchoredPart(published, context, sequence);
  const records = await recordsById(store, network);
  const elsewhere = await store.elsewhere(network);
  const logged = loggedRevisions(log, manifest, records);
  const loggedIds = new Set(logged.map(({ workerId }) => workerId));
  // One that this store has registered since keeps its revisions, which are anchored next.
  const unlogged = [...records.values()].filter(({ workerId, owned }) => owned && !loggedIds.has(workerId));

  const { unaccountedThrough = 0 } = await new SqlLogStore(database).get({ network, operator }, passphrase);
  const amendments = new Map<string, Amendment>();
  const changed: Changed[] = [];
  for (const { workerId, revisions } of [...logged, ...unlogged]) {
    const other = elsewhere.get(workerId);
    if (other !== undefined) throw onOtherNetwork({ id: workerId, network }, other);
    const stored = records.get(workerId);
    const held = await firstHeldFor(database, workerId, operator, UNACCOUNTED);
    const from = Math.min(firstDifference(stored?.revisions ?? [], revisions), held ?? Infinity);
    if (from === Infinity && (stored?.owned || revisions.length === 0 || !loggedIds.has(workerId))) continue;
    const before = from <= sequence ? (await emptyBook(history, from)).through : undefined;
    const position = stored?.position ?? { through: before ?? tip };
    let closed: LedgerStamp | undefined = before && (await lastClosedByHand(database, workerId, before.sequence));
    // A closed window had the store's terms, so its counterpart can lie anywhere in the time that was held.
    const isWidened = closed && closed.sequence < unaccountedThrough && !hasCooldown(revisions.at(-1));
    if (isWidened) closed = (await emptyBook(history, unaccountedThrough + 1)).through;
    const reopenAfter = stored && (isWidened ? closed : before);
    amendments.set(workerId, () => ({ owned: true, revisions, position, reopenAfter }));
    changed.push({ workerId, revisions, closedThrough: closed?.sequence });
  }

  const write = async (transaction: Database) => {
    if ((await new SqlWorkerStore(transaction).runningOperators(network)).has(operator)) {
      throw new InputError("daemon_running", `A daemon with the key of ${operator} is running on this store`, {
        hint: "Stop every replica, recover, and start them again. One that was killed counts as running for leaseMs.",
      });
    }
    await new SqlWorkerStore(transaction).amend(network, amendments);
    await updateDefinitions(transaction, operator, changed);
    const stopped = logged.filter(({ isStopped }) => isStopped).map(({ workerId }) => workerId);
    await openBreakers(transaction, operator, stopped, tip);
    const logs = new SqlLogStore(transaction);
    const { version } = await logs.get({ network, operator }, passphrase);
    await logs.save({ network, operator }, { ...log, trace, isOwn: true, version });
  };
  await database.insistently((transaction) => transaction.exclusively("resources", write));
  return { ledger: trace.anchors.at(-1)?.ledger ?? 0, changed };
}
