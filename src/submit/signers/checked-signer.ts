import { createPublicKey, hash as digest, type KeyObject, randomUUID, verify } from "node:crypto";
import { StrKey, xdr } from "@stellar/stellar-sdk";
import { InputError, messageOf } from "../../base/errors.js";
import { type TransactionBody, transactionHash } from "../sending/envelopes.js";
import { askSigner, SIGNER_TIMEOUT_MS, SignerError } from "./signer-request.js";

/**
 * The operator's key, kept somewhere else, such as in a KMS. Sidereal hashes, and checks the signature that comes back.
 *
 * @example
 * const signer: Signer = { publicKey, signHash: (hash, signal) => kms.signEd25519(keyId, hash, { signal }) };
 */
export interface Signer {
  /** The operator's account, G…. */
  readonly publicKey: string;
  /** Gives the 64-byte Ed25519 signature of these 32 bytes. The signal aborts when the answer is no longer wanted. */
  signHash(hash: Uint8Array, signal: AbortSignal): Promise<Uint8Array>;
  /** How long one signature may take: 100 to 25,000, default 10,000. */
  readonly timeoutMs?: number;
}

/** Bounds a signer's time, lets only good signatures through, and remembers how it fared. */
export class CheckedSigner implements Signer {
  readonly publicKey: string;
  readonly timeoutMs: number;
  /** Why the last request failed, if it did. */
  problem: string | undefined;
  /** How many ledgers closed while the last transaction was being signed. */
  ledgersTaken = 0;
  readonly #signer: Signer;
  readonly #key: KeyObject;
  readonly #hint: Buffer;

  constructor(
    signer: Signer,
    readonly networkPassphrase: string,
  ) {
    const { publicKey, timeoutMs = SIGNER_TIMEOUT_MS.usual } = signer;
    const { least, most } = SIGNER_TIMEOUT_MS;
    if (typeof publicKey !== "string" || !StrKey.isValidEd25519PublicKey(publicKey)) {
      throw new InputError("invalid_signer", "A signer's publicKey must be the operator's account as text, G…");
    }
    if (!(timeoutMs >= least && timeoutMs <= most)) {
      throw new InputError("invalid_signer", `A signer's timeoutMs must be from ${least} to ${most}`);
    }
    const bytes = Buffer.from(StrKey.decodeEd25519PublicKey(publicKey));
    this.publicKey = publicKey;
    this.timeoutMs = timeoutMs;
    this.#signer = signer;
    this.#key = createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x: bytes.toString("base64url") } });
    this.#hint = bytes.subarray(-4);
  }

  /** Throws a SignerError, or the signal's reason. */
  async signHash(hash: Uint8Array, signal?: AbortSignal): Promise<Uint8Array> {
    try {
      // Both ways the bytes are copied, so that what is checked is what is sent.
      const answer = await askSigner((own) => this.#signer.signHash(Buffer.from(hash), own), this.timeoutMs, signal);
      if (!(answer instanceof Uint8Array) || answer.length !== 64) {
        throw new SignerError("The signer's answer is not a signature of 64 bytes");
      }
      const signature = Buffer.from(answer);
      if (!verify(null, hash, this.#key, signature)) {
        throw new SignerError(`The signer's answer is not ${this.publicKey}'s signature of the hash`);
      }
      this.problem = undefined;
      return signature;
    } catch (error) {
      signal?.throwIfAborted();
      this.problem = messageOf(error);
      throw new SignerError(this.problem);
    }
  }

  async signBody(body: TransactionBody, signal?: AbortSignal) {
    const hash = transactionHash(this.networkPassphrase, body);
    const signature = await this.signHash(hash, signal);
    return { hash: hash.toString("hex"), signature: new xdr.DecoratedSignature({ hint: this.#hint, signature }) };
  }

  /** Has the hash of some text signed, which is no transaction's. Throws as `signHash` does. */
  async probe(signal?: AbortSignal): Promise<void> {
    await this.signHash(digest("sha256", `sidereal probe ${randomUUID()}`, "buffer"), signal);
  }
}
