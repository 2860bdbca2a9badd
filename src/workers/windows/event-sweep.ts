import { breathe } from "../../base/breathe.js";
import { messageOf } from "../../base/errors.js";
import { getOrAdd } from "../../base/get-or-add.js";
import { followLedgers } from "../../chain/feed/follow-ledgers.js";
import type { LedgerSpan } from "../../chain/ledger/history.js";
import { type RegisteredWorker, withBuilder } from "../definition/registration.js";
import { defers, listens, type Revision, rangesOf } from "../definition/revision.js";
import type { Worker } from "../definition/worker-schema.js";
import type { RunnerContext } from "../runner-context.js";
import type { SweptWorker } from "../worker-store.js";
import type { WindowFinder } from "./event-windows.js";
import { EventWindows } from "./event-windows.js";
import { Timetable } from "./timetable.js";

/** Within the default latency bound, so that an event found this way can still be fired on time. */
const LEDGERS_BETWEEN_SWEEPS = 8;
const LEDGERS_BEHIND = 3 * LEDGERS_BETWEEN_SWEEPS;

/** The runner reads the events of a trigger that defers itself, in step with the calls. */
const isSwept = (revision: Revision) => listens(revision) && !defers(revision);

/** The first ledger after `through` in which an event can open a window. */
function nextListening(revisions: readonly Revision[], through: number): number {
  const next = revisions.find((revision) => isSwept(revision) && (revision.activeUntil ?? Infinity) > through);
  return next ? Math.max(next.activeFrom, through + 1) : Infinity;
}

/** The span without the ledgers that the source has lost or was told to skip. */
function withoutGaps({ from, to }: LedgerSpan, gaps: readonly LedgerSpan[]): LedgerSpan[] {
  const ends = [...gaps.filter((gap) => gap.to >= from && gap.from <= to), { from: to + 1, to }];
  return ends
    .map((gap, index) => ({ from: (ends[index - 1]?.to ?? from - 1) + 1, to: gap.from - 1 }))
    .filter((span) => span.from <= span.to);
}

/**
 * Follows the source's cursor and opens the event windows that the source did not, because it lacked the trigger when
 * it passed: the worker starts in the past, was out of the config, or was unknown to the replica that held the source.
 */
export class EventSweep {
  private workers = new Map<string, Worker>();
  /** How far each worker's events were known when this process last looked. */
  private readonly known = new Map<string, number>();
  private dueAt = 0;
  private busy = false;
  private failing = false;
  /** Workers are mostly level with one another, and so need the same decoder each time. */
  private compiled: { key: string; finder: WindowFinder } | undefined;

  constructor(
    private readonly context: RunnerContext,
    private readonly onSwept: () => void,
  ) {}

  track(registered: readonly RegisteredWorker[]): void {
    const listening = registered.filter(({ revisions }) => nextListening(revisions, 0) < Infinity);
    this.workers = new Map(listening.map(({ worker }) => [worker.id, worker]));
    this.dueAt = 0;
  }

  /** Whether the worker may have events, well before the tip, that have not been stored yet. */
  isBehind(workerId: string, tip: number): boolean {
    return this.workers.has(workerId) && (this.known.get(workerId) ?? -Infinity) < tip - LEDGERS_BEHIND;
  }

  async run(tip: number, signal?: AbortSignal): Promise<void> {
    if (this.workers.size === 0 || this.busy || tip < this.dueAt) return;
    this.busy = true;
    this.dueAt = tip + LEDGERS_BETWEEN_SWEEPS;
    try {
      await this.sweep(tip, signal);
      this.failing = false;
    } catch (error) {
      if (!this.failing && !signal?.aborted)
        this.context.logger.warn({ error: messageOf(error) }, "Cannot look for events that the source passed over");
      this.failing = true;
    } finally {
      this.busy = false;
    }
    this.onSwept();
  }

  private async sweep(tip: number, signal?: AbortSignal): Promise<void> {
    const { store, network } = this.context;
    const { workers, cursor, gaps } = await store.swept(network, [...this.workers.keys()]);
    const to = Math.min(tip, cursor ?? 0);
    const level = new Map<number, SweptWorker[]>();
    for (const record of workers) {
      const from = nextListening(record.revisions, record.sweptThrough);
      // Without a source there is nothing to wait for.
      this.known.set(record.workerId, cursor === undefined ? Infinity : from - 1);
      if (from <= to && this.canBuild(record)) getOrAdd(level, from, () => []).push(record);
    }
    // The shortest spans first, since one that reaches into an archive takes long.
    for (const [from, records] of [...level].sort(([a], [b]) => b - a)) {
      for (const span of withoutGaps({ from, to }, gaps)) await this.read(records, span, signal);
      await this.mark(records, to);
    }
  }

  private async read(records: readonly SweptWorker[], span: LedgerSpan, signal?: AbortSignal): Promise<void> {
    const { client, archive, clock, store, logger } = this.context;
    const finder = await this.finderOf(records, span.from, signal);
    const reading = { client, archive, clock, signal, needs: finder.needs, ...span };
    for await (const { slices, through } of followLedgers({ ...reading, resuming: true, onGap: "continue" })) {
      await breathe();
      const found = slices.map((slice) => finder.find(slice));
      const error = found.find(({ unseen }) => unseen)?.unseen;
      if (error) logger.warn({ error }, "A worker's trigger may have missed fee events");
      await breathe();
      await store.openWindows(found.flatMap(({ windows }) => windows));
      if (through < span.to) await this.mark(records, through);
    }
  }

  private async mark(records: readonly SweptWorker[], through: number): Promise<void> {
    await this.context.store.markSwept(records, through);
    for (const { workerId } of records) this.known.set(workerId, through);
  }

  private revisionsOf({ workerId, revisions }: SweptWorker): readonly Revision[] {
    const worker = this.workers.get(workerId);
    return worker ? withBuilder(revisions, worker) : revisions;
  }

  /** A newer program's `buildArgs` is left to the process that has it. */
  private canBuild(record: SweptWorker): boolean {
    const latest = this.revisionsOf(record).at(-1);
    return !latest?.builderHash || latest.buildArgs !== undefined;
  }

  private async finderOf(records: readonly SweptWorker[], from: number, signal?: AbortSignal): Promise<WindowFinder> {
    const lists = records.map((record) =>
      this.revisionsOf(record).filter(({ activeUntil = Infinity }) => activeUntil >= from),
    );
    const key = lists.map(rangesOf).join();
    if (this.compiled?.key !== key) {
      const events = await EventWindows.of(await Promise.all(lists.map((list) => Timetable.of(list))), isSwept);
      this.compiled = { key, finder: await events.finder(await this.context.client.networkPassphrase(signal)) };
    }
    return this.compiled.finder;
  }
}
