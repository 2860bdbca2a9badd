import { Logger as QueueLogger, run, type Task } from "graphile-worker";
import { type BackfillOptions, BackfillRunner, backfillKey } from "../../activity/backfill-runner.js";
import { readActivity } from "../../activity/reader.js";
import type { LedgerRange } from "../../activity/verdict.js";
import { assertLedgerCount, piecesOf, windowRules } from "../../activity/windows.js";
import { pause, systemClock } from "../../base/clock.js";
import { InputError, messageOf, SiderealError } from "../../base/errors.js";
import { type Logger, silentLogger } from "../../base/logger.js";
import { SqlCheckpointStore, SqlVerdictSink } from "../../store/activity/activity-store.js";
import type { Database } from "../../store/database/database.js";
import { JobQueue } from "./job-queue.js";

const DEFAULT_JOB_LEDGERS = 10_000;
const DEFAULT_LEASE_MS = 30_000;
const MAX_JOBS = 1_000_000;

interface DistributedOptions
  extends Pick<BackfillOptions, "reader" | "range" | "windowSize" | "subjects" | "onProgress" | "signal"> {
  /** The PostgreSQL URL that `database` was opened with. */
  readonly url: string;
  readonly database: Database;
  /** Rounded up to whole windows. */
  readonly jobLedgers?: number;
  /** How long a machine may be silent before its job is given to another. */
  readonly leaseMs?: number;
  readonly logger?: Logger;
}

/** This machine's share of the work. */
interface Share {
  ledgersRead: number;
  verdictsWritten: number;
}

function jobSizeOf(options: DistributedOptions): number {
  const { range, jobLedgers = DEFAULT_JOB_LEDGERS } = options;
  const { windowSize } = windowRules(options);
  assertLedgerCount("The job size", jobLedgers);
  const size = Math.ceil(jobLedgers / windowSize) * windowSize;
  if ((range.endLedger - range.startLedger) / size <= MAX_JOBS) return size;
  throw new InputError("invalid_window", `Jobs of ${size} ledgers would make more than ${MAX_JOBS} jobs`);
}

/**
 * Joins a backfill that any number of machines share, and returns when all of it is in the store. Machines that give
 * the same network, range, subjects and sizes share one; each reads the ledgers from its own source.
 */
export async function joinBackfill(options: DistributedOptions): Promise<Share> {
  const networkPassphrase = await options.reader.networkPassphrase(options.signal);
  return new Machine(options, networkPassphrase).run();
}

class Machine {
  private readonly share: Share = { ledgersRead: 0, verdictsWritten: 0 };
  private readonly stop = new AbortController();
  private readonly signal: AbortSignal;
  private readonly logger: Logger;
  private readonly jobSize: number;
  private readonly task: string;
  private readonly queue: JobQueue;
  private readonly checkpoint: SqlCheckpointStore;
  /** The name under which graphile-worker locked the job in hand. */
  private holder: string | null = null;
  /** The same, for a job that this machine left unfinished as it stopped. */
  private abandonedBy: string | null = null;

  constructor(
    private readonly options: DistributedOptions,
    private readonly networkPassphrase: string,
  ) {
    this.signal = AbortSignal.any([this.stop.signal, ...(options.signal ? [options.signal] : [])]);
    this.logger = options.logger ?? silentLogger;
    this.jobSize = jobSizeOf(options);
    this.task = `backfill:${backfillKey(networkPassphrase, options)}:${this.jobSize}`;
    this.queue = new JobQueue(options.database, this.task);
    this.checkpoint = new SqlCheckpointStore(options.database, this.task);
  }

  async run(): Promise<Share> {
    const runner = await run({
      connectionString: this.options.url,
      taskList: { [this.task]: this.take },
      parsedCronItems: [],
      maxPoolSize: 3,
      // A pooler such as PgBouncer keeps neither prepared statements nor LISTEN, so polling must find every job.
      noPreparedStatements: true,
      pollInterval: 500,
      noHandleSignals: true,
      logger: new QueueLogger(() => (_level, message) => this.logger.debug({}, message)),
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
      return this.share;
    } finally {
      this.stop.abort();
      await runner.stop().catch(() => {});
      // graphile-worker closes its connections without waiting to record a failure. If this fails, the lease ends.
      if (this.abandonedBy) await this.queue.release(this.abandonedBy).catch(() => {});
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
      else this.logger.warn({ error: messageOf(error) }, "A job failed, and will be tried again");
      throw error;
    } finally {
      this.holder = null;
    }
  };

  private async work(range: LedgerRange): Promise<void> {
    const { signal, checkpoint } = this;
    const { reader, windowSize, subjects, database } = this.options;
    signal.throwIfAborted();
    if (range.startLedger > this.options.range.startLedger) {
      // Reading across the job's edge checks the one link of the hash chain that no job holds.
      const edge = { from: range.startLedger - 1, to: range.startLedger };
      for await (const _ of readActivity(reader, edge, { signal }));
    }
    const sink = new SqlVerdictSink(database, this.networkPassphrase);
    const result = await new BackfillRunner({ reader, range, windowSize, subjects, sink, checkpoint, signal }).run();
    this.share.ledgersRead += result.ledgersRead;
    this.share.verdictsWritten += result.verdictsWritten;
  }

  /** Keeps this machine's lease, frees other machines' lapsed jobs, and returns when every ledger is done. */
  private async supervise(): Promise<void> {
    const { range, onProgress, leaseMs = DEFAULT_LEASE_MS } = this.options;
    for (let away = false; ; ) {
      this.signal.throwIfAborted();
      try {
        if (this.holder) await this.queue.renew(this.holder, leaseMs);
        const done = await this.checkpoint.ledgersDone();
        onProgress?.(done);
        if (done === range.endLedger - range.startLedger) return;
        const machines = await this.queue.rescue(leaseMs);
        if (machines > 0) this.logger.warn({ machines }, "A machine has gone silent, so its job is back in the queue");
        away = false;
      } catch (error) {
        if (!away) this.logger.warn({ error: messageOf(error) }, "The store is away; waiting for it");
        away = true;
      }
      await pause(systemClock, Math.min(leaseMs / 4, 1000), this.signal);
    }
  }
}
