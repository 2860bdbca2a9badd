import { SiderealError } from "../../base/errors.js";
import { untilAborted } from "../../base/until-aborted.js";
import type { ImportedSpec } from "../../decode/specs/imports/import-spec.js";
import type { Monitor } from "../../watch/monitors/monitor-schema.js";
import type { Resources } from "../config/config-schema.js";
import type { Daemon } from "../engine/daemon.js";
import { specImporterOf } from "../engine/monitors/monitor-plan.js";
import type { NetworkEngine } from "../engine/network-engine.js";
import { limitedTo } from "./api.js";
import { invalid, rpcTooSlow } from "./refusal.js";

/** Longer than the pool's retries of an endpoint that fails, so that its error is the one reported. */
export const RPC_PATIENCE_MS = 20_000;

/** By its shape alone, so that a mistyped one is told about its checksum. */
const CONTRACT_ID = /^C[A-Z2-7]{55}$/;

/** Asks the chain, and stores nothing. */
export function importFrom(
  { context }: NetworkEngine,
  contractId: string,
  awaited: AbortSignal,
): Promise<ImportedSpec> {
  const signal = limitedTo(RPC_PATIENCE_MS, context.clock, awaited);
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

/** A monitor whose `spec` is a contract id gets that contract's spec. */
export async function withImportedSpec(daemon: Daemon, monitor: Monitor, { specs }: Resources, signal: AbortSignal) {
  const { spec, network } = monitor;
  if (typeof spec !== "string" || Object.hasOwn(specs, spec) || !CONTRACT_ID.test(spec.trim())) return monitor;
  return { ...monitor, spec: await specOfContract(daemon, { network, contractId: spec }, signal) };
}
