import { replay, type WorkerTerms } from "../../verify/anchors/log.js";
import type { LogStore, StoredLog } from "../../verify/anchors/log-store.js";
import { NO_TRACE } from "../../verify/anchors/trace.js";
import type { Owner } from "../../workers/channels/channel-store.js";
import type { Database } from "../database/database.js";
import { SqlBreakerStore } from "../workers/breaker-store.js";
import { SqlWorkerStore } from "../workers/worker-store.js";
import { workerTables } from "../workers/worker-tables.js";

/** The first format that has the table. */
export const LOGS_FORMAT = 17;

/** Each operator's log is one row. Takes a connection or a transaction. */
export class SqlLogStore implements LogStore {
  constructor(private readonly database: Database) {}

  async get(owner: Owner, passphrase: string): Promise<StoredLog> {
    const row = await this.rowOf(owner).select(["own", "version", "body"]).executeTakeFirst();
    const body = row ? JSON.parse(row.body) : { passphrase, entries: [], trace: NO_TRACE };
    return { ...body, operator: owner.operator, isOwn: row?.own === 1, version: row?.version ?? 0 };
  }

  /** The operators whose logs are written on this store. */
  async ownOperators(network: string): Promise<string[]> {
    const rows = workerTables(this.database).selectFrom("anchor_logs").select("operator").orderBy("operator");
    return (await rows.where("network", "=", network).where("own", "=", 1).execute()).map(({ operator }) => operator);
  }

  async stamp(owner: Owner): Promise<string> {
    const row = await this.rowOf(owner).select(["version", "changes"]).executeTakeFirst();
    return `${row?.version}/${row?.changes}`;
  }

  async workersOf({ network, operator }: Owner, log: StoredLog): Promise<WorkerTerms[]> {
    const all = await new SqlWorkerStore(this.database).workers(network);
    const isOperators = ({ revisions }: WorkerTerms) => revisions.some((revision) => revision.operator === operator);
    if (!log.isOwn) return all.filter(isOperators);
    const logged = replay(log);
    const open = await new SqlBreakerStore(this.database).openIds();
    // A copy that only names this operator is no promise of its own.
    return all
      .filter((record) => logged.has(record.workerId) || (record.owned && isOperators(record)))
      .map(({ workerId, revisions }) => ({ workerId, revisions, isStopped: open.has(workerId) }));
  }

  async save({ network, operator }: Owner, log: StoredLog): Promise<StoredLog | undefined> {
    const { passphrase, entries, trace, unaccountedThrough, isOwn, version } = log;
    const body = JSON.stringify({ passphrase, entries, trace, unaccountedThrough });
    const fields = { own: isOwn ? 1 : 0, version: version + 1, body };
    const saved = await workerTables(this.database)
      .insertInto("anchor_logs")
      .values({ network, operator, ...fields })
      .onConflict((conflict) =>
        conflict.columns(["network", "operator"]).doUpdateSet(fields).where("anchor_logs.version", "=", version),
      )
      .returning("version")
      .executeTakeFirst();
    return saved && { ...log, version: saved.version };
  }

  private rowOf({ network, operator }: Owner) {
    const logs = workerTables(this.database).selectFrom("anchor_logs");
    return logs.where("network", "=", network).where("operator", "=", operator);
  }
}
