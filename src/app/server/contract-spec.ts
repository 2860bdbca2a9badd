import { SiderealError } from "../../errors.js";
import type { ImportedSpec } from "../../watch/decode/specs/import-spec.js";
import { pick } from "../engine/components.js";
import type { Daemon } from "../engine/daemon.js";
import type { NetworkEngine } from "../engine/network-engine.js";
import { invalid } from "./refusal.js";

/** Asks the chain, and stores nothing. */
export function importFrom({ context }: NetworkEngine, contractId: string, signal: AbortSignal): Promise<ImportedSpec> {
  const { components, settings, network, client } = context;
  const importer = pick(components.specImporters, settings.specImporter, "networks", network, "specImporter");
  return importer(client, contractId, signal);
}

/** The spec of a contract that a body names. One that is not deployed is a mistake in that body. */
export async function specOfContract(
  { networks }: Daemon,
  { network: id, contractId }: { network?: string; contractId: string },
  signal: AbortSignal,
) {
  const names = [...networks.keys()];
  const network = networks.get(id ?? (names.length === 1 ? names.join() : ""));
  if (!network) throw invalid(`network: must be one of the config's: ${names.join(", ") || "it has none"}`);
  const imported = await importFrom(network, contractId, signal).catch((error: unknown) => {
    throw error instanceof SiderealError && error.code === "not_found" ? invalid(error.message) : error;
  });
  return imported.input;
}
