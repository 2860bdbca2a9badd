import type { Keypair } from "@stellar/stellar-sdk";
import { buildFeeBump, buildTransaction, envelopeOf, type TransactionParts } from "../sending/envelopes.js";
import type { OperatorSigner } from "../signers/operator-signer.js";
import type { SignedAttempt } from "../submitter.js";
import { BASE_FEE_STROOPS } from "./fees.js";

/** A transaction that is fixed in all but its bid. */
export interface Draft extends Omit<TransactionParts, "fee"> {
  purpose: SignedAttempt["purpose"];
  signedAtLedger: number;
  resourceFee: number;
  /** The account that pays through a fee bump. Without one the source pays. */
  payer?: string | undefined;
  /** The most that any envelope may offer. */
  cap: number;
  /** Signs beside the operator: new channels' own keys, in the transaction that disables them. */
  cosigners?: readonly Keypair[];
}

/** A queued transaction gives way only to a fee bump that bids this many times as much for each operation. */
const REPLACEMENT_FACTOR = 10;

/** A fee bump counts as one more operation. */
export function billedOperations(operations: number, bumped: boolean): number {
  return operations + (bumped ? 1 : 0);
}

/** Signs one transaction at rising bids. Every envelope has the same sequence, so at most one of them lands. */
export class Bidder {
  private inner: { envelopeXdr: string; hash: string } | undefined;
  private bumped: boolean;
  private bid = 0;

  constructor(
    private readonly signer: OperatorSigner,
    private readonly draft: Draft,
  ) {
    this.bumped = draft.payer !== undefined;
  }

  open(bid: number): SignedAttempt {
    return this.offer(bid, this.bumped);
  }

  /**
   * A higher offer, or undefined if it would be over the cap. `queued` says that a node may hold the last one;
   * `required` is the total that a node asked for.
   */
  raise({ queued, required = 0 }: { queued: boolean; required?: number }): SignedAttempt | undefined {
    const { resourceFee, cap } = this.draft;
    const bumped = this.bumped || queued;
    const asked = Math.ceil((required - resourceFee) / this.operations(this.bumped));
    const least = Math.max(asked, queued ? this.bid * REPLACEMENT_FACTOR : this.bid + 1);
    const most = Math.floor((cap - resourceFee) / this.operations(bumped));
    if (least > most) return undefined;
    // Only the ledger's clearing rate is charged, so headroom costs nothing.
    return this.offer(queued ? least : Math.min(most, least * 2), bumped);
  }

  private operations(bumped: boolean): number {
    return billedOperations(this.draft.operations.length, bumped);
  }

  private signInner(bid: number) {
    const tx = buildTransaction({ ...this.draft, fee: this.draft.resourceFee + bid * this.operations(false) });
    const { hash, signature } = this.signer.signBody(tx);
    const cosignatures = this.draft.cosigners?.map((key) => key.signDecorated(Buffer.from(hash, "hex"))) ?? [];
    return { envelopeXdr: envelopeOf(tx, [signature, ...cosignatures]), hash };
  }

  private offer(bid: number, bumped: boolean): SignedAttempt {
    const { purpose, source, sequence, signedAtLedger, maxLedger, resourceFee, payer = source } = this.draft;
    const fee = resourceFee + bid * this.operations(bumped);
    const inner = bumped ? (this.inner ?? this.signInner(BASE_FEE_STROOPS)) : this.signInner(bid);
    this.inner = inner;
    this.bid = bid;
    this.bumped = bumped;
    const common = { purpose, sourceAccount: source, sequence: String(sequence), fee, signedAtLedger, maxLedger };
    if (!bumped) return { ...common, hash: inner.hash, innerHash: inner.hash, envelopeXdr: inner.envelopeXdr };
    const bump = buildFeeBump(inner.envelopeXdr, payer, fee);
    const { hash, signature } = this.signer.signBody(bump);
    return { ...common, hash, innerHash: inner.hash, envelopeXdr: envelopeOf(bump, [signature]) };
  }
}
