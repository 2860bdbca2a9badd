import { Keypair } from "@stellar/stellar-sdk";
import { CheckedSigner } from "../../src/submit/signers/checked-signer.js";
import type { SignedAttempt } from "../../src/submit/submitter.js";
import type { Claim } from "../../src/workers/firing/claims.js";
import type { Finding } from "../chaos/audit/terms.js";
import type { Fleet } from "../support/fleet.js";
import type { Mishaps } from "./mishaps.js";

/** Most are within a signer's timeout. The longest outlast the transaction's bound and the claim's lease. */
const SLOW_LEDGERS = [1, 1, 1, 2, 2, 4, 8];

const WRONG_ANSWERS = [
  (_key: Keypair, hash: Buffer) => Keypair.fromRawEd25519Seed(hash).sign(hash),
  (key: Keypair, hash: Buffer) => key.sign(Buffer.from(hash.toString("hex"))),
  (key: Keypair, hash: Buffer) => key.sign(hash).subarray(1),
];

/** What all the hosts have journalled. */
export class Signatures {
  readonly signedAt = new Map<string, number>();
  readonly findings: Finding[] = [];
}

interface SignerOptions {
  key: Keypair;
  fleet: Fleet;
  mishaps: Mishaps;
  signatures: Signatures;
  step: (name: string) => Promise<void>;
  /** The newest ledger that the process has heard of. */
  knownLedger: () => number;
}

/** One process's way to a key that is kept elsewhere. It is sometimes slow, fails, or answers wrongly. */
export class RemoteSigner {
  readonly checked: CheckedSigner;
  /** The hashes that it has signed rightly, each with the ledger that the process then knew of. */
  private readonly signed = new Map<string, number>();
  private readonly firstOfClaim = new Map<number, number>();
  private isProbing = false;

  constructor(private readonly options: SignerOptions) {
    const signer = { publicKey: options.key.publicKey(), signHash: (hash) => this.sign(Buffer.from(hash)) };
    this.checked = new CheckedSigner(signer, options.fleet.sb.networkPassphrase);
  }

  /** Asks a failing signer again, as a daemon does. */
  probe(runner: { wake(): void }): void {
    if (this.isProbing || this.checked.problem === undefined) return;
    this.isProbing = true;
    void this.checked
      .probe()
      .then(
        () => runner.wake(),
        () => {},
      )
      .finally(() => (this.isProbing = false));
  }

  /** A higher bid counts as signed with its claim's first envelope, which was in flight by then. */
  noteJournalled({ id, window }: Claim, { hash, innerHash, signedAtLedger }: SignedAttempt): void {
    const { signed, firstOfClaim } = this;
    const { signedAt, findings } = this.options.signatures;
    if (!signed.has(hash) || !signed.has(innerHash)) {
      findings.push({ kind: "bad signature journalled", detail: `${hash} for ${window.windowId}` });
    }
    if (!firstOfClaim.has(id)) firstOfClaim.set(id, Math.max(signedAtLedger, signed.get(innerHash) ?? 0));
    signedAt.set(hash, firstOfClaim.get(id));
  }

  private async sign(hash: Buffer): Promise<Uint8Array> {
    const { key, fleet, mishaps, step, knownLedger } = this.options;
    await step("before signHash");
    if (mishaps.befalls("slowSignatures", 0.04)) {
      const until = fleet.sb.latest.sequence + SLOW_LEDGERS[mishaps.below(SLOW_LEDGERS.length)];
      while (mishaps.active && fleet.sb.latest.sequence < until) await fleet.clock.sleep(0);
    }
    await step("after signHash");
    if (mishaps.befalls("failedSignatures", 0.015)) throw new Error("the signer is away");
    if (mishaps.befalls("wrongSignatures", 0.015)) return WRONG_ANSWERS[mishaps.below(WRONG_ANSWERS.length)](key, hash);
    this.signed.set(hash.toString("hex"), knownLedger());
    return key.sign(hash);
  }
}
