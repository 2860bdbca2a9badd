import type { Generated } from "kysely";
import { breathe } from "../../base/breathe.js";
import type { Page, PageQuery } from "../../base/page.js";
import type {
  SaveOptions,
  StoredCheckpoint,
  StoredVerdict,
  VerdictFilter,
  VerdictStore,
} from "../../verify/verdicts/verdict-store.js";
import type { WindowVerdict } from "../../verify/verdicts/window-verdict.js";
import type { Excuse } from "../../workers/windows/excuses.js";
import { isExcusedBy } from "../../workers/windows/excuses.js";
import { originOf } from "../../workers/windows/window.js";
import type { Database } from "../database/database.js";
import { conditionsOf } from "../database/find-rows.js";
import { filteredPage } from "../database/paging.js";
import type { WorkerTables } from "../workers/worker-tables.js";
import { inBatches } from "../workers/worker-tables.js";
import { type CaseRow, caseRows, saveCases, withCases, withoutCases } from "./case-rows.js";

interface Tables extends Pick<WorkerTables, "window_excuses"> {
  window_verdicts: {
    seq: Generated<number>;
    window_id: string;
    worker_id: string;
    network: string;
    operator: string;
    status: string;
    condition_ledger: number;
    settled_ledger: number | null;
    condition_ms: number;
    verdict: string;
  };
  window_checkpoints: { worker_id: string; network: string; version: number; through_ms: number; checkpoint: string };
}

const ROWS_PER_READ = 500;

function rowOf(network: string, verdict: WindowVerdict) {
  return {
    window_id: verdict.windowId,
    worker_id: verdict.workerId,
    network,
    operator: verdict.operator,
    status: verdict.status,
    condition_ledger: verdict.conditionLedger,
    settled_ledger: verdict.settlement?.ledger ?? null,
    condition_ms: verdict.conditionTime * 1000,
    verdict: JSON.stringify(verdict),
  };
}

type Joined = { verdict: string; network: string } & { [Key in keyof Excuse]: Excuse[Key] | null };

function toVerdict({ verdict: json, network, ledger, code, reason }: Joined): StoredVerdict {
  // V8 gives each object that is spread and then extended a shape of its own, which a score would pile up.
  const verdict = Object.assign(JSON.parse(json) as WindowVerdict, { network });
  if (ledger === null || !isExcusedBy(ledger, verdict.settlement)) return verdict;
  return Object.assign(verdict, { excused: { ledger, code: code ?? 0, reason: reason ?? "" } });
}

function toCheckpoint(row: { checkpoint: string; version: number }, cases: readonly CaseRow[] = []): StoredCheckpoint {
  const stored: Omit<StoredCheckpoint, "version"> = JSON.parse(row.checkpoint);
  return { ...stored, checkpoint: withCases(stored.checkpoint, cases), version: row.version };
}

/** A window that was queued before the ledger keeps its terms, and so its verdict. */
async function discard(transaction: Database, workerId: string, from: number): Promise<void> {
  const query = transaction.tables<Tables>();
  const later = query
    .selectFrom("window_verdicts")
    .where("worker_id", "=", workerId)
    .where("condition_ledger", ">=", from);
  const verdicts = (await later.select("verdict").execute()).map((row): WindowVerdict => JSON.parse(row.verdict));
  const ids = verdicts.filter((verdict) => originOf(verdict) >= from).map(({ windowId }) => windowId);
  for (const batch of inBatches(ids))
    await query.deleteFrom("window_verdicts").where("window_id", "in", batch).execute();
}

export class SqlVerdictStore implements VerdictStore {
  constructor(private readonly database: Database) {}

  private get query() {
    return this.database.tables<Tables>();
  }

  // A checkpoint is read before its cases: if they turn out newer than it, `save` refuses its version.
  async checkpoints(network: string): Promise<StoredCheckpoint[]> {
    const rows = await this.selectCheckpoints().where("network", "=", network).execute();
    const cases = await caseRows(this.database);
    return rows.map((row) => toCheckpoint(row, cases.get(row.worker_id)));
  }

  async checkpoint(workerId: string): Promise<StoredCheckpoint | undefined> {
    const row = await this.selectCheckpoints().where("worker_id", "=", workerId).executeTakeFirst();
    return row && toCheckpoint(row, (await caseRows(this.database, workerId)).get(workerId));
  }

  save(network: string, next: StoredCheckpoint, verdicts: readonly WindowVerdict[], options: SaveOptions = {}) {
    const { checkpoint, basis, version, burst } = next;
    const { discardFrom, touched } = options;
    const fields = {
      network,
      version,
      through_ms: checkpoint.book.through.closeTime * 1000,
      checkpoint: JSON.stringify({ checkpoint: withoutCases(checkpoint), basis, burst }),
    };
    return this.database.transaction(async (transaction) => {
      const query = transaction.tables<Tables>();
      const won = await query
        .insertInto("window_checkpoints")
        .values({ worker_id: checkpoint.workerId, ...fields })
        .onConflict((conflict) =>
          conflict
            .column("worker_id")
            .doUpdateSet(fields)
            .where("window_checkpoints.version", "=", version - 1),
        )
        .returning("version")
        .executeTakeFirst();
      if (!won) return false;
      await saveCases(transaction, checkpoint, touched);
      if (discardFrom !== undefined) await discard(transaction, checkpoint.workerId, discardFrom);
      for (const batch of inBatches(verdicts)) {
        await query
          .insertInto("window_verdicts")
          .values(batch.map((verdict) => rowOf(network, verdict)))
          .onConflict((conflict) =>
            conflict
              .column("window_id")
              .doUpdateSet((row) => ({
                status: row.ref("excluded.status"),
                settled_ledger: row.ref("excluded.settled_ledger"),
                verdict: row.ref("excluded.verdict"),
              }))
              .where((row) => row("window_verdicts.status", "in", [row.val("pending"), row.ref("excluded.status")])),
          )
          .execute();
        await breathe();
      }
      return true;
    });
  }

