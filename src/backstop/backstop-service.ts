import { InputError, SiderealError } from "../base/errors.js";
import type { RegisteredWorker } from "../workers/definition/registration.js";
import { interventionNotice } from "../workers/firing/alerts.js";
import type { Lane } from "../workers/runner/backlog.js";
import type { Turn } from "../workers/runner/dispatcher.js";
import type { RunnerOptions, SubmissionReport } from "../workers/runner/runner-options.js";
import { WindowLoop } from "../workers/runner/window-loop.js";
import { graceEnd, type OwedWindow } from "../workers/windows/window.js";
import type { StoredWindow } from "../workers/worker-store.js";
import type { BackstopStore } from "./backstop-store.js";
import { type BackstopSubscription, registerBackstop } from "./subscription.js";
import { type BackstopDeps, type BackstopStats, BackstopWatcher, type Intervention } from "./watcher.js";

export interface BackstopOptions extends RunnerOptions {
  backstops: BackstopStore;
  onIntervention?: (intervention: Intervention) => void;
}

/** A window that a watcher is deciding on. */
interface Decision {
  readonly turn: Turn;
  readonly window: OwedWindow;
  fire?: () => Promise<SubmissionReport>;
}

const NO_ACCOUNT = "no_source_account";

function isReady({ subscription }: BackstopWatcher, window: OwedWindow, tip: number): boolean {
  return tip >= graceEnd(window) && tip > window.deadlineLedger + subscription.graceLedgers;
}

/** Why a worker cannot be backstopped, if it cannot. */
export function backstopProblem({
  worker,
  revisions,
}: Pick<RegisteredWorker, "worker" | "revisions">): string | undefined {
  if (worker.role !== "verify") return "it has role: run, and a backstop is for another operator's worker";
  if (worker.trigger.kind === "computation") return "its trigger is a computation, whose misses nobody can verify";
  const latest = revisions.at(-1);
  return latest?.builderHash && !latest.buildArgs ? "its arguments come from another program's buildArgs" : undefined;
}

/**
 * Fires, with its own key, the windows that other operators' workers have missed. It keeps the same books as a runner
 * and competes for the same claims.
 *
 * @example
 * const service = new BackstopService({ network, client, submitter, store, claims, backstops });
 * await service.setSubscriptions(subscriptions, await runner.setWorkers(workers));
 * await service.run(signal);
 */
export class BackstopService extends WindowLoop {
  /** By worker, the one with the shortest grace first. */
  private watchers = new Map<string, BackstopWatcher[]>();
  private readonly deciding = new Map<string, Decision>();
  private readonly seen = new WeakSet<StoredWindow>();

  constructor(private readonly options: BackstopOptions) {
    super(options, "backstop");
  }

  /** Stores the network's subscriptions and watches their workers from now on. If any is refused, nothing changes. */
  async setSubscriptions(
    subscriptions: readonly BackstopSubscription[],
    workers: readonly RegisteredWorker[],
  ): Promise<void> {
    const byId = new Map(workers.map((registered) => [registered.worker.id, registered]));
    const ids = new Set<string>();
    for (const subscription of subscriptions) {
      const { subscriptionId, workerId } = subscription;
      const refuse = (problem: string) => new InputError("invalid_backstop", `Backstop ${subscriptionId}: ${problem}`);
      const result = registerBackstop(subscription);
      if (!result.ok) throw refuse(result.errors.join("; "));
      if (ids.has(subscriptionId)) throw refuse("another subscription has the same id");
      ids.add(subscriptionId);
      const registered = byId.get(workerId);
      const problem = registered ? backstopProblem(registered) : "there is no such worker on this network";
      if (problem) throw refuse(`cannot cover ${workerId}: ${problem}`);
      if (!this.context.submitter) throw refuse("it signs with its own key: set SIDEREAL_OPERATOR_SECRET");
    }
    await this.options.backstops.save(subscriptions);

    const watchers = new Map<string, BackstopWatcher[]>();
    for (const subscription of subscriptions.toSorted((a, b) => a.graceLedgers - b.graceLedgers)) {
      const { subscriptionId, workerId, graceLedgers } = subscription;
      const known = this.watchers
        .get(workerId)
        ?.find((watcher) => watcher.subscription.subscriptionId === subscriptionId);
      const watcher =
        known?.subscription.graceLedgers === graceLedgers
          ? known
          : new BackstopWatcher(subscription, this.deps(subscription));
      watchers.set(workerId, [...(watchers.get(workerId) ?? []), watcher]);
    }
    this.watchers = watchers;
    const covered = workers.filter(({ worker }) => watchers.has(worker.id));
    await this.track(covered, (this.context.tip.latest ?? (await this.context.tip.current())).sequence);
  }

