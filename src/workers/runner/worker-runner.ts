import { setMaxListeners } from "node:events";
import { systemClock } from "../../base/clock.js";
import { messageOf } from "../../base/errors.js";
import { silentLogger } from "../../base/logger.js";
import { RpcHistory } from "../../chain/feed/rpc-history.js";
import { SharedHistory } from "../../chain/feed/shared-history.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { NEVER, NOW, type Wake } from "../../chain/rpc/tip/doze.js";
import { TipWatcher } from "../../chain/rpc/tip/tip.js";
import { SpecTracker } from "../../decode/specs/spec-tracker.js";
import type { Match, Subscription } from "../../decode/subscription.js";
import type { Notice } from "../../notify/notice.js";
import type { RegisteredWorker } from "../definition/registration.js";
import type { Worker } from "../definition/worker-schema.js";
import { DelayReader } from "../events/delay-reader.js";
import { Alerts } from "../firing/alerts.js";
import type { RunnerContext, RunnerOptions } from "../runner-context.js";
import { Agenda } from "../windows/agenda.js";
import { EventSweep } from "../windows/event-sweep.js";
import { EventWindows, recentTriggers } from "../windows/event-windows.js";
import type { OwedWindow } from "../windows/window.js";
import { Bookkeeper } from "./bookkeeper.js";
import { DueWorkers } from "./due-workers.js";
import type { CoverPolicy } from "./policy.js";
import { AS_OPERATOR } from "./policy.js";
import type { Reading, WorkerStatus } from "./scheduled-worker.js";
import { ScheduledWorker } from "./scheduled-worker.js";
import { Turns } from "./turns.js";

const DEFAULT_LEASE_MS = 30_000;

export interface RunnerStatus {
  /** Claims that this process is firing or looking into. */
  readonly inFlight: number;
  /** The last ledger that it has acted on. */
  readonly ledger?: number;
  /** Why the store or the tip cannot be reached, until it can. */
  readonly error?: string;
}

/**
 * Fires one network's workers: the operator's own, and those of others that a backstop covers. It follows the tip,
 * keeps their windows, and gives each that is owed a turn. Any number of runners may share a store, and each window
 * still gets one call.
 */
export class WorkerRunner {
  private readonly context: RunnerContext;
  private agenda = new Agenda<ScheduledWorker>();
  private readonly turns = new Turns();
  /** Undefined without a key, and then nothing is fired. */
  private readonly dueWorkers: DueWorkers | undefined;
  /** Apart, so that a long read for another operator's worker does not hold up the operator's own. */
  private readonly sweeps: Record<Worker["role"], EventSweep>;
  private readonly tasks = new Set<Promise<void>>();
  private events = EventWindows.none;
  private latest: LedgerStamp = { sequence: 0, closeTime: 0 };
  /** Whether it has found out which workers are due, since they last changed. */
  private surveyed = false;
  /** Whether the store had a window to fire or a call in flight, when it was last asked. */
  private hasWork = true;
  private error: string | undefined;
  private running: { signal: AbortSignal; passing: boolean; again: boolean } | undefined;

  constructor(
    options: RunnerOptions,
    private readonly cover?: CoverPolicy,
  ) {
    const { client, network, submitter, clock = systemClock, logger = silentLogger } = options;
    const history = SharedHistory.of(options.history ?? new RpcHistory(client));
    const alerts = new Alerts(options.notify, logger);
    this.context = {
      ...options,
      clock,
      logger,
      tip: options.tip ?? new TipWatcher(client, { clock, logger }),
      history,
      reader: new DelayReader({ ...options, history, alerts }),
      specs: options.specs ?? new SpecTracker({ client, network }),
      leaseMs: options.leaseMs ?? DEFAULT_LEASE_MS,
      alerts,
      latest: () => this.latest,
    };
    const sweep = () => new EventSweep(this.context, () => this.wake());
    this.sweeps = { run: sweep(), verify: sweep() };
    this.dueWorkers =
      submitter &&
      new DueWorkers(this.context, submitter, {
        agenda: () => this.agenda,
        turns: this.turns,
        sweeps: this.sweeps,
        wake: () => this.wake(),
        background: (work, signal) => this.background(work, signal),
      });
  }

  /** Fires these workers from now on. One that is left out goes on owing its windows, unless it has been ended. */
  async follow(workers: readonly RegisteredWorker[], tip: LedgerStamp): Promise<void> {
    this.see(tip);
    const next = new Map<string, ScheduledWorker>();
    for (const registered of workers) {
      const { worker, position } = registered;
      const policy = worker.role === "run" ? AS_OPERATOR : this.cover?.covers(worker.id) && this.cover;
      if (!policy) continue;
      const keeper = await Bookkeeper.of(this.context, registered);
      this.context.history.watch(keeper.timetable.targets);
      next.set(worker.id, new ScheduledWorker(keeper, policy, position, this.agenda.workers.get(worker.id)));
    }
    const timetables = [...next.values()].map(({ keeper }) => keeper.timetable);
    this.events = await recentTriggers(timetables, tip.sequence);
    for (const [role, sweep] of Object.entries(this.sweeps)) {
      sweep.track(workers.filter(({ worker }) => worker.role === role && next.has(worker.id)));
    }
    this.agenda = new Agenda(next);
    this.surveyed = false;
    this.wake();
  }

  /** What the network's source must decode for the event triggers. */
  subscriptions(): readonly Subscription[] {
    return this.events.subscriptions;
  }

  /** The windows that a batch's matches open, for `WorkerStore.openWindows`. Call `wake` once they are committed. */
  eventWindows(matches: readonly Match[]): OwedWindow[] {
    return this.events.windows(matches);
  }

