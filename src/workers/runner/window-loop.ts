import { setMaxListeners } from "node:events";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { RpcHistory } from "../../chain/rpc/rpc-history.js";
import { TipWatcher } from "../../chain/rpc/tip.js";
import { systemClock } from "../../clock.js";
import { messageOf } from "../../errors.js";
import { silentLogger } from "../../logger.js";
import { SpecRegistry } from "../../watch/decode/specs/import-spec.js";
import type { Match, Subscription } from "../../watch/decode/subscription.js";
import type { RegisteredWorker } from "../registration.js";
import { EventWindows } from "../windows/event-windows.js";
import type { OwedWindow } from "../windows/window.js";
import { WindowBook } from "../windows/window-book.js";
import { Alerts } from "./alerts.js";
import { Bookkeeper } from "./bookkeeper.js";
import { Dispatcher, type Turn } from "./dispatcher.js";
import { EventSweep } from "./event-sweep.js";
import { RecentLedgers } from "./recent-ledgers.js";
import { type Offer, offersOf } from "./retries.js";
import { type Post, Roster, type WorkerStatus } from "./roster.js";
import type { RunnerContext, RunnerOptions } from "./runner-options.js";

const DEFAULT_LEASE_MS = 30_000;
/** How long the others wait for a worker that is slow to read its ledgers, so that the oldest window can go first. */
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
  readonly offer: Offer;
  readonly tip: number;
}

/** Follows the tip for a set of workers, keeps their windows, and gives each that is owed a turn. */
export abstract class WindowLoop {
  protected readonly context: RunnerContext;
  private readonly roster = new Roster();
  private readonly dispatcher: Dispatcher | undefined;
  private readonly sweep: EventSweep;
  private readonly tasks = new Set<Promise<void>>();
  private events = EventWindows.none;
  private latest: LedgerStamp = { sequence: 0, closeTime: 0 };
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
      history: new RecentLedgers(options.history ?? new RpcHistory(client)),
      specs: options.specs ?? new SpecRegistry({ client, network }),
      leaseMs: options.leaseMs ?? DEFAULT_LEASE_MS,
      alerts: new Alerts(options.notify, logger),
      latest: () => this.latest,
    };
    this.sweep = new EventSweep(this.context, () => this.wake());
    this.dispatcher =
      submitter &&
      new Dispatcher(
        this.context,
        submitter,
        (turn) => this.takeTurn(turn),
        () => this.wake(),
      );
  }

  protected abstract takeTurn(turn: Turn): Promise<void>;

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
    try {
      const recoveries = await dispatcher.survey(latest.sequence, signal);
      for (const recovery of recoveries) this.background(recovery, signal);
      const owing = this.roster.size > 0 ? await this.context.store.owing(this.context.network) : [];
      const due = this.roster.due(latest, owing).filter((post) => !post.updating);
      if (due.length > 0) await this.attend(due, latest, signal);
      await dispatcher.claimsDecided();
      this.error = undefined;
    } catch (error) {
      if (signal?.aborted) return;
      if (!this.error)
        this.context.logger.error({ error: messageOf(error) }, "Cannot reach the store, so nothing is fired");
      this.error = messageOf(error);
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
      entries.push({ keeper, book: new WindowBook(keeper.timetable, { ...registered.position, unsettled: [] }) });
    }
    this.events = await EventWindows.of(
      this.name,
      entries.map(({ keeper }) => keeper.timetable),
      tip,
    );
    this.sweep.track(workers);
    this.roster.replace(entries);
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
    const queue = due.values();
    const work = async () => {
      for (const post of queue) {
        for (const offer of await this.update(post, tip, signal)) waiting.push(offer);
        if (!patient) this.dispatch(waiting.splice(0), signal);
      }
    };
    const updates = Promise.all(Array.from({ length: Math.min(due.length, UPDATES_AT_ONCE) }, work));
    this.background(updates, signal);
    const timer = new AbortController();
    await Promise.race([updates, this.context.clock.sleep(PATIENCE_MS, timer.signal).catch(() => {})]);
    timer.abort();
    patient = false;
    this.dispatch(waiting.splice(0), signal);
  }

  private async update(post: Post, tip: LedgerStamp, signal?: AbortSignal): Promise<Waiting[]> {
    const { keeper } = post;
    const { submitter, alerts, logger } = this.context;
    try {
      const standing = await keeper.update(tip, signal);
      const read = standing.book.through.sequence;
      const offers = offersOf(keeper.worker, standing.windows, submitter?.operator ?? "", read);
      const owed = offers.reduce((sum, offer) => sum + offer.backlog.length, 0);
      post.status = { workerId: keeper.worker.id, owed };
      post.ahead = standing.behind || offers.some((offer) => offer.tries?.outcome !== "contract_rejected");
      this.roster.schedule(post, standing.book);
      if (standing.behind) this.roster.rouse(post);
      if (standing.behind || tip.sequence < this.latest.sequence) this.wake();
      // The tip has moved during the read. One more, which is short, shows whether someone has settled a late window.
      const late = offers.some(({ window }) => window.deadlineLedger <= this.latest.sequence);
      post.rereading = late && read < this.latest.sequence && !standing.behind && !post.rereading;
      if (standing.behind || standing.withheld || post.rereading) return [];
      this.background(keeper.probe(standing, read, signal), signal);
      for (const { window, tries } of offers.filter((offer) => offer.state === "out-of-attempts")) {
        const message = `${window.windowId} is not tried again after ${tries?.paid} paid attempts: ${tries?.reason}`;
        await alerts.send("attempts", window, message, `${window.windowId}:${tries?.retryAt}`);
      }
      // The call that settled a late fire-once window may carry the arguments of an event that is not stored yet.
      const unsure = ({ window }: Offer) =>
        window.catchUp === "fire-once" &&
        window.args.length > 0 &&
        window.deadlineLedger <= read &&
        this.sweep.isBehind(window.workerId, read);
      return offers.filter((offer) => !unsure(offer)).map((offer) => ({ post, offer, tip: read }));
    } catch (error) {
      const fields = { workerId: keeper.worker.id, error: messageOf(error) };
      if (!post.status.error && !signal?.aborted) logger.warn(fields, "Cannot bring a worker's windows up to date");
      post.status = { ...post.status, error: messageOf(error) };
      post.ahead = true;
      this.roster.rouse(post);
      return [];
    } finally {
      post.updating = false;
    }
  }

  private dispatch(waiting: Waiting[], signal?: AbortSignal): void {
    const age = ({ offer }: Waiting) => offer.backlog[0]?.conditionLedger ?? 0;
    for (const { post, offer, tip } of waiting.sort((a, b) => age(a) - age(b))) {
      const { worker } = post.keeper;
      const first = worker.after === undefined ? undefined : this.roster.get(worker.after);
      if (!this.dispatcher || this.roster.get(worker.id) !== post || first?.ahead || first?.updating) continue;
      this.background(this.dispatcher.offer(worker, offer, tip, signal), signal);
    }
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
