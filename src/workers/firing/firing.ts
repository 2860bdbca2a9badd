import { targetKey } from "../../chain/ledger/calls/call-finder.js";
import type { LedgerSpan } from "../../chain/ledger/history.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { isShortfall } from "../../submit/simulation/instruction-margin.js";
import type { Fate, SignedAttempt, SubmitOptions, SubmitOutcome, Submitter } from "../../submit/submitter.js";
import type { WorkerDefinition } from "../definition/definition.js";
import type { Refusals } from "../runner/refusals.js";
import type { RunnerContext, SubmissionReport } from "../runner/runner-options.js";
import { isCallFor } from "../windows/settlement.js";
import { graceEnd, type OwedWindow } from "../windows/window.js";
import { interventionNotice } from "./alerts.js";
import type { Claim, LiveClaim } from "./claims.js";
import { afterSetback, DEFAULT_DAILY_FEE_STROOPS, type Setback } from "./retries.js";

/** A passing fault is not worth waking anyone for. */
const FAILURES_BEFORE_ALERT = 3;

type Obstacle = Omit<Setback, "paid" | "shortfall"> & { readonly code?: number };

/** What the store knows of earlier transactions, whichever process sent them. */
type Past = Pick<SubmitOptions, "minLedger" | "shortfalls">;

/** The circumstances of one try. */
export interface Occasion extends Past {
  /** The chain had been read up to this ledger. */
  readonly tip: LedgerStamp;
  /** The newest window of the claim's lane. */
  readonly newest: OwedWindow;
  /** A refusal past grace may stop the reading of ledgers for it. */
  readonly mayRest: boolean;
}

/** Takes a claim from held to its end: by firing it, or by finding out what became of its holder's transaction. */
export class Firing {
  constructor(
    private readonly context: RunnerContext,
    private readonly submitter: Submitter,
    private readonly refusals: Refusals,
    private readonly onUnusable: (channel: string) => void,
  ) {}

  async fire(
    worker: WorkerDefinition,
    claim: Claim,
    occasion: Occasion,
    signal?: AbortSignal,
  ): Promise<SubmissionReport> {
    const outcome = await this.attempt(worker, claim, occasion, signal);
    const obstacle = "outcome" in outcome ? outcome : undefined;
    // The store, not the submitter, says what was journalled: a write that threw may have gone through.
    const live = await this.context.claims.relinquish(claim);
    if ("status" in outcome) {
      const { hash, ledger, fee, feeCharged = fee.totalStroops } = outcome;
      const fate = { kind: "landed", successful: true, hash, ledger, fee: fee.totalStroops, feeCharged } as const;
      return live ? this.end(live, fate) : this.report(claim, landing(claim, fate));
    }
    if (!live) return this.report(claim, { status: "failed", reason: "The claim was taken over" });
    if (live.attempts.length === 0) {
      return this.end(live, { kind: "cannot-land" }, signal?.aborted ? undefined : obstacle, occasion);
    }
    const fate = await this.submitter.resolve(live.attempts, signal).catch((): Fate => ({ kind: "pending" }));
    if (fate.kind !== "pending") return this.end(live, fate, obstacle, occasion);
    const report = this.report(claim, {
      status: "in_flight",
      reason: obstacle?.reason,
      hash: live.attempts.at(-1)?.hash,
    });
    this.context.onSubmission?.(report);
    return report;
  }

  /** One look at a claim whose holder may be gone. Gives whether it has ended. */
  async recover(claim: LiveClaim, signal?: AbortSignal): Promise<boolean> {
    const last = claim.attempts.at(-1);
    if (!last) return this.context.claims.finish(claim, { kind: "cannot-land" });
    const fate = await this.submitter.resolve(claim.attempts, signal);
    if (fate.kind === "pending") {
      // Its holder may have died between the journal and the send.
      if (claim.owed) await this.submitter.resend(last, signal);
      return false;
    }
    if (claim.subscriptionId !== undefined && last.purpose === "call" && fate.kind === "landed" && fate.successful) {
      await this.context.notify?.(interventionNotice(claim.window, claim.subscriptionId, fate));
    }
    await this.end(claim, fate, { outcome: "failed", reason: describe(last, fate) });
    return true;
  }

