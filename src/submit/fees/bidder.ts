import type { Keypair } from "@stellar/stellar-sdk";
import { buildFeeBump, buildTransaction, envelopeOf, type TransactionParts } from "../sending/envelopes.js";
import type { NetworkSigner } from "../signers/signer.js";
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
    private readonly signer: NetworkSigner,
    private readonly draft: Draft,
  ) {
    this.bumped = draft.payer !== undefined;
  }

  open(bid: number, signal?: AbortSignal): Promise<SignedAttempt> {
    return this.offer(bid, this.bumped, signal);
  }

  /**
   * A higher offer, or undefined if it would be over the cap. `queued` says that a node may hold the last one;
   * `required` is the total that a node asked for.
   */
  async raise(
    { queued, required = 0 }: { queued: boolean; required?: number },
    signal?: AbortSignal,
  ): Promise<SignedAttempt | undefined> {
    const { resourceFee, cap } = this.draft;
    const bumped = this.bumped || queued;
    const asked = Math.ceil((required - resourceFee) / this.operations(this.bumped));
    const least = Math.max(asked, queued ? this.bid * REPLACEMENT_FACTOR : this.bid + 1);
    const most = Math.floor((cap - resourceFee) / this.operations(bumped));
    if (least > most) return undefined;
    // Only the ledger's clearing rate is charged, so headroom costs nothing.
    return this.offer(queued ? least : Math.min(most, least * 2), bumped, signal);
  }

  private operations(bumped: boolean): number {
    return billedOperations(this.draft.operations.length, bumped);
  }

  private async signInner(bid: number, signal: AbortSignal | undefined) {
    const tx = buildTransaction({ ...this.draft, fee: this.draft.resourceFee + bid * this.operations(false) });
    const { hash, signature } = await this.signer.signBody(tx, signal);
    const cosignatures = this.draft.cosigners?.map((key) => key.signDecorated(Buffer.from(hash, "hex"))) ?? [];
    return { envelopeXdr: envelopeOf(tx, [signature, ...cosignatures]), hash };
  }

  private async offer(bid: number, bumped: boolean, signal: AbortSignal | undefined): Promise<SignedAttempt> {
    const { purpose, source, sequence, signedAtLedger, maxLedger, resourceFee, payer = source } = this.draft;
    const fee = resourceFee + bid * this.operations(bumped);
    const inner = bumped
      ? (this.inner ?? (await this.signInner(BASE_FEE_STROOPS, signal)))
      : await this.signInner(bid, signal);
    this.inner = inner;
    this.bid = bid;
    this.bumped = bumped;
    const common = { purpose, sourceAccount: source, sequence: String(sequence), fee, signedAtLedger, maxLedger };
    if (!bumped) return { ...common, hash: inner.hash, innerHash: inner.hash, envelopeXdr: inner.envelopeXdr };
    const bump = buildFeeBump(inner.envelopeXdr, payer, fee);
    const { hash, signature } = await this.signer.signBody(bump, signal);
    return { ...common, hash, innerHash: inner.hash, envelopeXdr: envelopeOf(bump, [signature]) };
  }
}
