import pLimit from "p-limit";
import { breathe } from "../../base/breathe.js";
import { messageOf } from "../../base/errors.js";
import { within } from "../../base/within.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { Submitter } from "../../submit/submitter.js";
import { leaderOf } from "../definition/after.js";
import type { Worker } from "../definition/worker-schema.js";
import type { Stop } from "../firing/claims.js";
import { Refusals } from "../firing/refusals.js";
import type { RunnerContext } from "../runner-context.js";
import type { Agenda } from "../windows/agenda.js";
import { isLeftToNext } from "../windows/arrears.js";
import type { EventSweep } from "../windows/event-sweep.js";
import type { OwedWindow } from "../windows/window.js";
import { leadOf, newestOf, type Queue } from "./backlog.js";
import type { BookUpdate } from "./bookkeeper.js";
import { Claimer } from "./claimer.js";
import { type Offer, type Offers, offersOf } from "./offers.js";
import type { ScheduledWorker } from "./scheduled-worker.js";
import type { TurnRequest, Turns } from "./turns.js";

/** How long the others wait for a worker that is slow to read its ledgers, so that accounts go in their order. */
const PATIENCE_MS = 1_000;
const UPDATES_AT_ONCE = 256;

/** What is needed of the runner's loop. */
export interface Loop {
  readonly agenda: () => Agenda<ScheduledWorker>;
  readonly turns: Turns;
  readonly sweeps: Record<Worker["role"], EventSweep>;
  readonly wake: () => void;
  readonly background: (work: Promise<unknown>, signal?: AbortSignal) => void;
}

interface Updated {
  readonly scheduled: ScheduledWorker;
  readonly offers: readonly Offer[];
  readonly tip: LedgerStamp;
}

/** Brings the workers that are due up to a ledger, and asks for a turn for each call that they can make. */
export class DueWorkers {
  readonly claimer: Claimer;
  /** As of the last survey. It spares needless claims; the store is what keeps a stopped worker from sending. */
  stopped: ReadonlyMap<string, Stop> = new Map();
  private readonly refusals: Refusals;

  constructor(
    private readonly context: RunnerContext,
    private readonly submitter: Submitter,
    private readonly loop: Loop,
  ) {
    this.refusals = new Refusals(context);
    this.claimer = new Claimer(context, submitter, this.refusals, loop.wake);
  }

  /** Resolves once the workers that are level with the chain have asked for their turns. The others go on. */
  async run(due: ScheduledWorker[], tip: LedgerStamp, signal?: AbortSignal): Promise<void> {
    for (const scheduled of due) scheduled.updating = true;
    const updated: Updated[] = [];
    let isWaiting = true;
    const updateAll = (workers: readonly ScheduledWorker[]) => {
      const updates = pLimit(UPDATES_AT_ONCE).map(workers, async (scheduled) => {
        await breathe();
        updated.push(await this.update(scheduled, tip, signal));
        if (!isWaiting) this.askForTurns(updated.splice(0), signal);
      });
      this.loop.background(updates, signal);
      return updates;
    };
    const [level, behind] = [due.filter((each) => !each.behind), due.filter((each) => each.behind)];
    const updates = updateAll(level);
    void updateAll(behind);
    await within(PATIENCE_MS, updates, this.context.clock);
    isWaiting = false;
    this.askForTurns(updated.splice(0), signal);
  }

