import { breathe } from "../../base/breathe.js";
import { messageOf } from "../../base/errors.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { Submitter } from "../../submit/submitter.js";
import { isLeftToNext } from "../windows/arrears.js";
import type { EventSweep } from "../windows/event-sweep.js";
import type { OwedWindow } from "../windows/window.js";
import { type Lane, leadOf, newestOf } from "./backlog.js";
import type { Standing } from "./bookkeeper.js";
import { Dispatcher, type Turn } from "./dispatcher.js";
import { type Offer, type Plan, planOf } from "./offers.js";
import { Refusals } from "./refusals.js";
import type { Post, Roster } from "./roster.js";
import type { RunnerContext } from "./runner-options.js";
import type { Wish } from "./turns.js";

/** How long the others wait for a worker that is slow to read its ledgers, so that accounts go in their order. */
const PATIENCE_MS = 1_000;
const UPDATES_AT_ONCE = 256;

/** What an attendant needs of the loop that it works for. */
export interface Loop {
  readonly name: string;
  readonly roster: Roster;
  readonly sweep: EventSweep;
  readonly wants: (window: OwedWindow, tip: number) => boolean;
  readonly observe: (workerId: string, lanes: Iterable<Lane>, tip: number) => Promise<void>;
  readonly takeTurn: (turn: Turn) => Promise<void>;
  readonly wake: () => void;
  readonly background: (work: Promise<unknown>, signal?: AbortSignal) => void;
}

interface Waiting {
  readonly post: Post;
  readonly offers: readonly Offer[];
  readonly tip: LedgerStamp;
}

/** Brings the workers that are due up to a ledger, and asks for a turn for each call that they can make. */
export class Attendant {
  readonly dispatcher: Dispatcher;
  private readonly refusals: Refusals;

  constructor(
    private readonly context: RunnerContext,
    private readonly submitter: Submitter,
    private readonly loop: Loop,
  ) {
    this.refusals = new Refusals(context);
    this.dispatcher = new Dispatcher(context, submitter, this.refusals, loop.takeTurn, loop.wake);
  }

  /** Resolves once the workers that are level with the chain have asked for their turns. The others go on. */
  async attend(due: Post[], tip: LedgerStamp, signal?: AbortSignal): Promise<void> {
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
      this.loop.background(updates, signal);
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
      this.loop.roster.schedule(post, book);
      if (behind) this.loop.roster.rouse(post);
      if (behind || tip.sequence < this.context.latest().sequence) this.loop.wake();
      // The tip has moved during the read. One more, which is short, shows whether someone has settled a window.
      post.rereading =
        plan.offers.length > 0 && book.through.sequence < this.context.latest().sequence && !behind && !post.rereading;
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
      this.loop.roster.rouse(post);
      return { post, offers: [], tip };
    } finally {
      post.updating = false;
    }
  }

  private plan(post: Post, { book, barred, reviewedUnder }: Standing): Plan {
    const { worker, backlog } = post.keeper;
    const { operator } = this.submitter;
    const tip = book.through.sequence;
    if (post.retried.ledger !== tip) post.retried = { ledger: tip, inGrace: 0, arrears: 0 };
    const wants = (lane: Lane) => {
      const [{ window, lane: key }] = lane;
      const { tries, refusedLedger } = leadOf(lane);
      // A contract that was not due has no arrears, so the next call is the newest window's.
      const next = tries[operator]?.earlyAt === undefined ? window : newestOf(lane).window;
      if (barred?.has(key) || !this.loop.wants(next, tip)) return false;
      // The call that settled a late fire-once window may carry the arguments of an event that is not stored yet.
      const isUnsure =
        window.catchUp === "fire-once" && window.args.length > 0 && newestOf(lane).window.deadlineLedger <= tip;
      if (isUnsure && this.loop.sweep.isBehind(worker.id, tip)) return false;
      // A resting lane is only simulated.
      const earlyAt = refusedLedger === undefined ? tries[operator]?.earlyAt : undefined;
      return earlyAt === undefined || !isLeftToNext(newestOf(lane).window, earlyAt, book.timetable, book.through);
    };
    return planOf(backlog.lanes(), { worker, operator, tip, retried: post.retried, reviewedUnder, wants });
  }

  /** Does all that the plan asks for that needs no account, and gives the rest. */
  private async act(post: Post, plan: Plan, tip: LedgerStamp, signal?: AbortSignal): Promise<Offer[]> {
    const { worker, backlog } = post.keeper;
    const { alerts } = this.context;
    const { operator } = this.submitter;
    if (post.probed !== tip.sequence)
      this.loop.background(this.refusals.excuse(backlog.windows(), tip.sequence, signal), signal);
    post.probed = tip.sequence;
    for (const offer of plan.rechecks) {
      post.retried.arrears++;
      const recheck = this.refusals.recheck(worker, operator, offer, tip, signal);
      this.loop.background(
        recheck.then((roused) => roused && this.loop.wake()),
        signal,
      );
    }
    for (const { window, tries } of plan.exhausted) {
      const { paid, reason, retryAt } = tries[operator] ?? {};
      const message = `${window.windowId} is not tried again after ${paid} paid attempts: ${reason}`;
      await alerts.send("attempts", window, message, `${window.windowId}:${retryAt}`);
    }
    await this.loop.observe(worker.id, backlog.lanes(), tip.sequence);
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
      const first = worker.after === undefined ? undefined : this.loop.roster.get(worker.after);
      wishes.set(`${this.loop.name}:${worker.id}`, first?.ahead || first?.updating ? [] : offers.map(wishOf));
    }
    this.context.turns.ask(wishes);
    this.loop.background(this.context.turns.decided(), signal);
  }

  private async take(post: Post, offer: Offer, tip: LedgerStamp, signal?: AbortSignal): ReturnType<Wish["take"]> {
    const { dispatcher } = this;
    const { worker } = post.keeper;
    if (signal?.aborted || this.loop.roster.get(worker.id) !== post) return "lost";
    await breathe();
    const won = await new Promise<boolean>((decide) => {
      this.loop.background(dispatcher.offer(worker, offer, tip, decide, signal), signal);
    });
    if (won && offer.tries) post.retried[offer.urgency === "arrears" ? "arrears" : "inGrace"]++;
    return won ? "won" : dispatcher.isOutOfAccounts ? "none-left" : "lost";
  }
}
