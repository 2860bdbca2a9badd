import { targetKey } from "../../chain/ledger/calls/call-finder.js";
import type { LedgerSpan } from "../../chain/ledger/history.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { CallResult } from "../../submit/call-result.js";
import { failure, isLasting } from "../../submit/call-result.js";
import type { Fate, FinalFate, SignedAttempt, SubmitOptions, Submitter } from "../../submit/submitter.js";
import type { Worker } from "../definition/worker-schema.js";
import type { RunnerContext } from "../runner-context.js";
import { isCallFor } from "../windows/settlement.js";
import { graceEnd, type OwedWindow } from "../windows/window.js";
import { interventionNotice } from "./alerts.js";
import { resultOf } from "./claim-rules.js";
import type { Claim, LiveClaim, Retry } from "./claims.js";
import type { Refusals } from "./refusals.js";
import type { SubmissionReport } from "./report.js";
import { reportOf } from "./report.js";
import { DEFAULT_DAILY_FEE_STROOPS, triesAfter } from "./retries.js";

/** A passing fault is not worth waking anyone for. */
const FAILURES_BEFORE_ALERT = 3;

export const STOPPED_BEFORE_SENDING = "The worker was paused or ended before its call was sent";

/** What is known as a try begins. The store gives `minLedger` and `shortfalls`, whichever process sent before. */
export interface TryContext extends Pick<SubmitOptions, "minLedger" | "shortfalls"> {
  /** The chain had been read up to this ledger. */
  readonly tip: LedgerStamp;
  /** The newest window of the claim's queue. */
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

  async fire(worker: Worker, claim: Claim, start: TryContext, signal?: AbortSignal): Promise<SubmissionReport> {
    const tried = await this.attempt(worker, claim, start, signal);
    // The store, not the submitter, says what was journalled: a write that threw may have gone through.
    const live = await this.context.claims.relinquish(claim);
    if (tried.status === "submitted") {
      const { hash, ledger, fee, feeCharged = fee.totalStroops } = tried;
      const fate = { kind: "landed", successful: true, hash, ledger, fee: fee.totalStroops, feeCharged } as const;
      return live ? this.end(live, fate) : reportOf(claim, tried, fate);
    }
    if (!live) return reportOf(claim, failure("The claim was taken over", true));
    // A try that was stopped before it sent anything does not count as one.
    if (live.attempts.length === 0)
      return this.end(live, { kind: "cannot-land" }, signal?.aborted ? undefined : tried, start);
    const fate = await this.submitter.resolve(live.attempts, signal).catch((): Fate => ({ kind: "pending" }));
    if (fate.kind !== "pending") return this.end(live, fate, tried, start);
    const report = reportOf(claim, resultOf(live, fate, tried));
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
    const result = resultOf(claim, fate);
    if (claim.subscriptionId !== undefined && result.status === "submitted") {
      await this.context.notify?.(interventionNotice(claim.window, claim.subscriptionId, result));
    }
    await this.end(claim, fate, { status: "failed", reason: describe(last, fate) });
    return true;
  }

  private async attempt(worker: Worker, claim: Claim, start: TryContext, signal?: AbortSignal) {
    const { claims, guard, alerts, leaseMs } = this.context;
    const { window } = claim;
    if (guard || worker.guards) {
      const verdict = await guard?.check(worker, this.context.latest(), { windowId: window.windowId, signal });
      if (!verdict?.ok) return { status: "guarded", reason: verdict?.reason ?? "The runner has no guard" } as const;
    }
    const day = Math.floor(this.context.latest().closeTime / 86_400);
    const budgetStroops = worker.limits?.dailyFeeStroops ?? DEFAULT_DAILY_FEE_STROOPS;
    let overBudget = false;
    let stopped = false;
    const { minLedger, shortfalls, tip } = start;
    let read = tip.sequence;
    const journal = async (attempt: SignedAttempt) => {
      const unread = { from: read + 1, to: attempt.signedAtLedger };
      if (unread.from <= unread.to && (await this.isCalledIn(unread, window, signal))) return false;
      read = Math.max(read, unread.to);
      const answer = await claims.journal(claim, attempt, { day, budgetStroops, leaseMs });
      overBudget ||= answer === "over-budget";
      stopped ||= answer === "stopped";
      return answer === "journalled";
    };
    // The window may be an earlier revision's, with another target than the worker's.
    const { contractId: targetContractId, functionName, args: encodedArgs } = window;
    const call = { operator: worker.operator, feeBump: worker.feeBump, targetContractId, functionName };
    const options = { encodedArgs, sourceAccount: claim.sourceAccount, journal, minLedger, shortfalls, signal };
    const result = await this.submitter.submit(call, undefined, options);
    if (stopped && result.hash === undefined) {
      return { status: "guarded", reason: STOPPED_BEFORE_SENDING } as const;
    }
    if (result.status !== "submitted" && overBudget) {
      const reason = `Worker ${worker.id} has used up its fee budget of ${budgetStroops} stroops for the day`;
      await alerts.send("budget", window, reason, `${worker.id}:${claim.operator}:${day}`);
      return { status: "over_budget", reason } as const;
    }
    if (result.unusableChannel) this.onUnusable(claim.sourceAccount);
    return result.status === "contract_rejected" ? this.refusals.hear(worker, window, result, tip) : result;
  }

  /** Ledgers can close between a claim and its signature, and a stranger's call in one is not yet in the book. */
  private async isCalledIn(span: LedgerSpan, window: OwedWindow, signal?: AbortSignal): Promise<boolean> {
    for await (const { found } of this.context.history.calls(span, [window], signal)) {
      if (found.get(targetKey(window))?.calls.some((call) => isCallFor(window, call))) return true;
    }
    return false;
  }

  private async end(claim: LiveClaim, fate: FinalFate, tried?: CallResult, start?: TryContext) {
    const { claims, alerts, onSubmission } = this.context;
    const { window } = claim;
    const result = resultOf(claim, fate, tried);
    // The notice goes before the write, so that a crash between the two repeats it and does not lose it.
    if (result.status === "unknown" && claim.owed) await alerts.unknown([window]);
    let failures = 0;
    const retry: Retry = (previous) => {
      const latest = this.context.latest();
      const { tip = latest, newest = window, mayRest = false } = start ?? {};
      const tries = triesAfter(previous, result, newest, tip.sequence, latest.sequence);
      failures = tries.count;
      const mayPassLater = result.status === "contract_rejected" && !result.givesUp;
      const rests = mayRest && mayPassLater && tip.sequence >= graceEnd(newest);
      return { tries, refusedLedger: rests ? tip.sequence : undefined };
    };
    const ended = await claims.finish(claim, fate, tried && retry);
    const isWorthAlert = isLasting(result) || fate.kind === "landed" || failures >= FAILURES_BEFORE_ALERT;
    if (result.status === "failed" && claim.owed && isWorthAlert) {
      await alerts.send("failed", window, `${window.windowId}: ${result.reason}`);
    }
    const report = reportOf(claim, result, fate);
    if (ended) onSubmission?.(report);
    return report;
  }
}

function describe({ purpose }: SignedAttempt, fate: Fate): string {
  if (fate.kind !== "landed") return `The ${purpose} did not land`;
  if (fate.successful) return "The restore landed, and the call was not sent";
  return `The ${purpose} failed in ledger ${fate.ledger}: ${fate.resultCode ?? "its result is unreadable"}`;
}