  private async update(scheduled: ScheduledWorker, tip: LedgerStamp, signal?: AbortSignal): Promise<Updated> {
    const workerId = scheduled.worker.id;
    try {
      const update = await scheduled.keeper.update(tip, signal);
      const { book, behind, withheld } = update;
      const isStopped = this.stopped.has(workerId);
      if (!behind && !isStopped) await this.lookAtStepOne(scheduled, update);
      const plan = this.plan(scheduled, update);
      scheduled.updated(update, plan);
      this.loop.agenda().update(workerId);
      const latest = this.context.latest().sequence;
      if (behind || tip.sequence < latest) this.loop.wake();
      // If the tip has moved during the read, one more, which is short, shows whether someone has settled a window.
      scheduled.rereading = plan.offers.length > 0 && book.through.sequence < latest && !behind && !scheduled.rereading;
      const isReady = !(behind || withheld || scheduled.rereading);
      // Also while its condition is false, when its window has lapsed.
      if (!behind && plan.exhausted.length === 0) this.context.alerts.stand("attempts", workerId, undefined);
      if (isReady) await this.actWithoutAccount(scheduled, plan, book.through, signal);
      return { scheduled, offers: isReady && !isStopped ? plan.offers : [], tip: book.through };
    } catch (error) {
      if (!scheduled.status.error && !signal?.aborted) {
        this.context.logger.warn({ workerId, error: messageOf(error) }, "Cannot bring a worker's windows up to date");
      }
      scheduled.failed(messageOf(error));
      this.loop.agenda().update(workerId);
      return { scheduled, offers: [], tip };
    } finally {
      scheduled.updating = false;
    }
  }

  private async lookAtStepOne(scheduled: ScheduledWorker, { book, barred }: BookUpdate): Promise<void> {
    const { worker, keeper, policy, secondStep } = scheduled;
    const id = leaderOf(worker);
    if (!secondStep || id === undefined) return;
    const tip = book.through.sequence;
    const first = this.loop.agenda().workers.get(id);
    const leaderFor = (window: OwedWindow) => ({
      id,
      stop: this.stopped.get(id),
      isFollowed: first !== undefined,
      isLevel: first?.isLevelWith(window) === true,
      isSweeping: first !== undefined && this.loop.sweeps[first.worker.role].isBehind(id, tip),
    });
    const isDue = ([{ window, queue }]: Queue) => !barred?.has(queue) && policy.allows(window, tip);
    await secondStep.look(this.context, [...keeper.backlog.queues()].filter(isDue), leaderFor, tip);
  }

  private plan(scheduled: ScheduledWorker, { book, barred, reviewedUnder }: BookUpdate): Offers {
    const { worker, keeper, policy } = scheduled;
    const { operator } = this.submitter;
    const tip = book.through.sequence;
    if (scheduled.retried.ledger !== tip) scheduled.retried = { ledger: tip, inGrace: 0, arrears: 0 };
    const wants = (queue: Queue) => {
      const [{ window: oldest, queue: key }] = queue;
      const newest = newestOf(queue).window;
      const { tries, refusedLedger } = leadOf(queue);
      const { earlyAt } = tries[operator] ?? {};
      if (scheduled.secondStep?.allows(queue) === false) return false;
      // A contract that was not due has no arrears, so the next call is the newest window's.
      if (barred?.has(key) || !policy.allows(earlyAt === undefined ? oldest : newest, tip)) return false;
      // The call that settled a late fire-once window may carry the arguments of an event that is not stored yet.
      const isUnsure = oldest.catchUp === "fire-once" && oldest.args.length > 0 && newest.deadlineLedger <= tip;
      if (isUnsure && this.loop.sweeps[worker.role].isBehind(worker.id, tip)) return false;
      // A resting queue is only simulated, which need not wait for the next window.
      if (earlyAt === undefined || refusedLedger !== undefined) return true;
      return !isLeftToNext(newest, earlyAt, book.timetable, book.through);
    };
    return offersOf(keeper.backlog.queues(), {
      worker,
      operator,
      tip,
      retried: scheduled.retried,
      reviewedUnder,
      goesAlone: keeper.conflicts.goesAlone,
      wants,
    });
  }

