import pLimit from "p-limit";
import { pause } from "../../base/clock.js";
import { InputError, SiderealError } from "../../base/errors.js";
import { assertSameNetwork } from "../../chain/feed/archive/same-network.js";
import { resolveStart } from "../../chain/feed/on-offer.js";
import { NOW } from "../../chain/rpc/tip/doze.js";
import { hasEnded, newHolderId } from "./holder.js";
import { keepToStoredChain, takeLandmarks } from "./landmarks.js";
import { announceHalt, assertStoredNetwork, problemOf, type ReaderOptions, SourceReader } from "./source-reader.js";
import { type SourceStatus, statusOf } from "./source-status.js";
import type { GapRecord, SourceLease, SourceProblem, SourceRecord, SourceReport } from "./source-store.js";
import { Stall } from "./stall.js";

export interface NetworkSourceOptions extends ReaderOptions {
  /** Used only while the store has no cursor. Default: the tip. */
  readonly startLedger?: number;
  /** This replica's name. Default: host, process id and a random part. */
  readonly holder?: string;
  /** Default 10,000. The lease is renewed, or tried for, ten times in that time. */
  readonly leaseMs?: number;
}

/** How long a source that was roused stays awake, which is enough for an edit to be checked and stored. */
const ROUSED_MS = 30_000;

/** One network's source in the daemon. Every replica runs one, and the one that holds the lease reads. */
export class NetworkSource {
  private readonly reader: SourceReader;
  private readonly stall: Stall;
  private readonly holder: string;
  private readonly leaseMs: number;
  private record: SourceRecord | undefined;
  private lease: SourceLease | undefined;
  /** Why the last look at the store, or the first at the network, failed. */
  private problem: SourceProblem | undefined;
  private triedLease = false;
  /** What runs under the present lease and the operator's last command. */
  private term: { readonly key: string; readonly stop: AbortController } | undefined;
  /** A term starts only once the one before has ended. */
  private readonly inTurn = pLimit(1);
  /** Cuts short the pause between two renewals. */
  private wake = new AbortController();
  private awakeUntil = Number.NEGATIVE_INFINITY;
  private readonly nextWake = () => (this.options.clock.now() < this.awakeUntil ? NOW : (this.options.wake?.() ?? NOW));

  constructor(private readonly options: NetworkSourceOptions) {
    this.reader = new SourceReader({ ...options, wake: this.nextWake });
    this.stall = new Stall(options.clock);
    this.holder = options.holder ?? newHolderId();
    this.leaseMs = options.leaseMs ?? 10_000;
  }

  /** Throws for a wrong network or a `startLedger` out of reach. Endpoints that are away are left to `run`. */
  async open(signal?: AbortSignal): Promise<void> {
    const { client, archive } = this.options;
    try {
      const record = await this.load(signal);
      await assertStoredNetwork(record, client, signal);
      if (!record.landmarks) await takeLandmarks(this.options, record.cursor, signal);
      if (!archive) return;
      await archive.networkPassphrase(signal);
      await assertSameNetwork(client, archive, signal).catch((error: unknown) => {
        // An archive whose ledgers are out of reach is compared before its first use.
        if (error instanceof InputError || !(error instanceof SiderealError)) throw error;
        this.noteProblem(error);
      });
    } catch (error) {
      if (!(error instanceof SiderealError && error.retryable)) throw error;
      this.noteProblem(error);
    }
  }

  /** Runs until the signal aborts, and then gives up the lease. Never throws. */
  async run(signal: AbortSignal): Promise<void> {
    const { store, client, clock } = this.options;
    const stop = () => {
      this.term?.stop.abort();
      this.wake.abort();
    };
    signal.addEventListener("abort", stop);
    while (!signal.aborted) {
      this.wake = new AbortController();
      try {
        await this.keepLease(signal);
        this.problem = undefined;
      } catch (error) {
        if (!signal.aborted) this.noteProblem(error);
      }
      await pause(clock, this.leaseMs / 10, this.wake.signal);
    }
    signal.removeEventListener("abort", stop);
    stop();
    this.term = undefined;
    await this.inTurn(() => {});
    if (this.lease)
      await store.release(this.lease, client.pool.chain.landmarks).catch((error: unknown) => this.noteProblem(error));
    if (this.lease && this.record) this.record = { ...this.record, cursor: this.cursor, lease: undefined };
    this.lease = undefined;
  }

  /** From memory, so it answers while the store is away. On a replica without the lease it is up to a second old. */
  status(): SourceStatus {
    const { record, problem } = this;
    if (!record) {
      return { network: this.options.network, state: problem?.severity ?? "starting", problem, gaps: 0 };
    }
    const known = this.lease ? { ...record, ...this.report(), cursor: this.cursor } : record;
    if (!problem) return statusOf(known);
    return { ...statusOf(known), state: record.paused ? "paused" : problem.severity, problem };
  }

  /** The status after a fresh look at the store. */
  async refresh(): Promise<SourceStatus> {
    await this.readRecord();
    return this.status();
  }

  /** Once this returns, no replica commits another ledger. */
  pause(): Promise<SourceStatus> {
    return this.setPaused(true);
  }

  resume(): Promise<SourceStatus> {
    return this.setPaused(false);
  }

