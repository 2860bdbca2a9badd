import { type Leader, stepOneOf } from "../firing/step-one.js";
import type { RunnerContext } from "../runner-context.js";
import type { OwedWindow } from "../windows/window.js";
import type { StoredWindow } from "../worker-store.js";
import { leadOf, type Queue } from "./backlog.js";

/** Each costs a few queries, so a great backlog is gone through in turns. */
const LOOKS_AN_UPDATE = 64;

/** Lets a worker's windows through once the call of the worker that goes first has landed, or gives them up. */
export class SecondStep {
  /** Why windows wait, if any did at the last look. */
  waiting: string | undefined;
  /** Why windows wait past their deadline, if any do. */
  overdueBecause: string | undefined;
  private readonly passed = new WeakSet<StoredWindow>();
  private readonly announced = new WeakSet<StoredWindow>();
  private readonly lookedAt = new WeakMap<StoredWindow, number>();
  /** A claim can put off the giving up of a window for some ledgers, which must not repeat its notice. */
  private readonly hopelessSince = new WeakMap<StoredWindow, number>();
  private looks = 0;

  /** A queue that rests has been let through before, and is only simulated. */
  allows(queue: Queue): boolean {
    const lead = leadOf(queue);
    return this.passed.has(lead) || lead.refusedLedger !== undefined;
  }

  /** `tip` is the ledger up to which the queues' calls have been read. */
  async look(
    { claims, alerts }: RunnerContext,
    queues: readonly Queue[],
    leaderFor: (window: OwedWindow) => Leader,
    tip: number,
  ): Promise<void> {
    const turnOf = (queue: Queue) => this.lookedAt.get(leadOf(queue)) ?? 0;
    const waiting = queues.filter((queue) => !this.allows(queue)).sort((a, b) => turnOf(a) - turnOf(b));
    const lastLook = this.looks + LOOKS_AN_UPDATE;
    const hopeless: { windows: OwedWindow[]; reason: string; since: number }[] = [];
    const overdue: { stored: StoredWindow; reason: string }[] = [];
    let why: string | undefined;
    let whyOverdue: string | undefined;
    for (const queue of waiting.slice(0, LOOKS_AN_UPDATE)) {
      // Under fire-once the newest window decides for all, since one call does the work of them all.
      const isOneCall = queue[0].window.catchUp === "fire-once";
      for (const stored of isOneCall ? [leadOf(queue)] : queue) {
        if (this.looks >= lastLook) break;
        this.lookedAt.set(stored, ++this.looks);
        const { window } = stored;
        const leader = leaderFor(window);
        const first = stepOneOf(window, await claims.stepOne(leader.id, window), leader);
        if (first.kind === "never") {
          const since = this.hopelessSince.get(stored) ?? tip;
          this.hopelessSince.set(stored, since);
          const windows = isOneCall ? queue.map((each) => each.window) : [window];
          hopeless.push({ windows, reason: first.reason, since });
          continue;
        }
        if (first.kind === "landed") this.passed.add(stored);
        else {
          why ??= first.reason;
          const isOverdue = tip >= (isOneCall ? queue[0].window : window).deadlineLedger;
          const oldest = isOneCall ? queue[0] : stored;
          if (isOverdue) whyOverdue ??= first.reason;
          if (isOverdue && !this.announced.has(oldest)) overdue.push({ stored: oldest, reason: first.reason });
        }
        break;
      }
    }
    this.waiting = why;
    // The overdue ones may be among those whose turn it was not.
    this.overdueBecause = whyOverdue ?? (this.looks >= lastLook ? this.overdueBecause : undefined);

    const late = overdue.map(({ stored }) => stored.window);
    await alerts.waiting(late, overdue[0]?.reason ?? "");
    for (const { stored } of overdue) this.announced.add(stored);
    // The notice goes before the write, so that a crash between the two repeats it and does not lose it.
    const given = hopeless.flatMap(({ windows }) => windows);
    await alerts.givenUp(given, hopeless[0]?.reason ?? "", hopeless[0]?.since ?? tip);
    for (const { windows, reason } of hopeless) await claims.giveUp(windows, reason, tip);
  }
}