  status(): RunnerStatus {
    const error = this.error ?? this.context.tip.error?.message;
    return { inFlight: this.dueWorkers?.claimer.inFlight ?? 0, ledger: this.latest.sequence || undefined, error };
  }

  /** What is wrong with its workers that the store does not show. */
  troubles(): Notice[] {
    return this.context.alerts.troubles().filter(({ workerId = "" }) => this.agenda.workers.has(workerId));
  }

  /** Whether it has acted on a ledger, and no call waits for an account. */
  hasServed(ledger: number): boolean {
    const isWaiting = this.running?.passing !== false || this.dueWorkers?.claimer.isOutOfAccounts === true;
    return this.latest.sequence >= ledger && !isWaiting;
  }

  /** Gives no account to a window whose grace has ended, until the result is called. */
  holdArrears(): () => void {
    return this.turns.hold();
  }

  workerStatus(workerId: string): WorkerStatus | undefined {
    return this.agenda.workers.get(workerId)?.status;
  }

  /** Undefined for a worker that it does not have. */
  reading(workerId: string): Reading | undefined {
    const scheduled = this.agenda.workers.get(workerId);
    const isUndecided = scheduled && (scheduled.updating || !this.surveyed);
    return isUndecided ? { through: Infinity, resting: false } : scheduled?.reading;
  }

  /** Acts on every new ledger until the signal aborts. Transactions still in flight then stay in the journal. */
  async run(signal: AbortSignal): Promise<void> {
    const stop = new AbortController();
    const stopped = AbortSignal.any([signal, stop.signal]);
    setMaxListeners(0, stopped);
    this.running = { signal: stopped, passing: false, again: false };
    try {
      for (let seen = 0; !signal.aborted; seen = this.latest.sequence) {
        this.see(await this.context.tip.after(seen, signal, () => this.nextWake()));
        this.wake();
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      this.running = undefined;
      stop.abort();
      await this.idle();
    }
  }

  /** While running, looks at the current ledger again without waiting for the next. */
  wake(): void {
    const { running } = this;
    if (!running || this.latest.sequence === 0) return;
    running.again = true;
    if (running.passing) return;
    running.passing = true;
    const passes = async () => {
      while (running.again && !running.signal.aborted) {
        running.again = false;
        // A submitter that waits on the same tip may have heard of a ledger first.
        await this.tick(this.context.tip.latest ?? this.latest, running.signal);
      }
      running.passing = false;
    };
    this.background(passes(), running.signal);
  }

  /** An event's window can be opened in any ledger, and by another replica. */
  private nextWake(): Wake {
    if (!this.dueWorkers) return NEVER;
    const isBusy = this.hasWork || this.error !== undefined || this.events.subscriptions.length > 0;
    return isBusy ? NOW : this.agenda.wake;
  }

  /** Acts on one ledger, and resolves once its claims are decided. The calls themselves go on. */
  private async tick(tip: LedgerStamp, signal?: AbortSignal): Promise<void> {
    this.see(tip);
    const { dueWorkers, latest } = this;
    if (!dueWorkers) return;
    for (const sweep of Object.values(this.sweeps)) this.background(sweep.run(latest.sequence, signal), signal);
    const release = this.turns.hold();
    try {
      const recoveries = await dueWorkers.claimer.survey(latest.sequence, signal);
      for (const recovery of recoveries) this.background(recovery, signal);
      const { workers } = this.agenda;
      const busy = workers.size > 0 ? await this.context.store.busy(this.context.network) : [];
      // The closings of a worker that is not followed here stay due, and must not keep the runner awake.
      const owing = busy.filter(({ workerId, owes }) => owes || workers.has(workerId)).map(({ workerId }) => workerId);
      this.hasWork = owing.length > 0 || dueWorkers.claimer.hasLiveClaims;
      // A pause can be heard of late, since the store enforces it. A resumption must not be.
      if (owing.length > 0 || dueWorkers.stopped.size > 0) dueWorkers.stopped = await this.context.claims.stopped();
      const due = new Set([...owing.flatMap((id) => this.agenda.workers.get(id) ?? []), ...this.agenda.due(latest)]);
      const ready = [...due].filter(({ updating }) => !updating);
      this.surveyed = true;
      if (ready.length > 0 && (await this.isTip(latest, signal))) await dueWorkers.run(ready, latest, signal);
      release();
      await this.turns.decided();
      this.error = undefined;
    } catch (error) {
      if (signal?.aborted) return;
      if (!this.error)
        this.context.logger.error({ error: messageOf(error) }, "Cannot reach the store, so nothing is fired");
      this.error = messageOf(error);
    } finally {
      release();
    }
  }

  /** While the tip dozes, someone may have made the call in ledgers that were not seen. A newer tip brings its own tick. */
  private async isTip({ sequence }: LedgerStamp, signal?: AbortSignal): Promise<boolean> {
    const { tip } = this.context;
    if (!tip.isDozing) return true;
    const current = await tip.current(signal).catch(() => undefined);
    return current?.sequence === sequence;
  }

  /** Resolves once nothing is being read, fired or confirmed. */
  private async idle(): Promise<void> {
    while (this.tasks.size > 0) await Promise.all(this.tasks);
  }

  private see(tip: LedgerStamp): void {
    if (tip.sequence <= this.latest.sequence) return;
    this.latest = tip;
    this.context.history.see(tip);
  }

  private background(work: Promise<unknown>, signal?: AbortSignal): void {
    const report = (error: unknown) => {
      if (!signal?.aborted)
        this.context.logger.warn({ error: messageOf(error) }, "A step failed and will be tried again");
    };
    const task: Promise<void> = work.then(() => {}, report).finally(() => this.tasks.delete(task));
    this.tasks.add(task);
  }
}
