import { StrKey } from "@stellar/stellar-sdk";
import { InputError } from "../../base/errors.js";

/** A word of about a seed's length that starts like one: a seed with a typo gives nearly as much away. */
const SEED_LIKE = /(?<![A-Za-z0-9+/])(S[A-D][A-Z2-7]{48,58}|s[a-d][a-z2-7]{48,58})(?![A-Za-z0-9+/])/;
/** Inside a longer word, such as a muxed address or base64, only the checksum tells a seed from chance. */
const SEED_INSIDE = /(?=(S[A-D][A-Z2-7]{54}))/g;

export function looksLikeSecret(text: string): boolean {
  if (SEED_LIKE.test(text)) return true;
  return [...text.matchAll(SEED_INSIDE)].some(([, seed = ""]) => StrKey.isValidEd25519SecretSeed(seed));
}

function isSecret(value: unknown): boolean {
  if (typeof value === "string") return looksLikeSecret(value);
  if (typeof value === "function") return looksLikeSecret(Function.prototype.toString.call(value));
  if (value instanceof Uint8Array) return looksLikeSecret(Buffer.from(value).toString("latin1"));
  // A Keypair, an OperatorSigner, a Signer or a wallet.
  const methods = ["sign", "signHash", "signTransaction", "signAuthEntry"];
  return value instanceof Object && methods.some((name) => typeof Reflect.get(value, name) === "function");
}

function membersOf(value: object): [unknown, unknown][] {
  if (ArrayBuffer.isView(value)) return [];
  if (value instanceof Map) return [...value];
  return Object.entries(value instanceof Set ? [...value] : value);
}

/**
 * Throws an InputError if anything in `value` looks like a secret key or can sign. It names the place, not the value.
 *
 * @example
 * refuseSecrets(definition, "The worker"); // The worker holds a secret key or a signer, at args.0
 */
export function refuseSecrets(value: unknown, where: string): void {
  const seen = new Set<unknown>();
  // Breadth first, so a key is checked before any path that spells it is reported.
  const queue: [item: unknown, path: string][] = [[value, ""]];
  for (const [item, path] of queue) {
    if (isSecret(item)) {
      const subject = looksLikeSecret(where) ? "The input" : where;
      throw new InputError("secret_refused", `${subject} holds a secret key or a signer${path && `, at ${path}`}`, {
        hint: /^networks\..*\.signer$/.test(path)
          ? "`signer` says where the key is: env, file, vault or command. A Signer object goes in the option `signers` of `run`."
          : "A worker needs no key but the operator's, which goes in SIDEREAL_OPERATOR_SECRET or where its network's `signer` points.",
      });
    }
    if (typeof item !== "object" || item === null || seen.has(item)) continue;
    seen.add(item);
    for (const [key, member] of membersOf(item)) {
      const name = typeof key === "string" ? key : "?";
      queue.push([key, path], [member, path ? `${path}.${name}` : name]);
    }
  }
}
