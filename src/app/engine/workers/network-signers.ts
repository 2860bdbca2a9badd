import { InputError, SiderealError } from "../../../base/errors.js";
import type { Signer } from "../../../submit/signers/checked-signer.js";
import { type OpenOptions, optionalSigner } from "../../../submit/signers/open-signer.js";
import type { OperatorSigner } from "../../../submit/signers/operator-signer.js";
import type { Environment } from "../../../submit/signers/remote-key.js";
import { refuseSecrets } from "../../../submit/signers/secret-scan.js";
import { type NetworkSigner, networkSigner } from "../../../submit/signers/signer.js";
import type { Config } from "../../config/config-schema.js";
import { suggestion } from "../../config/mistakes.js";

export interface SignerSources {
  /** Where the operator's key, and the variables of a signer, are read from. Default: the process's environment. */
  env?: Environment;
  /** By network, for those that have no `signer` in the config. */
  signers?: Record<string, Signer | OperatorSigner>;
}

/** The account in whose name a config file fires workers on a network. */
export function declaredOperator({ workers }: Pick<Config, "workers">, network: string): string | undefined {
  return workers.find((worker) => worker.network === network && worker.role === "run")?.operator;
}

/** What daemons that are replicas have in common: all their accounts, whatever the order of their networks. */
export function identityOf(accounts: Iterable<string>): string | null {
  return [...new Set(accounts)].sort().join(" and ") || null;
}

function naming(network: string, error: unknown): unknown {
  if (!(error instanceof SiderealError)) return error;
  const Kind = error instanceof InputError ? InputError : SiderealError;
  return new Kind(error.code, `networks.${network}.signer: ${error.message}`, error);
}

/** The signer of each network that has a key. On the others the daemon still watches and verifies. */
export async function openSigners(
  config: Config,
  { env, signers = {} }: SignerSources,
  lastAccount: OpenOptions["lastAccount"],
) {
  const opened = new Map<string, NetworkSigner>();
  refuseSecrets(Object.keys(signers), "The names in signers");
  for (const [network, given] of Object.entries(signers)) {
    const settings = Object.hasOwn(config.networks, network) ? config.networks[network] : undefined;
    if (!settings) {
      const hint = suggestion(network, Object.keys(config.networks));
      throw new InputError("invalid_option", `signers: the config has no network "${network}"`, { hint });
    }
    if (settings.signer) throw new InputError("invalid_option", `signers: ${network} has a signer in the config too`);
    opened.set(network, networkSigner(given, settings.passphrase));
  }
  const others = Object.entries(config.networks).filter(([network]) => !opened.has(network));
  const opening = others.map(async ([network, settings]) => {
    try {
      const signer = await optionalSigner(settings, { env, operator: declaredOperator(config, network), lastAccount });
      if (signer) opened.set(network, signer);
    } catch (error) {
      throw settings.signer ? naming(network, error) : error;
    }
  });
  await Promise.all(opening);
  return opened;
}
