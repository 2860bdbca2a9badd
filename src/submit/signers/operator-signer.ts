import { createPrivateKey, createPublicKey, type KeyObject, sign } from "node:crypto";
import { inspect } from "node:util";
import { StrKey, xdr } from "@stellar/stellar-sdk";
import { InputError } from "../../base/errors.js";
import { bodyIn, TransactionBody, transactionHash } from "../sending/envelopes.js";
import { refuseSecrets } from "./secret-scan.js";

const VARIABLES = ["SIDEREAL_OPERATOR_SECRET", "ORBITAL_OPERATOR_SECRET"];
/** What comes before the seed in an Ed25519 private key's PKCS #8 form (RFC 8410). */
const PKCS8_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");

export interface SignerOptions {
  networkPassphrase: string;
  /** What errors call the secret. For `fromEnv`, also the variable to read in place of the usual two. */
  secretName?: string;
}

/** A Transaction or a FeeBumpTransaction, from any version of the Stellar SDK. */
export interface SignableTransaction {
  readonly networkPassphrase: string;
  toXDR(): string;
  addSignature(publicKey: string, signature: string): void;
}

/** Holds the operator's one key. The key never leaves it, and signs nothing but transactions for one network. */
export class OperatorSigner {
  /** The operator's account, G…. */
  readonly publicKey: string;
  readonly networkPassphrase: string;
  readonly #key: KeyObject;
  readonly #hint: Buffer;

  private constructor(key: KeyObject, networkPassphrase: string) {
    const publicKey = createPublicKey(key).export({ format: "der", type: "spki" }).subarray(-32);
    this.publicKey = StrKey.encodeEd25519PublicKey(publicKey);
    this.networkPassphrase = networkPassphrase;
    this.#key = key;
    this.#hint = publicKey.subarray(-4);
  }

  /**
   * @example
   * const signer = OperatorSigner.fromSecret(await readFile("/run/secrets/operator", "utf8"), { networkPassphrase });
   */
  static fromSecret(seed: string, options: SignerOptions): OperatorSigner {
    refuseSecrets([options?.networkPassphrase, options?.secretName], "The signer's options");
    if (typeof options?.networkPassphrase !== "string" || options.networkPassphrase === "") {
      throw new InputError("missing_passphrase", "A signer needs the networkPassphrase that it is to sign for");
    }
    const text = typeof seed === "string" ? seed.trim() : "";
    if (!StrKey.isValidEd25519SecretSeed(text)) {
      const name = options.secretName ?? "The operator's secret";
      const problem = StrKey.isValidEd25519PublicKey(text) ? "holds a public key" : "is not a valid secret key";
      throw new InputError("invalid_secret", `${name} ${problem}`, {
        hint: "A secret key has 56 characters, and the first is S. `stellar keys secret NAME` prints one.",
      });
    }
    const key = Buffer.concat([PKCS8_PREFIX, StrKey.decodeEd25519SecretSeed(text)]);
    const signer = new OperatorSigner(
      createPrivateKey({ key, format: "der", type: "pkcs8" }),
      options.networkPassphrase,
    );
    key.fill(0);
    return signer;
  }

  /**
   * Reads SIDEREAL_OPERATOR_SECRET, or else ORBITAL_OPERATOR_SECRET.
   *
   * @example
   * const signer = OperatorSigner.fromEnv({ networkPassphrase: "Test SDF Network ; September 2015" });
   */
  static fromEnv(options: SignerOptions & { env?: Record<string, string | undefined> }): OperatorSigner {
    const { env = process.env, networkPassphrase } = options;
    refuseSecrets(options.secretName, "secretName");
    const names = options.secretName === undefined ? VARIABLES : [options.secretName];
    for (const secretName of names) {
      const seed = env[secretName];
      if (seed?.trim()) return OperatorSigner.fromSecret(seed, { networkPassphrase, secretName });
    }
    throw new InputError("missing_secret", `${names[0]} is not set`, {
      hint: "Set it to the secret key of the account that pays the workers' fees.",
    });
  }

  /** Adds the operator's signature to a transaction of the Stellar SDK. */
  sign(transaction: SignableTransaction): void {
    const body = bodyOf(transaction);
    if (transaction.networkPassphrase !== this.networkPassphrase) {
      throw new InputError("wrong_network", `This signer signs only for the network "${this.networkPassphrase}"`);
    }
    const { signature } = this.signBody(body).signature;
    transaction.addSignature(this.publicKey, Buffer.from(signature.toBytes()).toString("base64"));
  }

  /**
   * Signs a transaction that is bare XDR, and so may hold values that the SDK does not know.
   *
   * @internal
   */
  signBody(body: TransactionBody): { hash: string; signature: xdr.DecoratedSignature } {
    if (!(body instanceof TransactionBody)) throw notATransaction();
    const hash = transactionHash(this.networkPassphrase, body);
    const signature = new xdr.DecoratedSignature({ hint: this.#hint, signature: sign(null, hash, this.#key) });
    return { hash: hash.toString("hex"), signature };
  }

  /** Safe to log. */
  describe(): string {
    return `operator ${this.publicKey}`;
  }

  toString(): string {
    return this.describe();
  }

  toJSON(): string {
    return this.describe();
  }

  [inspect.custom](): string {
    return this.describe();
  }
}

function notATransaction(): InputError {
  return new InputError("not_a_transaction", "The operator's key signs only a Transaction or a FeeBumpTransaction");
}

/** The hash is worked out here, from the XDR, so that no caller can get bytes of its own choosing signed. */
function bodyOf(transaction: SignableTransaction): TransactionBody {
  try {
    const body = bodyIn(transaction.toXDR());
    if (body && typeof transaction.addSignature === "function") return body;
  } catch {
    // Reported below, without the error's message, which may quote its input.
  }
  throw notATransaction();
}
