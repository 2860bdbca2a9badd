import { createHmac } from "node:crypto";
import { Keypair } from "@stellar/stellar-sdk";
import { buildTransaction } from "../../submit/sending/envelopes.js";
import type { NetworkSigner } from "../../submit/signers/signer.js";

/** Twice the channels that a daemon makes, so that an address that is taken or was just merged can be passed over. */
const ADDRESSES = 40;

/**
 * The keys of the accounts that a daemon makes into channels. They follow from the operator's key and the network,
 * so a daemon that has lost its store finds its channels again, and does not pay for new ones.
 *
 * A key signs once, to disable itself. It must still be secret, or a stranger could take each address first. So the keys
 * come from a signature that never leaves this function, over a transaction that no network accepts: it has no operation.
 *
 * Ed25519 signatures are deterministic, so a key gives the same addresses wherever it is kept. A signer that adds
 * randomness gives new ones each time, and its channels are known only from the store.
 *
 * Channels exist at these addresses, so the derivation never changes.
 */
export async function channelKeys(signer: NetworkSigner, signal?: AbortSignal): Promise<Keypair[]> {
  const invalid = buildTransaction({ source: signer.publicKey, sequence: 0n, fee: 0, maxLedger: 1, operations: [] });
  const secret = (await signer.signBody(invalid, signal)).signature.signature.toBytes();
  return Array.from({ length: ADDRESSES }, (_, index) =>
    Keypair.fromRawEd25519Seed(createHmac("sha256", secret).update(`sidereal channel ${index}`).digest()),
  );
}
