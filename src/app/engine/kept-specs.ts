// A monitor whose filter does not fit a contract's new spec keeps the one before, while all others move on.

import type { ImportedSpec } from "../../decode/specs/imports/import-spec.js";
import { loadSpec } from "../../decode/specs/load-spec.js";
import type { SqlSpecStore } from "../../store/watch/spec-store.js";
import type { Monitor } from "../../watch/monitors/monitor-schema.js";
import { importedContracts } from "../../watch/monitors/subscribe.js";
import { hashOf } from "../../workers/definition/revision.js";

/** One monitor's older specs, by contract id. */
export type KeptSpecs = ReadonlyMap<string, ImportedSpec>;

/** A kept spec is stored beside the contract's own. It is for one filter only: an edited one must fit the new spec. */
function keyOf({ id, select, where }: Monitor, contractId: string): string {
  return `${contractId}:${hashOf([id, select?.events, select?.functions, select?.operations, where])}`;
}

export async function loadKeptSpecs(store: SqlSpecStore, network: string, monitor: Monitor): Promise<KeptSpecs> {
  const kept = new Map<string, ImportedSpec>();
  for (const contractId of importedContracts(monitor)) {
    const stored = await store.get(network, keyOf(monitor, contractId));
    if (stored) kept.set(contractId, { ...stored, spec: await loadSpec(stored.input) });
  }
  return kept;
}

export async function storeKeptSpecs(
  store: SqlSpecStore,
  network: string,
  monitor: Monitor,
  { before = new Map(), now = new Map() }: { before?: KeptSpecs; now?: KeptSpecs },
): Promise<void> {
  for (const contractId of before.keys()) {
    if (!now.has(contractId)) await store.remove(network, keyOf(monitor, contractId));
  }
  for (const [contractId, spec] of now) {
    if (spec.ledger !== before.get(contractId)?.ledger) await store.put(network, keyOf(monitor, contractId), spec);
  }
}
