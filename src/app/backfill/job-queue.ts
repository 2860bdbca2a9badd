import { sql } from "kysely";
import type { LedgerRange } from "../../activity/verdict.js";
import { inPieces } from "../../base/in-pieces.js";
import type { Database } from "../../store/database/database.js";

const JOBS_PER_STATEMENT = 1000;
/** graphile-worker waits e^attempts seconds before a retry, which soon becomes hours. */
const ATTEMPTS_BEFORE_RESET = 4;

/** One backfill's jobs, through graphile-worker's SQL functions, and a lease on the machines that hold them. */
export class JobQueue {
  constructor(
    private readonly database: Database,
    private readonly task: string,
  ) {}

  /** Adds the jobs that are not there yet, so that every machine may call it. */
  async add(jobs: readonly LedgerRange[]): Promise<void> {
    const { task } = this;
    for (const piece of inPieces(jobs, JOBS_PER_STATEMENT)) {
      const payloads = JSON.stringify(piece);
      await this.database.exclusively(task, (transaction) =>
        sql`select count(graphile_worker.add_job(
              ${task}, job, job_key => ${task} || ':' || (job ->> 'startLedger'), job_key_mode => 'unsafe_dedupe'))
            from json_array_elements(${payloads}::json) as job`.execute(transaction.tables()),
      );
    }
  }

  async renew(holder: string, leaseMs: number): Promise<void> {
    await sql`insert into backfill_machines (holder, alive_until) values (${holder}, ${this.database.now} + ${leaseMs})
              on conflict (holder) do update set alive_until = excluded.alive_until`.execute(this.database.tables());
  }

  /**
   * Frees the jobs of machines whose lease has ended, which graphile-worker would do only after four hours, and keeps
   * retries near. Returns how many machines were given up.
   */
  async rescue(leaseMs: number): Promise<number> {
    const query = this.database.tables();
    await sql`delete from backfill_machines where alive_until < ${this.database.now}`.execute(query);
    const { rows } = await sql<{ locked_by: string }>`
      select distinct locked_by from graphile_worker.jobs
      where task_identifier = ${this.task} and locked_at < now() - ${leaseMs} * interval '1 millisecond'
        and locked_by not in (select holder from backfill_machines)`.execute(query);
    const silent = rows.map((row) => row.locked_by);
    if (silent.length > 0) await this.release(silent);
    await sql`select count(*) from graphile_worker.reschedule_jobs(
                array(select id from graphile_worker.jobs
                      where task_identifier = ${this.task} and locked_at is null and attempts > ${ATTEMPTS_BEFORE_RESET}),
                run_at => now() + interval '1 minute', attempts => ${ATTEMPTS_BEFORE_RESET})`.execute(query);
    return silent.length;
  }

  /** Puts back what machines that have stopped still hold. */
  async release(holders: readonly string[]): Promise<void> {
    await sql`select graphile_worker.force_unlock_workers(${holders}::text[])`.execute(this.database.tables());
  }

  /** Once the work is done, removes the jobs of machines that died before they could say so. */
  async clear(): Promise<void> {
    const jobs = sql`from graphile_worker.jobs where task_identifier = ${this.task}`;
    const query = this.database.tables();
    await sql`select graphile_worker.force_unlock_workers(array(select locked_by ${jobs}))`.execute(query);
    await sql`select count(*) from graphile_worker.complete_jobs(array(select id ${jobs}))`.execute(query);
  }
}
