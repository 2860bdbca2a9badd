import pLimit from "p-limit";
import { breathe } from "../../base/breathe.js";
import { messageOf } from "../../base/errors.js";
import { within } from "../../base/within.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { Submitter } from "../../submit/submitter.js";
import type { Worker } from "../definition/worker-schema.js";
import { Refusals } from "../firing/refusals.js";
import type { RunnerContext } from "../runner-context.js";
import type { Agenda } from "../windows/agenda.js";
import { isLeftToNext } from "../windows/arrears.js";
import type { EventSweep } from "../windows/event-sweep.js";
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
      const plan = this.plan(scheduled, update);
      scheduled.updated(update, plan);
      this.loop.agenda().update(workerId);
      const latest = this.context.latest().sequence;
      if (behind || tip.sequence < latest) this.loop.wake();
      // If the tip has moved during the read, one more, which is short, shows whether someone has settled a window.
      scheduled.rereading = plan.offers.length > 0 && book.through.sequence < latest && !behind && !scheduled.rereading;
      const isReady = !(behind || withheld || scheduled.rereading);
      if (isReady) await this.actWithoutAccount(scheduled, plan, book.through, signal);
      return { scheduled, offers: isReady ? plan.offers : [], tip: book.through };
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
      requests.set(scheduled.worker.id, this.mustWait(scheduled) ? [] : offers.map(requestFor));
    }
    this.loop.turns.ask(requests);
    this.loop.background(this.loop.turns.decided(), signal);
  }

  /** An operator's worker does not wait for one that is backstopped here, which is fired only after it was missed. */
  private mustWait({ worker, policy }: ScheduledWorker): boolean {
    const first = worker.after === undefined ? undefined : this.loop.agenda().workers.get(worker.after);
    return first?.policy === policy && (first.ahead || first.updating);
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
