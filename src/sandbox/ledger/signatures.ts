import { createPublicKey, verify } from "node:crypto";
import type { xdr } from "@stellar/stellar-sdk";
import { base64, memoize } from "./bytes.js";
import type { Tx } from "./envelope.js";

interface WeightedKey {
  key: Uint8Array;
  weight: number;
}

/** Positions in an account's `thresholds`, whose first byte is the master key's weight. */
export const Threshold = { low: 1, medium: 2, high: 3 } as const;

const publicKey = memoize((x) => createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x } }));

export function isSignedBy(key: Uint8Array, message: Uint8Array, signature: Uint8Array): boolean {
  return verify(null, message, publicKey(Buffer.from(key).toString("base64url")), signature);
}

export function signersOf(account: xdr.AccountEntry): WeightedKey[] {
  const master = { key: account.accountId.ed25519.value, weight: account.thresholds.value[0] ?? 0 };
  const others = account.signers.flatMap(({ key, weight }) =>
    key.type === "signerKeyTypeEd25519" ? [{ key: key.ed25519.value, weight }] : [],
  );
  return [master, ...others].filter((signer) => signer.weight > 0);
}

/** A transaction is checked when it is sent, when it is chosen and when it is applied, but verified once. */
const verified = new WeakMap<xdr.DecoratedSignature, Set<string>>();

/** Weighs one envelope's signatures as stellar-core does, and remembers which of them were needed. */
export class SignatureCheck {
  private readonly used = new Set<xdr.DecoratedSignature>();

  constructor(private readonly signed: Tx["inner"]) {}

  satisfies(account: xdr.AccountEntry, threshold: number): boolean {
    return this.reaches(signersOf(account), account.thresholds.value[threshold] ?? 0);
  }

  reaches(signers: WeightedKey[], needed: number): boolean {
    const unheard = new Set(signers);
    let weight = 0;
    for (const signature of this.signed.signatures) {
      const signer = [...unheard].find(({ key }) => this.verifies(signature, key));
      if (!signer) continue;
      unheard.delete(signer);
      this.used.add(signature);
      weight += signer.weight;
      if (weight >= needed) return true;
    }
    return false;
  }

  get hasSurplus(): boolean {
    return this.used.size < this.signed.signatures.length;
  }

  private verifies(signature: xdr.DecoratedSignature, key: Uint8Array): boolean {
    if (Buffer.compare(signature.hint.value, key.subarray(-4)) !== 0) return false;
    const known = verified.get(signature) ?? new Set();
    const claim = this.signed.hash + base64(key);
    if (known.has(claim)) return true;
    if (!isSignedBy(key, Buffer.from(this.signed.hash, "hex"), signature.signature.value)) return false;
    verified.set(signature, known.add(claim));
    return true;
  }
}
