import { setMaxListeners } from "node:events";
import { breathe } from "../../base/breathe.js";
import { SharedHistory } from "../../chain/feed/shared-history.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { RpcHistory } from "../../chain/rpc/rpc-history.js";
import { TipWatcher } from "../../chain/rpc/tip.js";
import { systemClock } from "../../clock.js";
import { messageOf } from "../../errors.js";
import { silentLogger } from "../../logger.js";
import { SpecRegistry } from "../../watch/decode/specs/import-spec.js";
import type { Match, Subscription } from "../../watch/decode/subscription.js";
import type { RegisteredWorker } from "../registration.js";
import { isLeftToNext } from "../windows/arrears.js";
import { EventWindows } from "../windows/event-windows.js";
import type { OwedWindow } from "../windows/window.js";
import { WindowBook } from "../windows/window-book.js";
import { Alerts } from "./alerts.js";
import { type Lane, leadOf, newestOf } from "./backlog.js";
import { Bookkeeper, type Standing } from "./bookkeeper.js";
import { Dispatcher, type Turn } from "./dispatcher.js";
import { EventSweep } from "./event-sweep.js";
import { type Offer, type Plan, planOf } from "./offers.js";
import { Refusals } from "./refusals.js";
import { type Post, type Reading, Roster, type WorkerStatus } from "./roster.js";
import type { RunnerContext, RunnerOptions } from "./runner-options.js";
import { Turns, type Wish } from "./turns.js";

const DEFAULT_LEASE_MS = 30_000;
/** How long the others wait for a worker that is slow to read its ledgers, so that accounts go in their order. */
const PATIENCE_MS = 1_000;
const UPDATES_AT_ONCE = 256;

export interface RunnerStatus {
  readonly workers: number;
  /** Claims that this process is firing or looking into. */
  readonly inFlight: number;
  /** The last ledger that it has acted on. */
  readonly ledger?: number;
  /** Why the store or the tip cannot be reached, until it can. */
  readonly error?: string;
}

interface Waiting {
  readonly post: Post;
  readonly offers: readonly Offer[];
  readonly tip: LedgerStamp;
}