  private async attempt(worker: WorkerDefinition, claim: Claim, occasion: Occasion, signal?: AbortSignal) {
    const { claims, guard, alerts, leaseMs } = this.context;
    const { window } = claim;
    if (worker.guards) {
      const verdict = await guard?.check(worker, this.context.latest(), { windowId: window.windowId, signal });
      if (!verdict?.ok) return { outcome: "guarded", reason: verdict?.reason ?? "The runner has no guard" } as Obstacle;
    }
    const day = Math.floor(this.context.latest().closeTime / 86_400);
    const budgetStroops = worker.limits?.dailyFeeStroops ?? DEFAULT_DAILY_FEE_STROOPS;
    let overBudget = false;
    let read = occasion.tip.sequence;
    const journal = async (attempt: SignedAttempt) => {
      const unread = { from: read + 1, to: attempt.signedAtLedger };
      if (unread.from <= unread.to && (await this.isCalledIn(unread, window, signal))) return false;
      read = Math.max(read, unread.to);
      const answer = await claims.journal(claim, attempt, { day, budgetStroops, leaseMs });
      overBudget ||= answer === "over-budget";
      return answer === "journalled";
    };
    // The window may be an earlier revision's.
    const call = { ...worker, targetContractId: window.contractId, functionName: window.functionName };
    const { minLedger, shortfalls, tip } = occasion;
    const options = {
      encodedArgs: window.args,
      sourceAccount: claim.sourceAccount,
      journal,
      minLedger,
      shortfalls,
      signal,
    };
    const outcome = await this.submitter.submit(call, undefined, options);
    if (outcome.status === "submitted") return outcome;
    if (!overBudget) return this.obstacleOf(worker, claim, outcome, tip);
    const reason = `Worker ${worker.id} has used up its fee budget of ${budgetStroops} stroops for the day`;
    await alerts.send("budget", window, reason, `${worker.id}:${claim.operator}:${day}`);
    return { outcome: "over_budget", reason } as Obstacle;
  }

  /** Ledgers can close between a claim and its signature, and a stranger's call in one is not yet in the book. */
  private async isCalledIn(span: LedgerSpan, window: OwedWindow, signal?: AbortSignal): Promise<boolean> {
    for await (const { found } of this.context.history.calls(span, [window], signal)) {
      if (found.get(targetKey(window))?.calls.some((call) => isCallFor(window, call))) return true;
    }
    return false;
  }

  private async obstacleOf(
    worker: WorkerDefinition,
    { window, sourceAccount }: Claim,
    outcome: Exclude<SubmitOutcome, { status: "submitted" }>,
    tip: LedgerStamp,
  ): Promise<Obstacle> {
    const { status, reason } = outcome;
    if (status === "failed" && outcome.unusableChannel) {
      this.onUnusable(sourceAccount);
      return { outcome: status, reason };
    }
    if (status === "failed") return { outcome: status, reason, unlikely: !outcome.retryable && !outcome.hash };
    return { ...(await this.refusals.hear(worker, window, outcome, tip)), code: outcome.code };
  }

  private async end(
    claim: LiveClaim,
    fate: Exclude<Fate, { kind: "pending" }>,
    obstacle?: Obstacle,
    occasion?: Occasion,
  ) {
    const { claims, alerts, onSubmission } = this.context;
    const { window } = claim;
    const last = claim.attempts.at(-1);
    const called = last?.purpose === "call";
    const paid = fate.kind === "landed";
    let failures = 0;
    // Before the write, so that a crash between the two repeats the notice and does not lose it.
    if (called && fate.kind === "unknown" && claim.owed) await alerts.unknown([window]);
    const ended = await claims.finish(
      claim,
      fate,
      obstacle &&
        ((previous) => {
          const setback = { ...obstacle, paid, shortfall: isShortfall(fate) };
          const latest = this.context.latest();
          const { tip = latest, newest = window, mayRest = false } = occasion ?? {};
          const tries = afterSetback(previous, setback, newest, tip.sequence, latest.sequence);
          failures = tries.count;
          const rests = mayRest && obstacle.outcome === "contract_rejected" && tip.sequence >= graceEnd(newest);
          return { tries, refusedLedger: rests ? tip.sequence : undefined };
        }),
    );

    let report: SubmissionReport;
    if (called && paid && fate.successful) report = this.report(claim, landing(claim, fate));
    else if (called && fate.kind === "unknown") report = this.report(claim, { status: "unknown", hash: last.hash });
    else {
      const {
        outcome: status = "failed",
        reason = "Stopped before anything was sent",
        code,
        unlikely,
      } = obstacle ?? {};
      const cost = paid ? { ledger: fate.ledger, fee: fate.fee, feeCharged: fate.feeCharged } : {};
      report = this.report(claim, { status, reason, code, hash: last?.hash, ...cost });
      if (status === "failed" && claim.owed && (unlikely || paid || failures >= FAILURES_BEFORE_ALERT)) {
        await alerts.send("failed", window, `${window.windowId}: ${reason}`);
      }
    }
    if (ended) onSubmission?.(report);
    return report;
  }

  private report(
    claim: Claim,
    details: Partial<SubmissionReport> & Pick<SubmissionReport, "status">,
  ): SubmissionReport {
    const { window, network, operator, subscriptionId } = claim;
    return { workerId: window.workerId, windowId: window.windowId, network, operator, subscriptionId, ...details };
  }
}

function landing({ window }: Claim, { hash, ledger, fee, feeCharged }: Extract<Fate, { kind: "landed" }>) {
  return {
    status: "submitted",
    hash,
    ledger,
    latencyLedgers: ledger - window.conditionLedger,
    fee,
    feeCharged,
  } as const;
}

function describe({ purpose }: SignedAttempt, fate: Fate): string {
  if (fate.kind !== "landed") return `The ${purpose} did not land`;
  if (fate.successful) return "The restore landed, and the call was not sent";
  return `The ${purpose} failed in ledger ${fate.ledger}: ${fate.resultCode ?? "its result is unreadable"}`;
}
