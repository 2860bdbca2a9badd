import { CheckedSigner } from "../../../submit/signers/checked-signer.js";
import { optionalSigner } from "../../../submit/signers/open-signer.js";
import type { NetworkSigner } from "../../../submit/signers/signer.js";
import { SignerError } from "../../../submit/signers/signer-request.js";
import type { Config } from "../../config/config-schema.js";
import { declaredOperator } from "../../engine/workers/network-signers.js";
import { type Finding, failure, ok } from "./finding.js";

export interface InspectedSigners {
  readonly findings: Finding[];
  /** Those that work, by network. */
  readonly signers: Map<string, NetworkSigner>;
  /** The account of each network's key. Without a key, the file is checked as if it had the one that it names. */
  readonly operators: Map<string, string>;
  /** The networks for which no key is given at all. */
  readonly keyless: Set<string>;
}

/** Opens each signer. One that keeps its key elsewhere signs a probe, since a token may be able to read and not to sign. */
export async function inspectSigners(config: Config): Promise<InspectedSigners> {
  const found: InspectedSigners = { findings: [], signers: new Map(), operators: new Map(), keyless: new Set() };
  for (const [network, settings] of Object.entries(config.networks)) {
    const subject = `signer of ${network}`;
    let operator = settings.signer?.account ?? declaredOperator(config, network);
    try {
      const signer = await optionalSigner(settings, { operator });
      operator = signer?.publicKey ?? operator;
      if (signer instanceof CheckedSigner) {
        if (signer.problem) throw new SignerError(signer.problem);
        await signer.probe();
      }
      if (signer) found.signers.set(network, signer);
      else found.keyless.add(network);
      if (settings.signer) found.findings.push(ok(subject, `signs for ${operator}`));
    } catch (error) {
      found.findings.push(failure(subject, error));
    }
    if (operator) found.operators.set(network, operator);
  }
  return found;
}
