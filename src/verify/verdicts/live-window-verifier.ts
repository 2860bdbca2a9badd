import { setImmediate as nextTurn } from "node:timers/promises";
import pLimit from "p-limit";
import { type Clock, pause, systemClock } from "../../base/clock.js";
import { messageOf } from "../../base/errors.js";
import { type Logger, silentLogger } from "../../base/logger.js";
import { RpcHistory } from "../../chain/feed/rpc-history.js";
import { SharedHistory } from "../../chain/feed/shared-history.js";
import type { LedgerHistory } from "../../chain/ledger/history.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { TipWatcher } from "../../chain/rpc/tip/tip.js";
import { firstDifference, type Revision, targetOf } from "../../workers/definition/revision.js";
import { RpcEvents } from "../../workers/events/rpc-events.js";
import { kindOf } from "../../workers/triggers/kinds.js";
import { Agenda } from "../../workers/windows/agenda.js";
import { ExcuseProbe } from "../../workers/windows/excuses.js";
import type { OwedWindow } from "../../workers/windows/window.js";
import { PinnedHistory } from "./pinned-history.js";
import { verdictFor } from "./window-verdict.js";
import { type Round, type VerifierContext, WorkerVerifier } from "./worker-verifier.js";

export interface LiveWindowVerifierOptions extends VerifierContext {
  readonly tip: Pick<TipWatcher, "after">;
  /** Fills in what the RPC has dropped. */
  readonly archive?: LedgerHistory;
  /** In place of the client's and the archive's ledgers. */
  readonly history?: LedgerHistory;
  /** The runner's, if there is one. */
  readonly excuses?: ExcuseProbe;
  /** Whether a worker's revisions may lack an edit, in which case it is not judged until that is known. */
  readonly isInDoubt?: (revisions: readonly Revision[]) => boolean;
  readonly clock?: Clock;
  readonly logger?: Logger;
}

export interface VerifierStatus {
  /** The last tip that every worker was brought up to. */
  readonly through: number | undefined;
  readonly workers: number;
  /** Why the last round fell short, until one does not. */
  readonly error: string | undefined;
  /** How often a worker has been looked at, since the start. */
  readonly visits: number;
}

const CONCURRENT_VISITS = 8;
/** Above this many workers to resume, one query for all costs less than one each. */
const FEW_WORKERS = 50;
const RETRY_MS = 1000;

/**
 * Follows a network's tip and stores its workers' verdicts. They rest on the chain and on nothing that a runner wrote.
 * Replicas may all run it: they work out the same verdicts, and the store keeps the first to arrive.
 */
export class LiveWindowVerifier {
  private agenda = new Agenda<WorkerVerifier>();
  private readonly excuses: ExcuseProbe;
  private readonly events: RpcEvents;
  private readonly pinned: PinnedHistory;
  private readonly history: SharedHistory;
  private through: number | undefined;
  private error: string | undefined;
  private visits = 0;

  constructor(private readonly options: LiveWindowVerifierOptions) {
    const { client, archive, history = new RpcHistory(client, { archive }) } = options;
    this.excuses = options.excuses ?? new ExcuseProbe(client, options.store);
    this.events = new RpcEvents(client, archive);
    this.history = SharedHistory.of(history);
    this.pinned = new PinnedHistory(this.history, { sequence: 0, closeTime: 0 });
  }

  /**
   * Replaces the set of workers, from the next round on. Keep a retired worker in it, with its last revision ended,
   * so that its last windows are decided. One that is left out keeps its verdicts, and gets no more.
   */
  setWorkers(workers: Iterable<{ readonly workerId: string; readonly revisions: readonly Revision[] }>): void {
    const next = new Map<string, WorkerVerifier>();
    for (const { workerId, revisions } of workers) {
      this.history.watch(revisions.map(targetOf));
      const known = this.agenda.workers.get(workerId);
      const same = known && firstDifference(known.revisions, revisions) === Infinity;
      next.set(workerId, same ? known : new WorkerVerifier(workerId, revisions, this.options));
    }
    this.agenda = new Agenda(next);
  }

  /** Takes each window that the runner opens. One of a kind that shows nowhere on the chain is stored as unverifiable. */
  async recordUnverifiable(window: OwedWindow): Promise<void> {
    if (kindOf(window).verifiable) return;
    const { network, store, onVerdict } = this.options;
    const verdict = verdictFor(window, { status: "unverifiable", reason: "computation" });
    if (await store.add(network, verdict)) onVerdict?.(verdict);
  }

  status(): VerifierStatus {
    return { through: this.through, workers: this.agenda.workers.size, error: this.error, visits: this.visits };
  }

  /** Resolves when the signal aborts. */
  async run(signal: AbortSignal): Promise<void> {
    const { tip, clock = systemClock } = this.options;
    let seen = 0;
    while (!signal.aborted) {
      try {
        const latest = await tip.after(seen, signal, () => this.agenda.wake);
        // After a failure, a worker waits for the next ledger, and keeps its place meanwhile.
        seen = (await this.round(latest, signal)) ? latest.sequence - 1 : latest.sequence;
      } catch (error) {
        if (signal.aborted) return;
        this.report(error);
        await pause(clock, RETRY_MS, signal);
      }
    }
  }

  /** Brings every worker up to a tip, or as near as failures allow. `run` does this by itself. */
  async verifyThrough(tip: LedgerStamp, signal: AbortSignal = new AbortController().signal): Promise<void> {
    while (await this.round(tip, signal));
  }

  /** Visits each worker that is due. True if there is more to do at this tip. */
  private async round(tip: LedgerStamp, signal: AbortSignal): Promise<boolean> {
    this.pinned.moveTo(tip);
    this.history.see(tip);
    const due = this.agenda
      .due(tip)
      .filter((worker) => worker.isDue(tip) && !this.options.isInDoubt?.(worker.revisions));
    await this.resume(due);
    this.events.share(due.flatMap((worker) => worker.listening ?? []));
    const round: Round = {
      tip,
      history: this.history,
      pinned: this.pinned,
      events: this.events.find.bind(this.events),
      excuses: this.excuses,
      signal,
    };

    const failed = new Set<WorkerVerifier>();
    await pLimit(CONCURRENT_VISITS).map(due, async (worker) => {
      if (signal.aborted) return;
      this.visits++;
      await worker.visit(round).catch((error: unknown) => {
        if (failed.size === 0 && !signal.aborted) this.report(error, worker.workerId);
        failed.add(worker);
      });
      // SQLite answers without leaving the event loop, so a crowd of workers would otherwise hold up the runner.
      await nextTurn();
    });
    signal.throwIfAborted();

    const unfinished = due.some((worker) => !failed.has(worker) && worker.isDue(tip));
    if (failed.size === 0) this.error = undefined;
    if (failed.size === 0 && !unfinished) this.through = tip.sequence;
    return unfinished;
  }

  private async resume(workers: readonly WorkerVerifier[]): Promise<void> {
    const unread = workers.filter((worker) => worker.unread);
    if (unread.length <= FEW_WORKERS) return;
    const all = await this.options.store.checkpoints(this.options.network);
    const stored = new Map(all.map((one) => [one.checkpoint.workerId, one]));
    for (const worker of unread) worker.resume(stored.get(worker.workerId));
  }

  private report(error: unknown, workerId?: string): void {
    const { network, logger = silentLogger } = this.options;
    const message = workerId === undefined ? messageOf(error) : `Worker ${workerId}: ${messageOf(error)}`;
    if (this.error === undefined) logger.warn({ network, error: message }, "Verification is held up");
    this.error = message;
  }
}
