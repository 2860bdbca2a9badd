import type { Window } from "../workers/windows/window.js";
import type { BackstopOutcome, BackstopVerdict, FallbackResult, Intervention } from "./decision.js";
import { decide, waitsThrough } from "./decision.js";
import type { BackstopStats } from "./stats.js";
import { COUNTERS, noStats } from "./stats.js";
import type { BackstopSubscription } from "./subscription.js";

type Eventually<T> = T | Promise<T>;

export interface BackstopDeps {
  readonly verdicts: {
    verdictFor(windowId: string, currentLedger: number): Eventually<BackstopVerdict | null | undefined>;
  };
  /** The claims that the primary uses too. `claim` is atomic, and true for one caller. */
  readonly claims: {
    claim(windowId: string): Eventually<boolean>;
    /** Called after a call that cannot land, so that the window can be tried again. */
    release?(windowId: string): Eventually<unknown>;
  };
  /** Makes the call with the backstop's own key. It fails by throwing, or with a `status` other than `submitted`. */
  readonly submitter: { submit(window: Window): Eventually<(FallbackResult & { retryable?: boolean }) | void> };
  readonly recorder: { record(intervention: Intervention): Eventually<unknown> };
  readonly notifier?: { notify(intervention: Intervention): Eventually<unknown> };
}

/**
 * Decides, for one subscription, whether to make the call that a window's operator missed.
 *
 * @example
 * const watcher = new BackstopWatcher(subscription, { verdicts, claims, submitter, recorder });
 * const outcome = await watcher.evaluate(window, currentLedger);
 * if (outcome.kind === "intervened") console.log(outcome.intervention.result.hash);
 */
export class BackstopWatcher {
  private readonly counts = noStats();

  constructor(
    readonly subscription: BackstopSubscription,
    private readonly deps: BackstopDeps,
  ) {}

  get stats(): BackstopStats {
    return { ...this.counts };
  }

  async evaluate(window: Window, currentLedger: number): Promise<BackstopOutcome> {
    this.counts.windowsWatched++;
    const outcome = await this.act(window, currentLedger);
    this.counts[COUNTERS[outcome.kind]]++;
    return outcome;
  }

  /** Evaluates windows one after another. */
  async evaluateAll(windows: readonly Window[], currentLedger: number): Promise<BackstopOutcome[]> {
    const outcomes: BackstopOutcome[] = [];
    for (const window of windows) outcomes.push(await this.evaluate(window, currentLedger));
    return outcomes;
  }

  private async act(window: Window, currentLedger: number): Promise<BackstopOutcome> {
    const { verdicts, claims, recorder, notifier } = this.deps;
    const { windowId } = window;
    const isWaiting = currentLedger <= waitsThrough(this.subscription, window);
    const verdict = isWaiting ? undefined : await verdicts.verdictFor(windowId, currentLedger);
    const decision = decide(this.subscription, window, currentLedger, verdict ?? undefined);
    if (decision.kind !== "intervene") return decision;
    if (!(await claims.claim(windowId))) return { kind: "primary-won", windowId };

    const { result, error } = await this.call(window);
    const intervention = { ...decision.intervention, result };
    await recorder.record(intervention);
    if (error) return { kind: "submission-failed", windowId, error };
    try {
      await notifier?.notify(intervention);
    } catch {
      // The call has landed and is on record, whatever became of the notice.
      this.counts.notificationFailures++;
    }
    return { kind: "intervened", windowId, intervention };
  }

  private async call(window: Window): Promise<{ result: FallbackResult; error?: Error }> {
    try {
      const answer = await this.deps.submitter.submit(window);
      const { status, reason, hash, ledger, retryable } =
        typeof answer?.status === "string" ? answer : { status: "submitted" };
      const result = { status, reason, hash, ledger };
      if (status === "submitted") return { result };
      // After any other failure, or an exception, the transaction may still land, so the claim is kept.
      if (status === "contract_rejected" || retryable) await this.deps.claims.release?.(window.windowId);
      return { result, error: new Error(reason ?? status) };
    } catch (cause) {
      const error = cause instanceof Error ? cause : new Error(String(cause));
      return { result: { status: "failed", reason: error.message }, error };
    }
  }
}
