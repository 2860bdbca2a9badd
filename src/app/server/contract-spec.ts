import { SiderealError } from "../../base/errors.js";
import { untilAborted } from "../../base/until-aborted.js";
import type { ImportedSpec } from "../../decode/specs/imports/import-spec.js";
import type { Daemon } from "../engine/daemon.js";
import { specImporterOf } from "../engine/monitors/monitor-plan.js";
import type { NetworkEngine } from "../engine/network-engine.js";
import { limitedTo } from "./api.js";
import { invalid, rpcTooSlow } from "./refusal.js";

/** Longer than the pool's retries of an endpoint that fails, so that its error is the one reported. */
const TIME_LIMIT_MS = 20_000;

/** By its shape alone, so that a mistyped one is told about its checksum. */
export function isContractId(text: string): boolean {
  return /^C[A-Z2-7]{55}$/.test(text.trim());
}

/** Asks the chain, and stores nothing. */
export function importFrom(
  { context }: NetworkEngine,
  contractId: string,
  awaited: AbortSignal,
): Promise<ImportedSpec> {
  const signal = limitedTo(TIME_LIMIT_MS, context.clock, awaited);
  return untilAborted(specImporterOf(context)(contractId.trim(), signal), signal).catch((error: unknown) => {
    throw signal.aborted ? rpcTooSlow : error;
  });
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
