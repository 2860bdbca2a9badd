import { InputError } from "../../base/errors.js";
import { CheckedSigner, type Signer } from "./checked-signer.js";
import type { OperatorSigner } from "./operator-signer.js";

/** Signs the operator's transactions on one network. Give it to a `Flight`, which does the rest. */
export type NetworkSigner = OperatorSigner | CheckedSigner;

/** Takes what a program gives as its signer. */
export function networkSigner(given: Signer | OperatorSigner, networkPassphrase: string): NetworkSigner {
  const has = (method: string) => typeof Reflect.get(Object(given), method) === "function";
  if (!has("signBody")) {
    if (has("signHash")) return new CheckedSigner(given as Signer, networkPassphrase);
    throw new InputError("invalid_signer", "A signer is an OperatorSigner, or has publicKey and signHash");
  }
  const signer = given as NetworkSigner;
  if (signer.networkPassphrase === networkPassphrase) return signer;
  throw new InputError("wrong_network", `The signer is for another network, "${signer.networkPassphrase}"`);
}

/** How many ledgers to add to a transaction's bound, so that signing does not use up its time to land. */
export function ledgersToSign(signer: NetworkSigner): number {
  return signer instanceof CheckedSigner ? signer.ledgersTaken : 0;
}