  async add(network: string, verdict: WindowVerdict): Promise<boolean> {
    const added = await this.query
      .insertInto("window_verdicts")
      .values(rowOf(network, verdict))
      .onConflict((conflict) => conflict.column("window_id").doNothing())
      .returning("seq")
      .executeTakeFirst();
    return added !== undefined;
  }

  async excuse(excuses: readonly (Excuse & { windowId: string })[]): Promise<void> {
    for (const batch of inBatches(excuses)) {
      const rows = batch.map(({ windowId, ledger, code, reason }) => ({
        window_id: windowId,
        ledger,
        code,
        // The reason can hold a name from the contract's spec, and PostgreSQL's text has no room for a zero byte.
        reason: reason.replaceAll("\0", "\ufffd"),
      }));
      await this.query
        .insertInto("window_excuses")
        .values(rows)
        .onConflict((conflict) => conflict.column("window_id").doNothing())
        .execute();
      await breathe();
    }
  }

  async get(windowId: string): Promise<StoredVerdict | undefined> {
    const row = await this.selectVerdicts({}).where("window_verdicts.window_id", "=", windowId).executeTakeFirst();
    return row && toVerdict(row);
  }

  async straddling(workerId: string, ledger: number): Promise<StoredVerdict[]> {
    const rows = await this.selectVerdicts({ workerId }).where("settled_ledger", ">=", ledger).execute();
    return rows.map(toVerdict).filter((verdict) => originOf(verdict) < ledger);
  }

  list(query: VerdictFilter & PageQuery): Promise<Page<StoredVerdict>> {
    const { network, workerId, operator, status } = query;
    const conditions = conditionsOf({ worker_id: workerId, status, operator, network });
    const rows = this.selectVerdicts({});
    return filteredPage(this.database, { table: "window_verdicts", conditions }, rows, query, toVerdict);
  }

  /**
   * A network's verdicts whose condition ledgers closed in a range of Unix milliseconds, both ends included. They come
   * a page at a time in the order that a score counts them: newest first, then by window id.
   */
  async *newestFirst(network: string, fromMs: number, toMs: number): AsyncGenerator<StoredVerdict[]> {
    const inOrder = this.selectVerdicts({ network })
      .select(["condition_ms", "window_verdicts.window_id"])
      .orderBy("condition_ms", "desc")
      .orderBy("window_verdicts.window_id")
      .limit(ROWS_PER_READ);
    const inRange = inOrder.where("condition_ms", ">=", Math.max(0, Math.ceil(fromMs)));
    let rows = await inRange.where("condition_ms", "<=", Math.min(Number.MAX_SAFE_INTEGER, Math.floor(toMs))).execute();
    for (let last = rows.at(-1); last; last = rows.at(-1)) {
      yield rows.map(toVerdict);
      await breathe();
      // Thousands of windows can open in one ledger, and a page may end among them.
      const sameTime = inOrder.where("condition_ms", "=", last.condition_ms);
      rows = await sameTime.where("window_verdicts.window_id", ">", last.window_id).execute();
      if (rows.length === 0) rows = await inRange.where("condition_ms", "<", last.condition_ms).execute();
    }
  }

  /** The condition ledgers of the last window before a range of Unix milliseconds, and of the first after it. */
  async ledgersAround(network: string, fromMs: number, toMs: number): Promise<{ before?: number; after?: number }> {
    const nearest = async (side: "<" | ">", ms: number) => {
      const row = await this.query
        .selectFrom("window_verdicts")
        .select("condition_ledger")
        .where("network", "=", network)
        .where("condition_ms", side, Math.min(Number.MAX_SAFE_INTEGER, Math.max(0, Math.round(ms))))
        .orderBy("condition_ms", side === "<" ? "desc" : "asc")
        .limit(1)
        .executeTakeFirst();
      return row?.condition_ledger;
    };
    return { before: await nearest("<", fromMs), after: await nearest(">", toMs) };
  }

  /** The close time, in Unix milliseconds, of the newest ledger in a stored checkpoint. */
  async verifiedUntil(network: string): Promise<number | undefined> {
    const { until } = await this.query
      .selectFrom("window_checkpoints")
      .select(({ fn }) => fn.max<number | null>("through_ms").as("until"))
      .where("network", "=", network)
      .executeTakeFirstOrThrow();
    return until ?? undefined;
  }

  private selectCheckpoints() {
    return this.query.selectFrom("window_checkpoints").select(["worker_id", "checkpoint", "version"]);
  }

  private selectVerdicts({ network, workerId, operator, status }: VerdictFilter) {
    return this.query
      .selectFrom("window_verdicts")
      .leftJoin("window_excuses", "window_excuses.window_id", "window_verdicts.window_id")
      .select(["seq", "verdict", "network", "ledger", "code", "reason"])
      .where((where) => where.and({ network, worker_id: workerId, operator, status }));
  }
}