  /** By subscription, since this process started. */
  stats(): Map<string, BackstopStats> {
    return new Map(
      [...this.watchers.values()].flat().map((watcher) => [watcher.subscription.subscriptionId, watcher.stats]),
    );
  }

  protected override wants(window: OwedWindow, tip: number): boolean {
    return this.watchers.get(window.workerId)?.some((watcher) => isReady(watcher, window, tip)) ?? false;
  }

  /** Being ready is what a backstop costs, so each window is counted as watched once, whatever comes of it. */
  protected override async observe(workerId: string, lanes: Iterable<Lane>, tip: number): Promise<void> {
    const unseen: StoredWindow[] = [];
    for (const lane of lanes) for (const stored of lane) if (!this.seen.has(stored)) unseen.push(stored);
    if (unseen.length === 0) return;
    const watchers = await this.uncancelled(workerId);
    for (const stored of unseen) {
      this.seen.add(stored);
      const { window } = stored;
      // One that is due already is counted when its turn comes.
      for (const watcher of watchers) if (!isReady(watcher, window, tip)) await watcher.evaluate(window, tip);
    }
  }

  protected async takeTurn(turn: Turn): Promise<void> {
    const { oldest } = turn.offer;
    const acting = (await this.uncancelled(turn.worker.id)).find((watcher) => isReady(watcher, oldest, turn.tip));
    if (!acting) return;
    this.deciding.set(oldest.windowId, { turn, window: oldest });
    try {
      await acting.evaluate(oldest, turn.tip);
    } catch (error) {
      if (!(error instanceof SiderealError && error.code === NO_ACCOUNT)) throw error;
    } finally {
      this.deciding.delete(oldest.windowId);
    }
  }

  /** A cancellation through any replica counts from here on. */
  private async uncancelled(workerId: string): Promise<BackstopWatcher[]> {
    const watchers: BackstopWatcher[] = [];
    for (const watcher of this.watchers.get(workerId) ?? []) {
      const stored = await this.options.backstops.get(watcher.subscription.subscriptionId);
      if (stored && stored.cancelledAt === undefined) watchers.push(watcher);
    }
    return watchers;
  }

  private deps({ subscriptionId, graceLedgers }: BackstopSubscription): BackstopDeps {
    const { backstops, notify, onIntervention } = this.options;
    // The book has been read up to the tip, so a window that is still in it after grace is missed and unsettled.
    const verdictFor = (windowId: string) => ({ status: this.deciding.has(windowId) ? "missed" : "pending" });
    const claim = async (windowId: string) => {
      const decision = this.deciding.get(windowId);
      const won = await decision?.turn.claim(subscriptionId);
      if (won === "no-account")
        throw new SiderealError(NO_ACCOUNT, "Every source account is in use", { retryable: true });
      if (!decision || typeof won !== "object") return false;
      decision.fire = won.fire;
      // Should this process die with the call in flight, the intervention is on record all the same.
      const { workerId, deadlineLedger: primaryDeadlineLedger } = decision.window;
      const begun = {
        windowId,
        workerId,
        subscriptionId,
        graceLedgers,
        primaryDeadlineLedger,
        decidedAtLedger: decision.turn.tip,
      };
      await backstops.record({
        ...begun,
        cause: "primary-missed",
        verdict: verdictFor(windowId),
        result: { status: "in_flight" },
      });
      return true;
    };
    const announce = async (intervention: Intervention) => {
      onIntervention?.(intervention);
      await notify?.(interventionNotice(intervention, subscriptionId, intervention.result));
    };
    return {
      verdicts: { verdictFor },
      claims: { claim },
      submitter: {
        submit: async ({ windowId }) => (await this.deciding.get(windowId)?.fire?.()) ?? { status: "failed" },
      },
      recorder: backstops,
      notifier: { notify: announce },
    };
  }
}
