// What `sidereal check` says of the resources that were made through the API, and of who has the right to an id.

import { SiderealError } from "../../errors.js";
import { silentLogger } from "../../logger.js";
import type { Database } from "../../store/database.js";
import { SqlWorkerStore } from "../../store/worker-store.js";
import type { Monitor } from "../../watch/monitors/monitor-schema.js";
import { importedContracts } from "../../watch/monitors/subscribe.js";
import { setsTerms } from "../../workers/ownership.js";
import type { Worker } from "../../workers/worker-schema.js";
import type { NetworkConfig } from "../config/config-schema.js";
import { admissionFindings } from "./admission.js";
import { rethrowOutage } from "./blame.js";
import { withBuiltIns } from "./components.js";
import { culprits } from "./culprits.js";
import { optionalSigner } from "./daemon.js";
import { describeFault, type Fault, Faults, faultOf } from "./faults.js";
import { type Finding, failure } from "./finding.js";
import type { Inventory } from "./inventory.js";
import { MonitorPlan } from "./monitor-plan.js";
import { connect } from "./network-engine.js";
import { onNetwork } from "./resources.js";
import { type Registry, readRegistry, screenWorkers } from "./screen-workers.js";

/** A warning, since the daemon starts all the same, and has to for the resource to be mended. */
export function faultFinding(fault: Fault): Finding {
  return { status: "warning", subject: "made through the API", detail: describeFault(fault).replaceAll("\n", " ") };
}

function ownershipFindings(worker: Worker, registry: Registry): Finding[] {
  try {
    setsTerms(worker, registry.records.get(worker.id), registry);
    return [];
  } catch (error) {
    const finding = failure(`worker ${worker.id}`, error);
    // A new key's config is checked while the daemon that it will replace is still running.
    const endsWithThatDaemon = error instanceof SiderealError && error.code === "not_operator";
    return [endsWithThatDaemon ? { ...finding, status: "warning", mistake: false } : finding];
  }
}

/** The stored monitors that do not fit their contracts' own specs. */
async function monitorFaults(network: string, settings: NetworkConfig, inventory: Inventory, database: Database) {
  const { monitors, specs } = onNetwork(network, inventory.resources);
  const stored = monitors.filter((one) => !inventory.declares("monitors", one.id) && importedContracts(one).length > 0);
  if (stored.length === 0) return [];
  try {
    const { client } = await connect(network, { ...settings, archive: undefined });
    const context = { network, settings, client, database, logger: silentLogger, components: withBuiltIns() };
    const compile = (some: readonly Monitor[]) => MonitorPlan.compile(context, { monitors: some, specs });
    const found = await culprits(stored, compile, (error) => rethrowOutage(error, context));
    return found.map(([{ id }, error]) => faultOf({ kind: "monitors", id }, error));
  } catch (error) {
    // What is wrong with the network itself has its own finding.
    if (error instanceof SiderealError) return [];
    throw error;
  }
}

export async function inspectStored(database: Database, inventory: Inventory): Promise<Finding[]> {
  const { config } = inventory;
  const findings = inventory.faults.map(faultFinding);
  for (const [network, settings] of Object.entries(config.networks)) {
    findings.push(...(await monitorFaults(network, settings, inventory, database)).map(faultFinding));
    const declared = onNetwork(network, config).workers;
    // Without a key, the file is checked as if it had the one that it names.
    const operator =
      optionalSigner(settings.passphrase, process.env)?.publicKey ??
      declared.find(({ role }) => role === "run")?.operator;
    const registry = await readRegistry(new SqlWorkerStore(database), network, operator);
    findings.push(...declared.flatMap((worker) => ownershipFindings(worker, registry)));

    // The file's mistakes are reported elsewhere, so here they are collected and left out.
    const faults = new Faults(() => true);
    const resources = onNetwork(network, inventory.resources);
    const { workers } = screenWorkers(resources, registry, faults, ({ id }) =>
      inventory.declares("workers", id) ? undefined : { stored: true },
    );
    findings.push(...faults.all.filter(({ kind, id }) => !inventory.declares(kind, id)).map(faultFinding));
    const stored = workers.filter(({ id }) => !inventory.declares("workers", id));
    findings.push(...admissionFindings(stored, [...registry.records.values()]));
  }
  return findings;
}
