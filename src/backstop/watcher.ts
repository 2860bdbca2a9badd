import type { Settlement } from "../workers/windows/settlement.js";
import type { Window } from "../workers/windows/window.js";
import type { BackstopSubscription } from "./subscription.js";

type Eventually<T> = T | Promise<T>;

/** What the watcher reads of a window's verdict. A `WindowVerdict` fits. */
export interface BackstopVerdict {
  readonly status?: string;
  /** Read when there is no `status`. */
  readonly verdict?: string;
  readonly settlement?: Settlement;
}

/** What the watcher reads of a submitter's answer. A `SubmitOutcome` fits. */
export interface FallbackResult {
  readonly status: string;
  readonly reason?: string;
  readonly hash?: string;
  readonly ledger?: number;
}

export interface Intervention {
  readonly windowId: string;
  readonly workerId: string;
  readonly subscriptionId: string;
  readonly cause: "primary-missed";
  readonly verdict: BackstopVerdict;
  readonly decidedAtLedger: number;
  readonly primaryDeadlineLedger: number;
  readonly graceLedgers: number;
  /** How the backstop's own call went. */
  readonly result: FallbackResult;
}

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

export type BackstopOutcome = { readonly windowId: string } & (
  | { readonly kind: "waiting" /** It acts in the ledger after this. */; readonly firesAtLedger: number }
  | { readonly kind: "no-intervention"; readonly verdict: BackstopVerdict }
  | { readonly kind: "primary-won" }
  | { readonly kind: "intervened"; readonly intervention: Intervention }
  | { readonly kind: "submission-failed"; readonly error: Error }
);

export interface BackstopStats {
  /** Every look at a window, whatever came of it: being ready is what a backstop costs. */
  readonly windowsWatched: number;
  readonly windowsWaiting: number;
  readonly windowsNoIntervention: number;
  readonly windowsPrimaryWon: number;
  readonly interventions: number;
  readonly submissionFailures: number;
  readonly notificationFailures: number;
}

const COUNTERS = {
  waiting: "windowsWaiting",
  "no-intervention": "windowsNoIntervention",
  "primary-won": "windowsPrimaryWon",
  intervened: "interventions",
  "submission-failed": "submissionFailures",
} as const;

/**
 * Decides, for one subscription, whether to make the call that a window's operator missed.
 *
 * @example
 * const watcher = new BackstopWatcher(subscription, { verdicts, claims, submitter, recorder });
 * const outcome = await watcher.evaluate(window, currentLedger);
 * if (outcome.kind === "intervened") console.log(outcome.intervention.result.hash);
 */
export class BackstopWatcher {
  private readonly counts = {
    windowsWatched: 0,
    windowsWaiting: 0,
    windowsNoIntervention: 0,
    windowsPrimaryWon: 0,
    interventions: 0,
    submissionFailures: 0,
    notificationFailures: 0,
  };

  constructor(
    readonly subscription: BackstopSubscription,
    private readonly deps: BackstopDeps,
  ) {}

  get stats(): BackstopStats {
    return { ...this.counts };
  }

  async evaluate(window: Window, currentLedger: number): Promise<BackstopOutcome> {
    this.counts.windowsWatched++;
    const outcome = await this.decide(window, currentLedger);
    this.counts[COUNTERS[outcome.kind]]++;
    return outcome;
  }

  /** Evaluates windows one after another. */
  async evaluateAll(windows: readonly Window[], currentLedger: number): Promise<BackstopOutcome[]> {
    const outcomes: BackstopOutcome[] = [];
    for (const window of windows) outcomes.push(await this.evaluate(window, currentLedger));
    return outcomes;
  }

  private async decide(window: Window, currentLedger: number): Promise<BackstopOutcome> {
    const { verdicts, claims, recorder, notifier } = this.deps;
    const { subscriptionId, graceLedgers } = this.subscription;
    const { windowId, workerId, deadlineLedger } = window;
    const firesAtLedger = deadlineLedger + graceLedgers;
    if (currentLedger <= firesAtLedger) return { kind: "waiting", windowId, firesAtLedger };

    const verdict = (await verdicts.verdictFor(windowId, currentLedger)) ?? { status: "unverifiable" };
    if ((verdict.status ?? verdict.verdict) !== "missed" || verdict.settlement) {
      return { kind: "no-intervention", windowId, verdict };
    }
    if (!(await claims.claim(windowId))) return { kind: "primary-won", windowId };

    const { result, error } = await this.call(window);
    const intervention: Intervention = {
      windowId,
      workerId,
      subscriptionId,
      cause: "primary-missed",
      verdict,
      decidedAtLedger: currentLedger,
      primaryDeadlineLedger: deadlineLedger,
      graceLedgers,
      result,
    };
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
