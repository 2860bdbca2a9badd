import { messageOf } from "../../base/errors.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { formatUnits } from "../../notify/format/amounts.js";
import { BASE_RESERVE_STROOPS } from "../../submit/channels/account-entry.js";
import { type AccountRead, signerProblem } from "../../submit/channels/accounts.js";
import { billedOperations } from "../../submit/fees/bidder.js";
import { FeeCapExceededError, feePolicy } from "../../submit/fees/fees.js";
import { InclusionBid } from "../../submit/fees/inclusion-bid.js";
import { Flight } from "../../submit/sending/flight.js";
import { failureOf } from "../../submit/sending/submission.js";
import { ledgersToSign } from "../../submit/signers/signer.js";
import type { SignedAttempt } from "../../submit/submitter.js";
import { ChoreSender, type ChoreSenderOptions } from "../../workers/upkeep/chore-sender.js";
import { type AccountAnchor, anchorOperation } from "./anchor.js";
import type { AnchorJournal } from "./log-store.js";

/** The most that is bid for an anchor: 1,000 times the base fee. */
const ANCHOR_FEE_STROOPS = 100_000;
/** The first anchor is not written if its reserve would leave the operator less than this for its calls. */
const KEPT_FOR_CALLS_STROOPS = 10_000_000n;

export interface AnchorSenderOptions extends ChoreSenderOptions {
  journal: AnchorJournal;
  /** The channels, for when the operator's own account is taken. */
  channels: () => readonly string[];
  maxFeeStroops?: number | undefined;
}

/** A hash to write, and what the account had when it was last read. */
export interface DueAnchor {
  readonly hash: string;
  readonly account: AccountAnchor;
}

interface Try {
  /** How many ledgers the transaction has in which to land. */
  readonly validFor: number;
  readonly tip: LedgerStamp;
  /** Called once the account has been claimed, or lost to another. */
  readonly onClaimed: () => void;
  readonly signal: AbortSignal;
}

export type SendResult =
  | { readonly kind: "landed" }
  /** It cost nothing, and may be tried again at once. */
  | { readonly kind: "not-sent" | "expired"; readonly reason: string }
  | { readonly kind: "failed"; readonly reason: string };

export const NO_ACCOUNT = { kind: "not-sent", reason: "Its accounts are taken by calls" } as const;

/** Why an operator cannot write an anchor, if it cannot. */
export function anchorProblem(operator: AccountRead, hasAnchor: boolean): string | undefined {
  const needed = BASE_RESERVE_STROOPS + KEPT_FOR_CALLS_STROOPS;
  const spendable = operator.state?.spendable ?? 0n;
  const lack = `The first anchor locks 0.5 XLM, and is written once the operator can spend ${formatUnits(needed, 7)} XLM`;
  return signerProblem(operator, operator.id, "medium") ?? (hasAnchor || spendable >= needed ? undefined : lack);
}

/** Writes one anchor at a time, and concludes those that other processes have left in flight. */
export class AnchorSender extends ChoreSender<AnchorSenderOptions> {
  private readonly bids: InclusionBid;

  constructor(options: AnchorSenderOptions) {
    super(options, options.journal);
    this.bids = new InclusionBid(options.client, "inclusionFee");
  }

  /** Resolves once the transaction has landed or expired, or has been left in the journal. */
  async send({ hash, account }: DueAnchor, { validFor, tip, onClaimed, signal }: Try): Promise<SendResult> {
    const { journal, mayTakeAccount } = this.options;
    const attempts: SignedAttempt[] = [];
    const record = async (attempt: SignedAttempt) => {
      if (attempts.length === 0 && !(await mayTakeAccount(attempt.signedAtLedger))) return false;
      const sending = { readAt: account.asOf, day: Math.floor(tip.closeTime / 86_400), outbids: attempts.at(-1)?.hash };
      const isRecorded = await journal.record(this.owner, attempt, sending);
      if (isRecorded) attempts.push(attempt);
      onClaimed();
      return isRecorded;
    };
    const prepared = await this.prepare(hash, account, validFor, signal);
    if (prepared.kind !== "ready") return prepared;
    const end = await new Flight(this.context, prepared.draft, prepared.bid, { journal: record, signal }).run();
    if (end.kind !== "landed" && end.signerFailed) return { kind: "not-sent", reason: end.reason };
    if (attempts.length === 0) return NO_ACCOUNT;
    await this.finish(attempts, end);
    if (end.kind === "landed" && end.successful) return { kind: "landed" } as const;
    return { kind: end.kind === "landed" ? "failed" : "expired", reason: failureOf(end, "anchor").reason } as const;
  }

  /** The operator's own comes first, since calls take it last. */
  freeAccount(): Promise<string | undefined> {
    const { network, operator } = this.owner;
    return this.options.journal.freeAccount(network, [operator, ...this.options.channels()]);
  }

  private async prepare(hash: string, account: AccountAnchor, validFor: number, signal: AbortSignal) {
    const { operator: id } = this.owner;

    const free = await this.freeAccount();
    if (free === undefined) return NO_ACCOUNT;
    const read = (each: string) => this.context.accounts.read(each, { minLedger: account.asOf, signal });
    const [operator, source] = await Promise.all([read(id), read(free)]);
    const problem = anchorProblem(operator, account.anchor !== undefined);
    if (problem) return { kind: "failed", reason: problem } as const;
    if (!source.state || signerProblem(source, id, "low")) return NO_ACCOUNT;

    const { ledger } = source;
    const funds = Number(operator.state?.spendable ?? 0n);
    const cap = Math.min(feePolicy(this.options).maxFeeStroops, ANCHOR_FEE_STROOPS, funds);
    const payer = free === id ? undefined : id;
    const bid = await this.bids.at(ledger, signal);
    const fee = bid * billedOperations(1, payer !== undefined);
    if (fee > cap) return { kind: "failed", reason: messageOf(new FeeCapExceededError(fee, cap)) } as const;
    const place = { source: free, sequence: source.state.sequence + 1n, payer };
    const bounds = { signedAtLedger: ledger, maxLedger: ledger + ledgersToSign(this.options.signer) + validFor + 1 };
    const content = { purpose: "anchor" as const, operations: [anchorOperation(id, hash)], resourceFee: 0 };
    return { kind: "ready", draft: { ...content, ...place, ...bounds, cap }, bid } as const;
  }
}
