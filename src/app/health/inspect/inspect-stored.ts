// What `sidereal check` says of the resources that were made through the API, and of who has the right to an id.

import { SiderealError } from "../../../base/errors.js";
import { silentLogger } from "../../../base/logger.js";
import { printable } from "../../../base/printable.js";
import { DeclarationStore } from "../../../store/app/declaration-store.js";
import type { Database } from "../../../store/database/database.js";
import { readControls } from "../../../store/workers/control-rows.js";
import { SqlWorkerStore } from "../../../store/workers/worker-store.js";
import type { Monitor } from "../../../watch/monitors/monitor-schema.js";
import { importedContracts } from "../../../watch/monitors/subscribe.js";
import { setsTerms } from "../../../workers/definition/ownership.js";
import type { Worker } from "../../../workers/definition/worker-schema.js";
import type { NetworkConfig } from "../../config/config-schema.js";
import { withBuiltIns } from "../../engine/components.js";
import { connect } from "../../engine/connect.js";
import { MonitorPlan } from "../../engine/monitors/monitor-plan.js";
import { rethrowOutage } from "../../engine/plan/rethrow-outage.js";
import { type Registry, readRegistry, screenWorkers } from "../../engine/plan/screen-workers.js";
import { workerRuleFindings } from "../../engine/plan/worker-rules.js";
import type { DesiredState } from "../../engine/resources/desired-state.js";
import { failingMonitors } from "../../engine/resources/failing-monitors.js";
import { describeFault, type Fault, Faults } from "../../engine/resources/faults.js";
import { onNetwork } from "../../engine/resources/resources.js";
import { conflictError, conflictsOf, declarationOf, describeConflict } from "../../engine/supervise/declaration.js";
import { identityOf } from "../../engine/workers/network-signers.js";
import { type Finding, failure, warning } from "./finding.js";

/** A warning, since the daemon starts all the same, and has to for the resource to be mended. */
export function faultFinding(fault: Fault): Finding {
  return warning("made through the API", describeFault(fault).replaceAll("\n", " "));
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
async function monitorFaults(network: string, settings: NetworkConfig, desired: DesiredState, database: Database) {
  const { monitors, specs } = onNetwork(network, desired.resources);
  const stored = monitors.filter(
    (one) => !desired.declares("monitors", one.id) && importedContracts(one, specs).length > 0,
  );
  if (stored.length === 0) return [];
  try {
    const { client } = await connect(network, { ...settings, archive: undefined });
    const context = {
      network,
      settings,
      client,
      database,
      logger: silentLogger,
      components: withBuiltIns(desired.config.components),
    };
    const compile = (some: readonly Monitor[]) => MonitorPlan.compile(context, { monitors: some, specs });
    return await failingMonitors(stored, compile, (error) => rethrowOutage(error, context));
  } catch (error) {
    // What is wrong with the network itself has its own finding.
    if (error instanceof SiderealError) return [];
    throw error;
  }
}

/** The sinks and monitors for which a running daemon has other settings. */
async function conflictFindings(
  database: Database,
  desired: DesiredState,
  operator: string | null,
): Promise<Finding[]> {
  const { declarations } = await new DeclarationStore(database).others("", { running: true });
  if (declarations.length === 0) return [];
  const conflicts = await conflictsOf(await declarationOf(desired, operator), declarations, desired);
  return conflicts.map((conflict): Finding => {
    const subject = "shared store";
    if (conflict.isReplica) {
      return warning(subject, `${describeConflict(conflict)}. Give every replica this file`);
    }
    const refusal = failure(subject, conflictError(conflict));
    if (operator !== null) return refusal;
    // With no key to go by, this may be the next file of that very daemon.
    return warning(subject, `refused, unless it is run with that key: ${refusal.detail}`);
  });
}

/** The workers that an order keeps from firing, however sound their definitions are. */
async function orderFindings(database: Database, { listed }: DesiredState): Promise<Finding[]> {
  const controls = await readControls(database);
  return listed.workers.flatMap(({ id }) => {
    const { paused, ended } = controls.get(id) ?? {};
    const orders = [
      ["ended", ended, "start"],
      ["paused", paused, "resume"],
    ] as const;
    return orders.flatMap(([state, order, remedy]) => {
      if (!order) return [];
      const who = printable(`${order.by ? ` by ${order.by}` : ""}${order.reason ? ` (${order.reason})` : ""}`);
      return warning(`worker ${id}`, `was ${state}${who}, and fires nothing until \`sidereal worker ${remedy} ${id}\``);
    });
  });
}

/** @param operators The account of the key on each network. */
export async function inspectStored(
  database: Database,
  desired: DesiredState,
  operators: ReadonlyMap<string, string>,
): Promise<Finding[]> {
  const { config } = desired;
  const conflicts = await conflictFindings(database, desired, identityOf(operators.values()));
  const findings = [...desired.faults.map(faultFinding), ...conflicts, ...(await orderFindings(database, desired))];
  for (const [network, settings] of Object.entries(config.networks)) {
    findings.push(...(await monitorFaults(network, settings, desired, database)).map(faultFinding));
    const declared = onNetwork(network, config).workers;
    const registry = await readRegistry(new SqlWorkerStore(database), network, operators.get(network));
    findings.push(...declared.flatMap((worker) => ownershipFindings(worker, registry)));

    // The file's mistakes are reported elsewhere, so here they are collected and left out.
    const faults = new Faults(() => true);
    const resources = onNetwork(network, desired.resources);
    const { workers } = screenWorkers(resources, registry, faults, ({ id }) =>
      desired.declares("workers", id) ? undefined : { stored: true },
    );
    findings.push(...faults.all.filter(({ kind, id }) => !desired.declares(kind, id)).map(faultFinding));
    const stored = workers.filter(({ id }) => !desired.declares("workers", id));
    findings.push(...workerRuleFindings(stored, [...registry.records.values()]));
  }
  return findings;
}
