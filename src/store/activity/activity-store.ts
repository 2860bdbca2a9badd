import { sql } from "kysely";
import {
  type BackfillCheckpoint,
  type CheckpointStore,
  coverageOf,
  WindowSink,
  withoutReplaced,
} from "../../activity/stores.js";
import type { ActivityVerdict, LedgerRange } from "../../activity/verdict.js";
import { inPieces } from "../../base/in-pieces.js";
import { knownNetwork } from "../../chain/networks.js";
import type { Database } from "../database/database.js";

interface Ends {
  start_ledger: number;
  end_ledger: number;
}

interface Tables {
  activity_verdicts: Ends & { network: string; subject: string; read_start: number; read_end: number; verdict: string };
  backfill_checkpoints: Ends & { run: string; key: string; last_ledger: number; hash: string | null };
}

/** Far below the 32,766 parameters that SQLite allows a statement. */
const ROWS_PER_STATEMENT = 500;

/**
 * Keeps one network's activity verdicts in the store. A row depends on nothing but the ledgers that it covers, so any
 * number of machines may write it, at any time and in any order, with no lock.
 */
export class SqlVerdictSink extends WindowSink {
  private readonly network: string;

  constructor(
    private readonly database: Database,
    networkPassphrase: string,
  ) {
    super();
    this.network = knownNetwork(networkPassphrase) ?? networkPassphrase;
  }

  async inWindow({ startLedger, endLedger }: LedgerRange, subjects?: readonly string[]): Promise<ActivityVerdict[]> {
    let query = this.rows()
      .select("verdict")
      .where("start_ledger", "=", startLedger)
      .where("end_ledger", "=", endLedger);
    if (subjects && subjects.length <= ROWS_PER_STATEMENT) query = query.where("subject", "in", subjects);
    return withoutReplaced((await query.execute()).map(({ verdict }) => JSON.parse(verdict)));
  }

  protected async write(window: LedgerRange, verdicts: readonly ActivityVerdict[]): Promise<void> {
    // PostgreSQL refuses a statement that names a row twice, and writers that keep one order cannot deadlock.
    for (const piece of inPieces(withoutReplaced(verdicts), ROWS_PER_STATEMENT)) {
      const rows = piece.map((verdict) => ({
        network: this.network,
        start_ledger: window.startLedger,
        end_ledger: window.endLedger,
        subject: verdict.subject,
        read_start: coverageOf(verdict).startLedger,
        read_end: coverageOf(verdict).endLedger,
        verdict: JSON.stringify(verdict),
      }));
      await this.database
        .tables<Tables>()
        .insertInto("activity_verdicts")
        .values(rows)
        .onConflict((conflict) =>
          conflict
            .columns(["network", "start_ledger", "end_ledger", "subject", "read_start", "read_end"])
            .doUpdateSet((row) => ({ verdict: row.ref("excluded.verdict") }))
            .whereRef("activity_verdicts.verdict", "!=", "excluded.verdict"),
        )
        .execute();
    }
  }

  protected windows(): Promise<LedgerRange[]> {
    return this.rows().select(["start_ledger as startLedger", "end_ledger as endLedger"]).distinct().execute();
  }

  private rows() {
    return this.database.tables<Tables>().selectFrom("activity_verdicts").where("network", "=", this.network);
  }
}

/** Keeps a checkpoint for each backfill in the store. `run` groups those of a distributed backfill's jobs. */
export class SqlCheckpointStore implements CheckpointStore {
  constructor(
    private readonly database: Database,
    private readonly run = "",
  ) {}

  async load(key: string): Promise<BackfillCheckpoint | null> {
    const row = await this.rows().selectAll().where("key", "=", key).executeTakeFirst();
    if (!row) return null;
    const range = { startLedger: row.start_ledger, endLedger: row.end_ledger };
    return { key, range, lastProcessedLedger: row.last_ledger, hash: row.hash ?? undefined };
  }

  async save({ key, range, lastProcessedLedger, hash }: BackfillCheckpoint): Promise<void> {
    const place = { last_ledger: lastProcessedLedger, hash: hash ?? null };
    await this.database
      .tables<Tables>()
      .insertInto("backfill_checkpoints")
      .values({ run: this.run, key, start_ledger: range.startLedger, end_ledger: range.endLedger, ...place })
      // A machine that wakes after its job was taken over must not move the job back.
      .onConflict((conflict) =>
        conflict
          .columns(["run", "key"])
          .doUpdateSet(place)
          .where("backfill_checkpoints.last_ledger", "<", lastProcessedLedger),
      )
      .execute();
  }

  async clear(): Promise<void> {
    await this.database.tables<Tables>().deleteFrom("backfill_checkpoints").where("run", "=", this.run).execute();
  }

  /** Over all of the run's checkpoints. */
  async ledgersDone(): Promise<number> {
    const total = sql<number>`coalesce(sum(last_ledger + 1 - start_ledger), 0)`;
    return (await this.rows().select(total.as("done")).executeTakeFirstOrThrow()).done;
  }

  /** The first ledger of each range that is done. */
  async finished(): Promise<Set<number>> {
    const rows = await this.rows()
      .select("start_ledger")
      .where("end_ledger", "=", sql<number>`last_ledger + 1`)
      .execute();
    return new Set(rows.map((row) => row.start_ledger));
  }

  private rows() {
    return this.database.tables<Tables>().selectFrom("backfill_checkpoints").where("run", "=", this.run);
  }
}
