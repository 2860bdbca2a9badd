import { Logger as QueueLogger, run, type Task } from "graphile-worker";
import { type BackfillOptions, BackfillRunner, backfillKey } from "../../activity/backfill-runner.js";
import { readActivity } from "../../activity/reader.js";
import type { LedgerRange } from "../../activity/verdict.js";
import { assertLedgerCount, piecesOf } from "../../activity/windows.js";
import { pause, systemClock } from "../../base/clock.js";
import { InputError, messageOf, SiderealError } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";
import { SqlCheckpointStore, SqlVerdictSink } from "../../store/activity/activity-store.js";
import type { Database } from "../../store/database/database.js";
import { JobQueue } from "./job-queue.js";

const DEFAULT_JOB_LEDGERS = 10_000;
const DEFAULT_LEASE_MS = 30_000;
const MAX_JOBS = 1_000_000;

interface DistributedOptions extends Pick<BackfillOptions, "reader" | "range" | "subjects" | "onProgress"> {
  readonly networkPassphrase: string;
  readonly windowSize: number;
  /** The PostgreSQL URL that `database` was opened with. */
  readonly url: string;
  readonly database: Database;
  /** Rounded up to whole windows. */
  readonly jobLedgers?: number;
  /** How long a machine may be silent before its job is given to another. */
  readonly leaseMs?: number;
  readonly logger: Logger;
  readonly signal: AbortSignal;
}

function jobSizeOf({ range, windowSize, jobLedgers = DEFAULT_JOB_LEDGERS }: DistributedOptions): number {
  assertLedgerCount("The job size", jobLedgers);
  const size = Math.ceil(jobLedgers / windowSize) * windowSize;
  if ((range.endLedger - range.startLedger) / size <= MAX_JOBS) return size;
  throw new InputError("invalid_window", `Jobs of ${size} ledgers would make more than ${MAX_JOBS} jobs`);
}

/**
 * This machine's part in a backfill that any number of machines share. Machines that give the same network, range,
 * subjects and sizes share one; each reads the ledgers from its own source.
 */
export class DistributedBackfill {
  private ledgersRead = 0;
  private readonly stop = new AbortController();
  private readonly signal: AbortSignal;
  private readonly jobSize: number;
  private readonly task: string;
  private readonly queue: JobQueue;
  private readonly checkpoint: SqlCheckpointStore;
  /** The name under which graphile-worker locked the job in hand. */
  private holder: string | null = null;
  /** The same, for a job that this machine left unfinished as it stopped. */
  private abandonedBy: string | null = null;

  constructor(private readonly options: DistributedOptions) {
    this.signal = AbortSignal.any([this.stop.signal, options.signal]);
    this.jobSize = jobSizeOf(options);
    this.task = `backfill:${backfillKey(options.networkPassphrase, options)}:${this.jobSize}`;
    this.queue = new JobQueue(options.database, this.task);
    this.checkpoint = new SqlCheckpointStore(options.database, this.task);
  }

  /** Returns once the whole range is in the store, with the number of ledgers that this machine finished. */
  async run(): Promise<number> {
    const runner = await run({
      connectionString: this.options.url,
      taskList: { [this.task]: this.take },
      parsedCronItems: [],
      maxPoolSize: 3,
      // A pooler such as PgBouncer keeps neither prepared statements nor LISTEN, so polling must find every job.
      noPreparedStatements: true,
      pollInterval: 500,
      noHandleSignals: true,
      logger: new QueueLogger(() => (_level, message) => this.options.logger.debug({}, message)),
    });
    const ended = (cause?: unknown) =>
      this.stop.abort(new SiderealError("store_unavailable", "The job queue stopped", { retryable: true, cause }));
    runner.promise.then(ended, ended);
    try {
      const finished = await this.checkpoint.finished();
      const jobs = [...piecesOf(this.options.range, this.jobSize)];
      await this.queue.add(jobs.filter(({ startLedger }) => !finished.has(startLedger)));
      await this.supervise();
      await this.queue.clear();
      return this.ledgersRead;
    } finally {
      this.stop.abort();
      await runner.stop().catch(() => {});
      // graphile-worker closes its connections without waiting to record a failure. If this fails, the lease ends.
      if (this.abandonedBy) await this.queue.release([this.abandonedBy]).catch(() => {});
    }
  }

  private readonly take: Task = async (payload, { job }) => {
    this.holder = job.locked_by;
    try {
      await this.work(payload as LedgerRange);
    } catch (error) {
      // Another machine may have the ledger that this one lacks, so the job goes back in the queue either way.
      if (error instanceof SiderealError && !error.retryable) this.stop.abort(error);
      if (this.signal.aborted) this.abandonedBy = job.locked_by;
      else this.options.logger.warn({ error: messageOf(error) }, "A job failed, and will be tried again");
      throw error;
    } finally {
      this.holder = null;
    }
  };

  private async work(range: LedgerRange): Promise<void> {
    const { signal, checkpoint } = this;
    const { reader, windowSize, subjects, database, networkPassphrase } = this.options;
    signal.throwIfAborted();
    if (range.startLedger > this.options.range.startLedger) {
      // Reading across the job's edge checks the one link of the hash chain that no job holds.
      const edge = { from: range.startLedger - 1, to: range.startLedger };
      for await (const _ of readActivity(reader, edge, { signal }));
    }
    const sink = new SqlVerdictSink(database, networkPassphrase);
    const result = await new BackfillRunner({ reader, range, windowSize, subjects, sink, checkpoint, signal }).run();
    this.ledgersRead += result.ledgersRead;
  }

  /** Keeps this machine's lease, frees other machines' lapsed jobs, and returns when every ledger is done. */
  private async supervise(): Promise<void> {
    const { range, onProgress, logger, leaseMs = DEFAULT_LEASE_MS } = this.options;
    for (let away = false; ; ) {
      this.signal.throwIfAborted();
      try {
        if (this.holder) await this.queue.renew(this.holder, leaseMs);
        const done = await this.checkpoint.ledgersDone();
        onProgress?.(done);
        if (done === range.endLedger - range.startLedger) return;
        const machines = await this.queue.rescue(leaseMs);
        if (machines > 0) logger.warn({ machines }, "A machine has gone silent, so its job is back in the queue");
        away = false;
      } catch (error) {
        if (!away) logger.warn({ error: messageOf(error) }, "The store is away; waiting for it");
        away = true;
      }
      await pause(systemClock, Math.min(leaseMs / 4, 1000), this.signal);
    }
  }
}
