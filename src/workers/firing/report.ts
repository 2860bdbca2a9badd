import type { CallResult } from "../../submit/call-result.js";
import type { Fate } from "../../submit/submitter.js";
import type { Claim } from "./claims.js";

/** The result of one try at a window, with whose try it was. */
export interface SubmissionReport extends CallResult {
  readonly workerId: string;
  readonly windowId: string;
  readonly network: string;
  readonly operator: string;
  /** Set when a backstop made the try. */
  readonly subscriptionId?: string;
  /** From the condition ledger to the landing. */
  readonly latencyLedgers?: number;
  /** The signed envelope's fee, in stroops. */
  readonly fee?: number;
}

export function reportOf(claim: Claim, result: CallResult, fate?: Fate): SubmissionReport {
  const { window, network, operator, subscriptionId } = claim;
  const { status, reason, code, hash, feeCharged } = result;
  const whose = { workerId: window.workerId, windowId: window.windowId, network, operator, subscriptionId };
  const cost = fate?.kind === "landed" && { ledger: fate.ledger, fee: fate.fee, feeCharged };
  const latency = cost && status === "submitted" && { latencyLedgers: cost.ledger - window.conditionLedger };
  return { ...whose, status, reason, code, hash, ...cost, ...latency };
}
