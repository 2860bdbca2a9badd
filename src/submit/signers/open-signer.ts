import { InputError, SiderealError } from "../../base/errors.js";
import { CheckedSigner } from "./checked-signer.js";
import { CommandKey } from "./command-key.js";
import { OperatorSigner } from "./operator-signer.js";
import type { Environment, RemoteKey } from "./remote-key.js";
import { readSecretFile } from "./secret-file.js";
import type { NetworkSigner } from "./signer.js";
import { askSigner, SIGNER_TIMEOUT_MS, SignerError } from "./signer-request.js";
import type { SignerConfig } from "./signer-schema.js";
import { VaultKey } from "./vault-key.js";

/** What a network's settings say of its key. */
export interface SignerSettings {
  passphrase: string;
  signer?: SignerConfig | undefined;
}

export interface OpenOptions {
  env?: Environment | undefined;
  /** The account that the config's workers name. It stands in for the answer of a signer that is away. */
  operator?: string | undefined;
  /** Where there is no such account either: the one that the signer gave when it last answered, if that is known. */
  lastAccount?: ((settings: SignerSettings) => Promise<string | undefined>) | undefined;
}

/** Whether opening it calls Vault or runs a command. */
export function isRemote({ signer }: SignerSettings): boolean {
  return Boolean(signer?.vault ?? signer?.command);
}

async function openRemote(key: RemoteKey, settings: SignerSettings, { operator, lastAccount }: OpenOptions) {
  const { passphrase, signer } = settings;
  const { account, timeoutMs = SIGNER_TIMEOUT_MS.usual } = signer ?? {};
  const signerOf = (publicKey: string) =>
    new CheckedSigner(
      { publicKey, timeoutMs, signHash: (hash, signal) => key.sign(publicKey, hash, signal) },
      passphrase,
    );
  const wanted = account ?? operator;
  try {
    const found = await askSigner((signal) => key.account(wanted, signal), timeoutMs);
    if (account === undefined || found === account) return signerOf(found);
    throw new InputError("invalid_signer", `The signer's account is given as ${account}, and its key is ${found}`);
  } catch (error) {
    if (!(error instanceof SignerError)) throw error;
    const known = wanted ?? (await lastAccount?.(settings));
    // Every signature is checked against this account, so a wrong one can send nothing.
    if (known !== undefined) return Object.assign(signerOf(known), { problem: error.message });
    const hint = "Try again when it answers. With `account: G…` in its signer, a daemon starts without it.";
    throw new SiderealError(error.code, error.message, { hint, retryable: true });
  }
}

/** Reads a network's key, or asks its signer whose key it has. One that is away comes back with a `problem`. */
export async function openSigner(settings: SignerSettings, options: OpenOptions = {}): Promise<NetworkSigner> {
  const { passphrase: networkPassphrase, signer = {} } = settings;
  const { env = process.env } = options;
  const { file, vault, command } = signer;
  if (vault) return openRemote(new VaultKey(vault, env), settings, options);
  if (command) return openRemote(new CommandKey({ ...signer, command, networkPassphrase, env }), settings, options);
  if (file === undefined) return OperatorSigner.fromEnv({ networkPassphrase, env, secretName: signer.env });
  const secretName = `The key file ${file}`;
  return OperatorSigner.fromSecret(await readSecretFile(file, "key"), { networkPassphrase, secretName });
}

/** Undefined if the network names no signer and the usual variables are not set. */
export function optionalSigner(settings: SignerSettings, options?: OpenOptions): Promise<NetworkSigner | undefined> {
  return openSigner(settings, options).catch((error: unknown) => {
    if (!settings.signer && error instanceof InputError && error.code === "missing_secret") return undefined;
    throw error;
  });
}
