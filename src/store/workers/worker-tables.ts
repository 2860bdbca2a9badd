import { type Generated, type Selectable, sql, type Updateable } from "kysely";
import { inPieces } from "../../base/in-pieces.js";
import type { OwedWindow } from "../../workers/windows/window.js";
import type { StoredWindow, WindowState, WorkerRecord } from "../../workers/worker-store.js";
import type { Database } from "../database/database.js";

export type SubmissionStatus = "pending" | "succeeded" | "failed" | "expired" | "unknown";

export interface WorkerTables {
  workers: {
    worker_id: string;
    network: string;
    owned: number;
    /** Rises whenever the book that a reader holds goes out of date. */
    version: number;
    /** Rises each time that the row is locked. */
    changes: Generated<number>;
    revisions: string;
    position: string;
    /** The last ledger in which a journalled call succeeded. Nothing is claimed until the book has read it. */
    landed_ledger: number;
    cleared_ledger: number;
    swept_ledger: number;
    /** The newest `closed_ledger` of its windows. */
    closed_ledger: Generated<number>;
    /** Set while the runner has to compare its closed windows with the calls of others. */
    closings_due: Generated<number>;
  };
  windows: {
    seq: Generated<number>;
    window_id: string;
    worker_id: string;
    network: string;
    queue: string;
    condition_ledger: number;
    body: string;
    state: WindowState;
    doubted: number;
    tries: string;
    /** Its tries as they stood when a person first had them counted afresh. */
    earlier_tries: string | null;
    /** If it opened while its worker was paused: the ledger in which that ended. */
    paused_until: number | null;
    landed: string | null;
    settled_ledger: number | null;
    settlement: string | null;
    resolution: string | null;
    /** If a person closed it as settled, and another window could take its call: the tip at that time. */
    closed_ledger: number | null;
    refused_ledger: number | null;
    called_ledger: number | null;
    /** Why it is held, or has lapsed. */
    reason: string | null;
    approved: string | null;
    /** Its worker's `changes` when it was last written. */
    changed_at: number;
    created_at: number;
  };
  /** `window_id` is set until the key's record says how that window ended. */
  item_keys: { worker_id: string; item_key: string; window_id: string | null; body: string };
  window_excuses: { window_id: string; ledger: number; code: number; reason: string };
  /** Only live claims have a row, which is also the lease on its source account. */
  claims: {
    seq: Generated<number>;
    network: string;
    worker_id: string;
    queue: string;
    window_id: string;
    operator: string;
    source_account: string;
    subscription_id: string | null;
    lease_until: number;
    submission: number | null;
  };
  anchor_logs: {
    network: string;
    operator: string;
    own: number;
    /** Rises with each edit of a worker, and when a breaker opens or closes. */
    changes: Generated<number>;
    version: number;
    body: string;
  };
  /** The journal: a row for each sequence number that was signed. */
  submissions: {
    seq: Generated<number>;
    network: string;
    worker_id: string;
    window_id: string;
    operator: string;
    source_account: string;
    subscription_id: string | null;
    attempts: string;
    status: SubmissionStatus;
    hash: string;
    ledger: number | null;
    fee: number;
    /** What counts against the budget: the signed fee until the charge is known. */
    cost: number;
    day: number;
    created_at: number;
  };
}

export function workerTables(database: Database) {
  return database.tables<WorkerTables>();
}

/** Takes a worker's row lock for the rest of the transaction. Every write to its windows and claims does this first. */
export async function lockWorker(transaction: Database, workerId: string, options: { outdate?: boolean } = {}) {
  // A frozen replica loses a lock after 5 s. Its other connections that wait for the same one must have given up by
  // then, or each would keep it for 5 s more, while the other replicas' waiters use up their pools.
  if (transaction.dialect === "postgres") await sql`set local lock_timeout = '3s'`.execute(transaction.tables());
  return workerTables(transaction)
    .updateTable("workers")
    .set((row) => ({ version: row("version", "+", options.outdate ? 1 : 0), changes: row("changes", "+", 1) }))
    .where("worker_id", "=", workerId)
    .returningAll()
    .executeTakeFirst();
}

/** Starts every update of windows, under their worker's lock, so that readers find the rows among those that changed. */
export function updateWindows(transaction: Database, set: Updateable<WorkerTables["windows"]>) {
  const changed_at = sql<number>`(select changes from workers where workers.worker_id = windows.worker_id)`;
  return workerTables(transaction)
    .updateTable("windows")
    .set({ ...set, changed_at });
}

export async function setWorker(transaction: Database, workerId: string, set: Updateable<WorkerTables["workers"]>) {
  await workerTables(transaction).updateTable("workers").set(set).where("worker_id", "=", workerId).execute();
}

/** Tells the operators' logs that something of this worker's may have to be recorded. */
export async function outdateLogs(transaction: Database, workerId: string): Promise<void> {
  const query = workerTables(transaction);
  await query
    .updateTable("anchor_logs")
    .set((row) => ({ changes: row("changes", "+", 1) }))
    .where("network", "in", query.selectFrom("workers").select("network").where("worker_id", "=", workerId))
    .where("own", "=", 1)
    .execute();
}

export function windowsOf(database: Database, workerId: string) {
  return workerTables(database).selectFrom("windows").where("worker_id", "=", workerId);
}

export function owedIn(database: Database, workerId: string, queue: string) {
  return windowsOf(database, workerId).where("state", "=", "owed").where("queue", "=", queue);
}

export async function readWindow(database: Database, windowId: string): Promise<StoredWindow | undefined> {
  const rows = workerTables(database).selectFrom("windows").selectAll().where("window_id", "=", windowId);
  const row = await rows.executeTakeFirst();
  return row && windowFrom(row);
}

export function claimsOf(database: Database, workerId: string) {
  return workerTables(database).selectFrom("claims").where("worker_id", "=", workerId);
}

export async function claimedQueues(database: Database, workerId: string): Promise<string[]> {
  return (await claimsOf(database, workerId).select("queue").execute()).map(({ queue }) => queue);
}

/** The last ledger that holds a journalled transaction of an account, or 0. */
export async function lastSentLedger(database: Database, network: string, account: string): Promise<number> {
  const last = await workerTables(database)
    .selectFrom("submissions")
    .select((rows) => rows.fn.max("ledger").as("ledger"))
    .where("network", "=", network)
    .where("source_account", "=", account)
    .executeTakeFirst();
  return last?.ledger ?? 0;
}

export function workerFrom(row: Selectable<WorkerTables["workers"]>): WorkerRecord {
  return {
    workerId: row.worker_id,
    network: row.network,
    owned: row.owned === 1,
    revisions: JSON.parse(row.revisions),
    position: JSON.parse(row.position),
  };
}

export function windowFrom(row: Selectable<WorkerTables["windows"]>): StoredWindow {
  const window: OwedWindow = JSON.parse(row.body);
  return {
    // V8 gives each object that is spread and then extended a shape of its own, which makes a pass over many slow.
    window: Object.assign(window, { doubted: row.doubted === 1 }),
    state: row.state,
    queue: row.queue,
    tries: JSON.parse(row.tries),
    landed: row.landed === null ? undefined : JSON.parse(row.landed),
    settlement: row.settlement === null ? undefined : JSON.parse(row.settlement),
    refusedLedger: row.refused_ledger ?? undefined,
    calledLedger: row.called_ledger ?? undefined,
    approved: row.approved ?? undefined,
  };
}

/** Both databases limit the parameters of one statement. */
export const inBatches = <T>(items: Iterable<T>) => inPieces(items, 500);