  /** While paused, makes `to` the next ledger to be read. The ledgers before it are recorded as a gap. */
  async skip(to: number): Promise<GapRecord> {
    const { network, store, tip, logger } = this.options;
    const { state, tip: stored = 0 } = await this.refresh();
    if (state === "paused" && to > stored + 1) {
      const seen = Math.max(stored, (await tip.current().catch(() => undefined))?.sequence ?? 0);
      if (to > seen + 1)
        throw new InputError("invalid_skip", `Cannot skip to ledger ${to}: the last one seen is ${seen}`);
    }
    const gap = await store.skip(network, to);
    logger.warn({ network, from: gap.from, to: gap.to }, "An operator skipped ledgers");
    await this.refresh();
    return gap;
  }

  private async setPaused(paused: boolean): Promise<SourceStatus> {
    await this.options.store.setPaused(this.options.network, paused);
    this.wake.abort();
    return this.refresh();
  }

  private async load(signal?: AbortSignal): Promise<SourceRecord> {
    const { network, client, archive, store, startLedger } = this.options;
    for (;;) {
      const record = await this.readRecord();
      if (record) return record;
      // First, so that an endpoint of another chain has no say in where the cursor starts.
      await takeLandmarks(this.options, 0, signal);
      const bounds = await client.bounds(signal);
      const start = await resolveStart({ client, archive, signal }, startLedger, bounds);
      const passphrase = await client.networkPassphrase(signal);
      const { landmarks } = client.pool.chain;
      await store.create(network, { passphrase, cursor: start - 1, tip: bounds.latest.sequence, landmarks });
    }
  }

  private async readRecord(): Promise<SourceRecord | undefined> {
    const record = await this.options.store.get(this.options.network);
    keepToStoredChain(this.options, record);
    if (this.record && record && record.rousings > this.record.rousings) {
      this.awakeUntil = this.options.clock.now() + ROUSED_MS;
    }
    this.record = record;
    return record;
  }

  /** Once there is a cursor this waits on no endpoint, so a stuck call cannot cost the lease. */
  private async keepLease(signal: AbortSignal): Promise<void> {
    const { network, store, logger } = this.options;
    if (this.lease && !(await store.renew(this.lease, this.leaseMs, this.report()))) {
      logger.warn({ network }, "Another replica has taken over the source");
      this.lease = undefined;
    }
    let record = await this.load(signal);
    if (!this.lease) {
      const other = record.lease?.holder;
      // Only on the first try: containers can share a host name without seeing one another's processes.
      const abandoned = other === this.holder || (other !== undefined && !this.triedLease && hasEnded(other));
      this.triedLease = true;
      if (!other || abandoned) this.lease = await store.acquire(network, this.holder, this.leaseMs, other);
      if (this.lease) {
        record = await this.load(signal);
        logger.info({ network, cursor: record.cursor }, "This replica reads the source");
      }
    }
    if (signal.aborted) return;
    this.startTerm(record);
    await this.tellOfHalt(record);
  }

  /** The reader does not tell of a reset, which it waits out like an outage, nor of anything while it is paused. */
  private async tellOfHalt({ problem, paused }: SourceRecord): Promise<void> {
    if (!this.lease || problem?.severity !== "halted") return;
    if (paused || problem.code === "network_reset") await announceHalt(this.options, this.cursor, problem);
  }

  private startTerm({ commands, paused }: SourceRecord): void {
    const { lease } = this;
    const key = `${lease?.fence}:${commands}`;
    if (this.term?.key === key) return;
    this.term?.stop.abort();
    this.term = { key, stop: new AbortController() };
    if (!lease) return;
    const { signal } = this.term.stop;
    void this.inTurn(() => Promise.all([this.watchTip(signal), paused || this.reader.run(lease, signal)]));
  }

  /** Keeps the lag true while the reader is paused or behind. The reader reports whatever ends this. */
  private async watchTip(signal: AbortSignal): Promise<void> {
    const { tip } = this.options;
    try {
      for (let seen = 0; ; ) seen = (await tip.after(seen, signal, this.nextWake)).sequence;
    } catch {}
  }

  private get cursor(): number {
    return Math.max(this.record?.cursor ?? 0, this.reader.cursor);
  }

  private report(): SourceReport {
    const { tip, client } = this.options;
    // An endpoint shows its tip while it is being compared, and may yet turn out to be of another chain.
    const working = client.pool.members.filter(({ error, identified }) => identified && !error);
    const tips = working.flatMap(({ latestLedger }) => latestLedger ?? []);
    const stalled = this.stall.look(this.reader.fetching, tip.latest?.sequence ?? 0);
    const problem = this.reader.problem ?? (tip.error && problemOf(tip.error)) ?? stalled;
    return {
      tip: tips.length > 0 ? Math.max(...tips) : this.record?.tip,
      problem,
      isDozing: tip.isDozing,
      landmarks: client.pool.chain.landmarks,
    };
  }

  private noteProblem(error: unknown): void {
    const { network, logger } = this.options;
    const problem = problemOf(error);
    if (this.problem?.code !== problem.code)
      logger.warn({ network, error: problem.message }, `The source is ${problem.severity}`);
    this.problem = problem;
  }
}
