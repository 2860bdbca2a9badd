// What a signer that can be slow or away means for a network's claims.
import type { Database } from "../../../store/database/database.js";
import { SqlClaimStore } from "../../../store/workers/claim-store.js";
import { CheckedSigner } from "../../../submit/signers/checked-signer.js";
import type { NetworkSigner } from "../../../submit/signers/signer.js";
import type { ClaimRequest, ClaimResult } from "../../../workers/firing/claims.js";
import { LEASES_PER_CLAIM } from "../context.js";

/** A claim that ran out whenever the signer took its time would never be journalled. A fee bump takes two signatures. */
export function claimMs(leaseMs: number, signer: NetworkSigner | undefined): number {
  const signingMs = signer instanceof CheckedSigner ? 2 * signer.timeoutMs : 0;
  return Math.max(leaseMs * LEASES_PER_CLAIM, leaseMs + signingMs);
}

/**
 * Claims nothing while the signer is failing. Windows then wait as they do for an account: they gather no failed tries
 * and no alerts of their own, and a replica whose signer works can take them.
 */
export class SignerClaims extends SqlClaimStore {
  constructor(
    database: Database,
    private readonly signer: NetworkSigner | undefined,
  ) {
    super(database);
  }

  override async claim(request: ClaimRequest): Promise<ClaimResult> {
    const isFailing = this.signer instanceof CheckedSigner && this.signer.problem !== undefined;
    return isFailing ? { kind: "no-account" } : super.claim(request);
  }
}