  private async actWithoutAccount(scheduled: ScheduledWorker, plan: Offers, tip: LedgerStamp, signal?: AbortSignal) {
    const { worker, keeper, policy } = scheduled;
    const { alerts, excuses } = this.context;
    const { operator } = this.submitter;
    const { background, wake } = this.loop;
    if (scheduled.probed !== tip.sequence)
      background(excuses.probe(keeper.backlog.uncalled(), tip.sequence, signal), signal);
    scheduled.probed = tip.sequence;
    for (const offer of plan.rechecks) {
      scheduled.retried.arrears++;
      const recheck = this.refusals.recheck(worker, operator, offer, tip, signal);
      background(
        recheck.then((isRestOver) => isRestOver && wake()),
        signal,
      );
    }
    for (const { window, tries } of plan.exhausted) {
      const { paid, reason, retryAt } = tries[operator] ?? {};
      const message = `${window.windowId} is not tried again after ${paid} paid attempts: ${reason}`;
      alerts.stand("attempts", worker.id, message);
      await alerts.send("attempts", window, message, `${window.windowId}:${retryAt}`);
    }
    await policy.observe?.(worker.id, keeper.backlog.queues(), tip.sequence);
  }

  private askForTurns(updated: readonly Updated[], signal?: AbortSignal): void {
    const requests = new Map<string, TurnRequest[]>();
    for (const { scheduled, offers, tip } of updated) {
      const requestFor = (offer: Offer): TurnRequest => ({
        urgency: offer.urgency,
        deadlineLedger: offer.newest.deadlineLedger,
        take: () => this.take(scheduled, offer, tip, signal),
      });
      const first = this.goesFirst(scheduled);
      requests.set(scheduled.worker.id, first?.ahead || first?.updating ? [] : offers.map(requestFor));
      this.showWait(scheduled, first?.ahead ? offers : [], tip.sequence, signal);
    }
    this.loop.turns.ask(requests);
    this.loop.background(this.loop.turns.decided(), signal);
  }

  /** An operator's worker does not wait for one that is backstopped here, which is fired only after it was missed. */
  private goesFirst({ worker, policy }: ScheduledWorker): ScheduledWorker | undefined {
    const first = typeof worker.after === "string" ? this.loop.agenda().workers.get(worker.after) : undefined;
    return first?.policy === policy ? first : undefined;
  }

  /** `kept` are the calls that a plain `after` keeps back. Their wait is announced once, when one reaches its deadline. */
  private showWait(scheduled: ScheduledWorker, kept: readonly Offer[], tip: number, signal?: AbortSignal): void {
    const { worker, secondStep, status } = scheduled;
    const id = leaderOf(worker);
    const { alerts } = this.context;
    const isFree = secondStep ? secondStep.overdueBecause === undefined : !this.goesFirst(scheduled)?.ahead;
    if (isFree || status.owed === 0 || this.stopped.has(worker.id)) alerts.stand("waiting", worker.id, undefined);
    else if (secondStep?.overdueBecause) alerts.standWaiting(worker.id, secondStep.overdueBecause);
    if (id === undefined) return;
    const paused = this.stopped.get(id) === "paused" ? ", and is paused" : "";
    const reason = `The worker that goes first, ${id}, has a window to fire${paused}`;
    const waitingFor = kept.length > 0 ? reason : secondStep?.waiting;
    scheduled.status = { ...status, waitingFor: status.owed > 0 ? waitingFor : undefined };
    if (status.owed === 0) scheduled.hasSaidWaiting = false;
    const overdue = kept.map(({ oldest }) => oldest).filter(({ deadlineLedger }) => tip >= deadlineLedger);
    if (overdue.length === 0) return;
    alerts.standWaiting(worker.id, reason);
    if (scheduled.hasSaidWaiting) return;
    scheduled.hasSaidWaiting = true;
    this.loop.background(alerts.waiting(overdue, reason), signal);
  }

  private async take(scheduled: ScheduledWorker, offer: Offer, tip: LedgerStamp, signal?: AbortSignal) {
    const { claimer } = this;
    if (signal?.aborted || this.loop.agenda().workers.get(scheduled.worker.id) !== scheduled) return "lost";
    await breathe();
    const won = await new Promise<boolean>((decide) => {
      this.loop.background(claimer.offer(scheduled, offer, tip, decide, signal), signal);
    });
    if (won && offer.tries) scheduled.retried[offer.urgency === "arrears" ? "arrears" : "inGrace"]++;
    return won ? "won" : claimer.isOutOfAccounts ? "none-left" : "lost";
  }
}
