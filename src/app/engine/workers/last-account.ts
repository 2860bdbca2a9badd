// Lets a daemon start while its signer is away, though its config does not say whose key that signer has.
import { ConfigRunStore } from "../../../store/app/config-run-store.js";
import { openDatabase } from "../../../store/database/database.js";
import { sinkFingerprint } from "../../../store/notify/sink-fingerprint.js";
import { isRemote, type SignerSettings } from "../../../submit/signers/open-signer.js";
import { hashOf } from "../../../workers/definition/revision.js";
import type { Config } from "../../config/config-schema.js";
import { type ConfigOrigin, declaresTheSame, isSameFile } from "../supervise/config-runs.js";
import { declaredOperator } from "./network-signers.js";

/** Stands for the settings that choose the key. A command's arguments may hold a secret, as a sink's settings may. */
function fingerprintOf({ passphrase, signer = {} }: SignerSettings): Promise<string> {
  const { vault, command, directory } = signer;
  const key = vault ? [vault.url, vault.namespace, vault.mount, vault.key] : [command, directory];
  return sinkFingerprint(passphrase, hashOf(key));
}

/** The accounts that only their signers could tell, to be remembered for the next start. */
export async function accountsToRemember(config: Config, signers: ReadonlyMap<string, { publicKey: string }>) {
  const accounts: Record<string, string> = {};
  for (const [network, settings] of Object.entries(config.networks)) {
    const isNamed = (settings.signer?.account ?? declaredOperator(config, network)) !== undefined;
    const account = signers.get(network)?.publicKey;
    if (account && isRemote(settings) && !isNamed) accounts[await fingerprintOf(settings)] = account;
  }
  return accounts;
}

async function storedRuns(store: string) {
  const database = await openDatabase(store, { mustExist: true });
  return new ConfigRunStore(database).all().finally(() => database.close());
}

/**
 * The account that this signer had when it last answered, unless there is any doubt. A daemon that took itself for
 * another operator would end that operator's workers. Vault's address names one key wherever it is used, while the
 * same command may sign with another key on another host, so it counts only with the same config.
 */
export async function lastAccount(store: string, own: ConfigOrigin, settings: SignerSettings) {
  const fingerprint = await fingerprintOf(settings);
  // Without a store the signer's failure is the one to report.
  const runs = (await storedRuns(store).catch(() => [])).filter(({ accounts }) => fingerprint in accounts);
  const ofSameFile = runs.filter((run) => isSameFile(own, run));
  const candidates = ofSameFile.length > 0 ? ofSameFile : runs;
  const [account, another] = new Set(candidates.map(({ accounts }) => accounts[fingerprint]));
  const isSameConfig = ofSameFile.length > 0 || runs.some((run) => run.path === own.path && declaresTheSame(own, run));
  return another === undefined && (settings.signer?.vault || isSameConfig) ? account : undefined;
}
