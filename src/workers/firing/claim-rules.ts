// When a window may be claimed, when an envelope may be sent, and what its fate means. The store applies these rules
// under the worker's lock, so that they hold across replicas.

import type { CallResult } from "../../submit/call-result.js";
import { failure } from "../../submit/call-result.js";
import { isShortfall } from "../../submit/simulation/instruction-margin.js";
import type { Fate, SignedAttempt } from "../../submit/submitter.js";
import { queueOf } from "../windows/window.js";
import type { StoredWindow, WorkerRecord } from "../worker-store.js";
import type { Claim, ClaimRequest, LiveClaim } from "./claims.js";
import { isPaused } from "./retries.js";

/** What the store has of a window that someone asks to claim. */
export interface ClaimFacts {
  readonly worker: WorkerRecord;
  /** A person has paused or ended the worker. */
  readonly isStopped: boolean;
  /** The last ledger in which a journalled call of the worker succeeded. */
  readonly landedLedger: number;
  /** The worker's queues that have a claim. */
  readonly claimedQueues: readonly string[];
  readonly stored: StoredWindow | undefined;
  /** Of the window's queue: the id of its oldest window, and whether a call has landed that the book has not read. */
  readonly oldestId: string | undefined;
  readonly hasUnreadCall: boolean;
}

function isEditedSince({ revisions }: WorkerRecord, { reviewedUnder }: Pick<Claim, "reviewedUnder">): boolean {
  return reviewedUnder !== undefined && reviewedUnder !== revisions.at(-1)?.hash;
}

export function isClaimable(request: ClaimRequest, facts: ClaimFacts): boolean {
  const { window, operator, tip, serial, newest = window } = request;
  const { worker, stored } = facts;
  const queue = queueOf(window);
  if (facts.isStopped) return false;
  if (isEditedSince(worker, request) || stored?.state !== "owed" || stored.queue !== queue) return false;
  if (facts.claimedQueues.some((claimed) => serial || claimed === queue)) return false;

  // Ledgers that have not been read may hold a call that settles the window. A resting window always has some.
  const read = worker.position.through.sequence;
  const isBehind = read < facts.landedLedger || (tip >= window.deadlineLedger && read < tip);
  if (isBehind || facts.hasUnreadCall || stored.refusedLedger !== undefined) return false;
  // Under fire-all the call would be taken for the oldest window, whichever was claimed.
  if (window.catchUp === "fire-all" && window.windowId !== facts.oldestId) return false;
  return !isPaused(stored.tries[operator], newest, tip);
}

/** The journalled envelopes that a new one outbids, or undefined if it must not be sent. */
export function outbidBy(attempt: SignedAttempt, live: LiveClaim, worker: WorkerRecord) {
  if (live.leaseEnded || !live.owed) return undefined;
  const previous = live.attempts.at(-1);
  // A call that has been sent may be bid up even after an edit, since it can land anyway.
  if (previous?.sequence === attempt.sequence) return live.attempts;
  // Calls at two sequence numbers could both land.
  return previous?.purpose === "call" || isEditedSince(worker, live) ? undefined : [];
}

/** The result of a claim's try, given what became of its envelopes and, if it is known, what the submitter said. */
export function resultOf({ attempts }: LiveClaim, fate: Fate, tried?: CallResult): CallResult {
  const { purpose, hash } = attempts.at(-1) ?? {};
  if (fate.kind === "pending") return { status: "in_flight", reason: tried?.reason, hash };
  if (fate.kind === "unknown" && purpose === "call") return { status: "unknown", hash };
  const failed = { ...(tried ?? failure("Stopped before anything was sent", true)), hash: hash ?? tried?.hash };
  if (fate.kind !== "landed") return failed;
  const cost = { ledger: fate.ledger, feeCharged: fate.feeCharged };
  if (fate.successful && purpose === "call") return { status: "submitted", hash: fate.hash, ...cost };
  return { ...failed, ...cost, ...(isShortfall(fate) && { shortfall: true }) };
}