/** Follows the tip for a set of workers, keeps their windows, and gives each that is owed a turn. */
export abstract class WindowLoop {
  protected readonly context: RunnerContext;
  private readonly roster = new Roster();
  private readonly dispatcher: Dispatcher | undefined;
  private readonly refusals: Refusals;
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
    this.refusals = new Refusals(this.context);
    this.sweep = new EventSweep(this.context, () => this.wake());
    this.dispatcher =
      submitter &&
      new Dispatcher(
        this.context,
        submitter,
        this.refusals,
        (turn) => this.takeTurn(turn),
        () => this.wake(),
      );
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
      inFlight: this.dispatcher?.inFlight ?? 0,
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
    const { dispatcher, latest } = this;
    if (!dispatcher) return;
    this.background(this.sweep.run(latest.sequence, signal), signal);
    const release = this.context.turns.hold();
    try {
      const recoveries = await dispatcher.survey(latest.sequence, signal);
      for (const recovery of recoveries) this.background(recovery, signal);
      const owing = this.roster.size > 0 ? await this.context.store.owing(this.context.network) : [];
      const due = this.roster.due(latest, owing).filter((post) => !post.updating);
      this.surveyed = true;
      if (due.length > 0) await this.attend(due, latest, signal);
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

  private async attend(due: Post[], tip: LedgerStamp, signal?: AbortSignal): Promise<void> {
    for (const post of due) post.updating = true;
    const waiting: Waiting[] = [];
    let patient = true;
    const updateAll = (posts: readonly Post[]) => {
      const queue = posts.values();
      const work = async () => {
        for (const post of queue) {
          await breathe();
          waiting.push(await this.update(post, tip, signal));
          if (!patient) this.dispatch(waiting.splice(0), signal);
        }
      };
      const updates = Promise.all(Array.from({ length: Math.min(posts.length, UPDATES_AT_ONCE) }, work));
      this.background(updates, signal);
      return updates;
    };
    const [level, behind] = [due.filter((post) => !post.behind), due.filter((post) => post.behind)];
    const updates = updateAll(level);
    void updateAll(behind);
    const timer = new AbortController();
    await Promise.race([updates, this.context.clock.sleep(PATIENCE_MS, timer.signal).catch(() => {})]);
    timer.abort();
    patient = false;
    this.dispatch(waiting.splice(0), signal);
  }

  private async update(post: Post, tip: LedgerStamp, signal?: AbortSignal): Promise<Waiting> {
    const { keeper } = post;
    try {
      const standing = await keeper.update(tip, signal);
      const { book, behind } = standing;
      const plan = this.plan(post, standing);
      post.status = { workerId: keeper.worker.id, owed: plan.owed };
      post.behind = behind;
      post.ahead = behind || plan.ahead;
      const stoppedAt = Math.min(post.reading.through, book.through.sequence);
      const through = behind || book.watching ? Infinity : Math.max(stoppedAt, book.position.lastCall?.ledger ?? 0);
      post.reading = { through, resting: plan.owed > 0 && through < Infinity };
      this.roster.schedule(post, book);
      if (behind) this.roster.rouse(post);
      if (behind || tip.sequence < this.latest.sequence) this.wake();
      // The tip has moved during the read. One more, which is short, shows whether someone has settled a window.
      post.rereading =
        plan.offers.length > 0 && book.through.sequence < this.latest.sequence && !behind && !post.rereading;
      const isReady = !(behind || standing.withheld || post.rereading);
      return { post, offers: isReady ? await this.act(post, plan, book.through, signal) : [], tip: book.through };
    } catch (error) {
      const fields = { workerId: keeper.worker.id, error: messageOf(error) };
      if (!post.status.error && !signal?.aborted) {
        this.context.logger.warn(fields, "Cannot bring a worker's windows up to date");
      }
      post.status = { ...post.status, error: messageOf(error) };
      post.ahead = true;
      post.reading = { through: Infinity, resting: false };
      this.roster.rouse(post);
      return { post, offers: [], tip };
    } finally {
      post.updating = false;
    }
  }

  private plan(post: Post, { book, barred, reviewedUnder }: Standing): Plan {
    const { worker, backlog } = post.keeper;
    const operator = this.context.submitter?.operator ?? "";
    const tip = book.through.sequence;
    if (post.retried.ledger !== tip) post.retried = { ledger: tip, inGrace: 0, arrears: 0 };
    const wants = (lane: Lane) => {
      const [{ window, lane: key }] = lane;
      const { tries, refusedLedger } = leadOf(lane);
      // A contract that was not due has no arrears, so the next call is the newest window's.
      const next = tries[operator]?.earlyAt === undefined ? window : newestOf(lane).window;
      if (barred?.has(key) || !this.wants(next, tip)) return false;
      // The call that settled a late fire-once window may carry the arguments of an event that is not stored yet.
      const isUnsure =
        window.catchUp === "fire-once" && window.args.length > 0 && newestOf(lane).window.deadlineLedger <= tip;
      if (isUnsure && this.sweep.isBehind(worker.id, tip)) return false;
      // A resting lane is only simulated.
      const earlyAt = refusedLedger === undefined ? tries[operator]?.earlyAt : undefined;
      return earlyAt === undefined || !isLeftToNext(newestOf(lane).window, earlyAt, book.timetable, book.through);
    };
    return planOf(backlog.lanes(), { worker, operator, tip, retried: post.retried, reviewedUnder, wants });
  }

  /** Does all that the plan asks for that needs no account, and gives the rest. */
  private async act(post: Post, plan: Plan, tip: LedgerStamp, signal?: AbortSignal): Promise<Offer[]> {
    const { worker, backlog } = post.keeper;
    const { alerts, submitter } = this.context;
    const operator = submitter?.operator ?? "";
    if (post.probed !== tip.sequence)
      this.background(this.refusals.excuse(backlog.windows(), tip.sequence, signal), signal);
    post.probed = tip.sequence;
    for (const offer of plan.rechecks) {
      post.retried.arrears++;
      const recheck = this.refusals.recheck(worker, operator, offer, tip, signal);
      this.background(
        recheck.then((roused) => roused && this.wake()),
        signal,
      );
    }
    for (const { window, tries } of plan.exhausted) {
      const { paid, reason, retryAt } = tries[operator] ?? {};
      const message = `${window.windowId} is not tried again after ${paid} paid attempts: ${reason}`;
      await alerts.send("attempts", window, message, `${window.windowId}:${retryAt}`);
    }
    await this.observe(worker.id, backlog.lanes(), tip.sequence);
    return plan.offers;
  }

  private dispatch(waiting: readonly Waiting[], signal?: AbortSignal): void {
    const wishes = new Map<string, Wish[]>();
    for (const { post, offers, tip } of waiting) {
      const { worker } = post.keeper;
      const wishOf = (offer: Offer): Wish => ({
        urgency: offer.urgency,
        deadlineLedger: offer.newest.deadlineLedger,
        take: () => this.take(post, offer, tip, signal),
      });
      const first = worker.after === undefined ? undefined : this.roster.get(worker.after);
      wishes.set(`${this.name}:${worker.id}`, first?.ahead || first?.updating ? [] : offers.map(wishOf));
    }
    this.context.turns.ask(wishes);
    this.background(this.context.turns.decided(), signal);
  }

  private async take(post: Post, offer: Offer, tip: LedgerStamp, signal?: AbortSignal): Promise<boolean> {
    const { dispatcher } = this;
    const { worker } = post.keeper;
    if (!dispatcher || signal?.aborted || this.roster.get(worker.id) !== post) return false;
    await breathe();
    const won = await new Promise<boolean>((decide) => {
      this.background(dispatcher.offer(worker, offer, tip, decide, signal), signal);
    });
    if (won && offer.tries) post.retried[offer.urgency === "arrears" ? "arrears" : "inGrace"]++;
    return won;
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
