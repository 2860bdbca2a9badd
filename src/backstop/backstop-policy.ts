import { isDeepStrictEqual } from "node:util";
import { getOrAdd } from "../base/get-or-add.js";
import type { Notify } from "../notify/notice.js";
import { failureFrom } from "../submit/call-result.js";
import { interventionNotice } from "../workers/firing/alerts.js";
import { leadOf, type Queue } from "../workers/runner/backlog.js";
import type { CoverPolicy, Turn } from "../workers/runner/policy.js";
import { graceEnd, type OwedWindow, queueOf } from "../workers/windows/window.js";
import type { StoredWindow } from "../workers/worker-store.js";
import type { BackstopStore } from "./backstop-store.js";
import type { Decision, Intervention } from "./decision.js";
import { decide } from "./decision.js";
import type { StandDown } from "./stand-down.js";
import type { BackstopStats } from "./stats.js";
import { COUNTERS, noStats } from "./stats.js";
import type { BackstopSubscription } from "./subscription.js";

export interface BackstopOptions {
  backstops: BackstopStore;
  /** Without it, a call is made as soon as its wait is over. */
  standDown?: Pick<StandDown, "clear">;
  notify?: Notify;
  /** Hears of each call that has landed. */
  onIntervention?: (intervention: Intervention) => void;
}

interface Cover {
  readonly subscription: BackstopSubscription;
  readonly counts: ReturnType<typeof noStats>;
}

/** The runner has read the chain up to the tip, so a window that is still owed when its grace ends is missed. */
function decideOn({ subscription }: Cover, window: OwedWindow, tip: number): Decision {
  return decide(subscription, window, tip, { status: tip >= graceEnd(window) ? "missed" : "pending" });
}

/** Has the runner fire, with its own key, the windows that other operators' workers have missed. */
export class BackstopPolicy implements CoverPolicy {
  /** By worker, the one with the shortest grace first. */
  private byWorker = new Map<string, Cover[]>();
  /** By worker, the queues that may be called for in one ledger. */
  private readonly cleared = new Map<string, { tip: number; queues: ReadonlySet<string> }>();
  private readonly seen = new WeakSet<StoredWindow>();

  constructor(private readonly options: BackstopOptions) {}

  /** Stores subscriptions that have been checked. They count from the runner's next `follow`. */
  async setSubscriptions(subscriptions: readonly BackstopSubscription[]): Promise<void> {
    await this.options.backstops.save(subscriptions);
    const byWorker = new Map<string, Cover[]>();
    for (const subscription of subscriptions.toSorted((a, b) => a.graceLedgers - b.graceLedgers)) {
      const { workerId } = subscription;
      const known = this.byWorker.get(workerId)?.find((cover) => isDeepStrictEqual(cover.subscription, subscription));
      getOrAdd(byWorker, workerId, () => []).push(known ?? { subscription, counts: noStats() });
    }
    this.byWorker = byWorker;
  }

  /** By subscription, since this process started. */
  stats(): Map<string, BackstopStats> {
    const covers = [...this.byWorker.values()].flat();
    return new Map(covers.map(({ subscription, counts }) => [subscription.subscriptionId, { ...counts }]));
  }

  covers(workerId: string): boolean {
    return this.byWorker.has(workerId);
  }

  allows(window: OwedWindow, tip: number): boolean {
    return (
      this.byWorker.get(window.workerId)?.some((cover) => decideOn(cover, window, tip).kind === "intervene") ?? false
    );
  }

  async observe(workerId: string, owed: Iterable<Queue>, tip: number): Promise<void> {
    const queues = [...owed];
    await this.count(workerId, queues, tip);
    const { standDown } = this.options;
    if (!standDown || this.cleared.get(workerId)?.tip === tip) return;
    // A resting queue is only simulated.
    const isOverdue = (queue: Queue) => leadOf(queue).refusedLedger === undefined && this.allows(queue[0].window, tip);
    const overdue = queues.filter(isOverdue);
    const cleared = await standDown.clear(workerId, queues, overdue, tip);
    this.cleared.delete(workerId);
    if (cleared.length > 0) this.cleared.set(workerId, { tip, queues: new Set(cleared.map(([{ queue }]) => queue)) });
  }

  /** Being ready is what a backstop costs, so each window is counted as watched once, whatever comes of it. */
  private async count(workerId: string, queues: readonly Queue[], tip: number): Promise<void> {
    const unseen: StoredWindow[] = [];
    for (const queue of queues) for (const stored of queue) if (!this.seen.has(stored)) unseen.push(stored);
    if (unseen.length === 0) return;
    const covers = await this.uncancelled(workerId);
    for (const stored of unseen) {
      this.seen.add(stored);
      for (const cover of covers) {
        const { kind } = decideOn(cover, stored.window, tip);
        // A window that is missed already is counted when its turn comes.
        if (kind === "intervene") continue;
        cover.counts.windowsWatched++;
        cover.counts[COUNTERS[kind]]++;
      }
    }
  }

  async take(turn: Turn): Promise<void> {
    const cleared = this.cleared.get(turn.worker.id);
    const isCleared = cleared?.tip === turn.tip && cleared.queues.has(queueOf(turn.offer.window));
    if (this.options.standDown && !isCleared) return;
    for (const cover of await this.uncancelled(turn.worker.id)) {
      const decision = decideOn(cover, turn.offer.oldest, turn.tip);
      if (decision.kind !== "intervene") continue;
      cover.counts.windowsWatched++;
      const outcome = await this.intervene(turn, decision.intervention, cover);
      if (outcome) cover.counts[COUNTERS[outcome]]++;
      return;
    }
  }

  /** Undefined if every source account is in use, in which case the window gets another turn. */
  private async intervene(turn: Turn, begun: Omit<Intervention, "result">, { counts }: Cover) {
    const { backstops, notify, onIntervention } = this.options;
    const claim = await turn.claim(begun.subscriptionId);
    if (claim === "no-account") return undefined;
    if (claim === "lost") return "primary-won";
    // Should this process die with the call in flight, the intervention is on record all the same.
    await backstops.record({ ...begun, result: { status: "in_flight" } });
    const { status, reason, hash, ledger } = await claim.fire().catch((error: unknown) => failureFrom(error));
    const intervention = { ...begun, result: { status, reason, hash, ledger } };
    await backstops.record(intervention);
    if (status !== "submitted") return "submission-failed";
    try {
      onIntervention?.(intervention);
      await notify?.(interventionNotice(intervention, begun.subscriptionId, intervention.result));
    } catch {
      counts.notificationFailures++;
    }
    return "intervened";
  }

  /** A cancellation through any replica counts from here on. */
  private async uncancelled(workerId: string): Promise<Cover[]> {
    const covers: Cover[] = [];
    for (const cover of this.byWorker.get(workerId) ?? []) {
      const stored = await this.options.backstops.get(cover.subscription.subscriptionId);
      if (stored && stored.cancelledAt === undefined) covers.push(cover);
    }
    return covers;
  }
}
