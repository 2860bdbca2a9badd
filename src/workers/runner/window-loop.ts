import { setMaxListeners } from "node:events";
import { systemClock } from "../../base/clock.js";
import { messageOf } from "../../base/errors.js";
import { silentLogger } from "../../base/logger.js";
import { SharedHistory } from "../../chain/feed/shared-history.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { RpcHistory } from "../../chain/rpc/rpc-history.js";
import { TipWatcher } from "../../chain/rpc/tip/tip.js";
import { SpecRegistry } from "../../decode/specs/imports/import-spec.js";
import type { Match, Subscription } from "../../decode/subscription.js";
import type { RegisteredWorker } from "../definition/registration.js";
import { Alerts } from "../firing/alerts.js";
import { EventSweep } from "../windows/event-sweep.js";
import { EventWindows } from "../windows/event-windows.js";
import type { OwedWindow } from "../windows/window.js";
import { WindowBook } from "../windows/window-book.js";
import { Attendant } from "./attendant.js";
import type { Lane } from "./backlog.js";
import { Bookkeeper } from "./bookkeeper.js";
import type { Turn } from "./dispatcher.js";
import { type Reading, Roster, type WorkerStatus } from "./roster.js";
import type { RunnerContext, RunnerOptions } from "./runner-options.js";
import { Turns } from "./turns.js";

const DEFAULT_LEASE_MS = 30_000;

export interface RunnerStatus {
  readonly workers: number;
  /** Claims that this process is firing or looking into. */
  readonly inFlight: number;
  /** The last ledger that it has acted on. */
  readonly ledger?: number;
  /** Why the store or the tip cannot be reached, until it can. */
  readonly error?: string;
}

/** Follows the tip for a set of workers, keeps their windows, and gives each that is owed a turn. */
export abstract class WindowLoop {
  protected readonly context: RunnerContext;
  private readonly roster = new Roster();
  /** Without a key there is none, and nothing is fired. */
  private readonly attendant: Attendant | undefined;
  private readonly sweep: EventSweep;
  private readonly tasks = new Set<Promise<void>>();
  private events = EventWindows.none;
  private latest: LedgerStamp = { sequence: 0, closeTime: 0 };
  /** Whether it has found out which workers are due, since they last changed. */
  private surveyed = false;
  private error: string | undefined;
  private running: { signal: AbortSignal; passing: boolean; again: boolean } | undefined;

  constructor(
    options: RunnerOptions,
    private readonly name: string,
  ) {
    const { client, network, submitter, clock = systemClock, logger = silentLogger } = options;
    this.context = {
      ...options,
      clock,
      logger,
      tip: options.tip ?? new TipWatcher(client, { clock, logger }),
      history: SharedHistory.of(options.history ?? new RpcHistory(client)),
      turns: options.turns ?? new Turns(),
      specs: options.specs ?? new SpecRegistry({ client, network }),
      leaseMs: options.leaseMs ?? DEFAULT_LEASE_MS,
      alerts: new Alerts(options.notify, logger),
      latest: () => this.latest,
    };
    this.sweep = new EventSweep(this.context, () => this.wake());
    this.attendant =
      submitter &&
      new Attendant(this.context, submitter, {
        name,
        roster: this.roster,
        sweep: this.sweep,
        wants: (window, tip) => this.wants(window, tip),
        observe: (workerId, lanes, tip) => this.observe(workerId, lanes, tip),
        takeTurn: (turn) => this.takeTurn(turn),
        wake: () => this.wake(),
        background: (work, signal) => this.background(work, signal),
      });
  }

  protected abstract takeTurn(turn: Turn): Promise<void>;

  /** Whether a lane's call may be made, given the window that it is for. */
  protected wants(_window: OwedWindow, _tip: number): boolean {
    return true;
  }

  /** Is shown a worker's owed windows whenever they are up to date. */
  protected async observe(_workerId: string, _lanes: Iterable<Lane>, _tip: number): Promise<void> {}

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
    return {
      workers: this.roster.size,
      inFlight: this.attendant?.dispatcher.inFlight ?? 0,
      ledger: this.latest.sequence || undefined,
      error,
    };
  }

  workerStatus(workerId: string): WorkerStatus | undefined {
    return this.roster.get(workerId)?.status;
  }

  /** Undefined for a worker that it does not have. */
  reading(workerId: string): Reading | undefined {
    const post = this.roster.get(workerId);
    return post && (post.updating || !this.surveyed) ? { through: Infinity, resting: false } : post?.reading;
  }

  /** Acts on every new ledger until the signal aborts. Transactions still in flight then stay in the journal. */
  async run(signal: AbortSignal): Promise<void> {
    const stop = new AbortController();
    const stopped = AbortSignal.any([signal, stop.signal]);
    setMaxListeners(0, stopped);
    this.running = { signal: stopped, passing: false, again: false };
    // A runner and a backstop share their accounts, and one that is freed can be used in the same ledger.
    this.context.claims.onFinished(() => this.roster.size > 0 && this.wake(), stopped);
    try {
      for (let seen = 0; !signal.aborted; seen = this.latest.sequence) {
        this.see(await this.context.tip.after(seen, signal));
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

  /** Acts on one ledger, and resolves once its claims are decided. The calls themselves go on: see `idle`. */
  async tick(tip: LedgerStamp, signal?: AbortSignal): Promise<void> {
    this.see(tip);
    const { attendant, latest } = this;
    if (!attendant) return;
    this.background(this.sweep.run(latest.sequence, signal), signal);
    const release = this.context.turns.hold();
    try {
      const recoveries = await attendant.dispatcher.survey(latest.sequence, signal);
      for (const recovery of recoveries) this.background(recovery, signal);
      const owing = this.roster.size > 0 ? await this.context.store.owing(this.context.network) : [];
      const due = this.roster.due(latest, owing).filter((post) => !post.updating);
      this.surveyed = true;
      if (due.length > 0) await attendant.attend(due, latest, signal);
      release();
      await this.context.turns.decided();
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

  /** Resolves once nothing is being read, fired or confirmed. */
  async idle(): Promise<void> {
    while (this.tasks.size > 0) await Promise.all(this.tasks);
  }

  protected async track(workers: readonly RegisteredWorker[], tip: number): Promise<void> {
    const entries = [];
    for (const registered of workers) {
      const keeper = await Bookkeeper.of(this.context, registered);
      this.context.history.watch(keeper.timetable.targets);
      entries.push({ keeper, book: new WindowBook(keeper.timetable, { ...registered.position, unsettled: [] }) });
    }
    this.events = await EventWindows.of(
      this.name,
      entries.map(({ keeper }) => keeper.timetable),
      tip,
    );
    this.sweep.track(workers);
    this.roster.replace(entries);
    this.surveyed = false;
    this.wake();
  }

  protected see(tip: LedgerStamp): void {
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
