import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { strandedAdvice } from "../../../notify/outbox/outbox.js";
import { type Database, isUnmade, openDatabase } from "../../../store/database/database.js";
import { isPostgresUrl } from "../../../store/database/location.js";
import { formatOf, STORE_FORMAT } from "../../../store/database/migrate.js";
import { exposedFiles } from "../../../store/database/private-files.js";
import { OutboxStore } from "../../../store/notify/outbox-store.js";
import { SqlWorkerStore } from "../../../store/workers/worker-store.js";
import type { WorkerRecord } from "../../../workers/worker-store.js";
import type { Config } from "../../config/config-schema.js";
import { workerRuleFindings } from "../../engine/plan/worker-rules.js";
import { DesiredState } from "../../engine/resources/desired-state.js";
import { type Finding, failure, mistake, ok, warning } from "./finding.js";
import { type InspectedSigners, inspectSigners } from "./inspect-signers.js";
import { faultFinding, inspectStored } from "./inspect-stored.js";

/** An error, unless the file can be written or made. */
export function unwritable(subject: string, path: string): Finding | undefined {
  const refuse = (reason: string) => mistake(subject, `Cannot write ${path}: ${reason}`);
  if (!existsSync(dirname(path))) return refuse("its folder does not exist");
  if (existsSync(path) && statSync(path).isDirectory()) return refuse("it is a folder");
  try {
    accessSync(existsSync(path) ? path : dirname(path), constants.W_OK);
    return undefined;
  } catch {
    return refuse("this user is not allowed to");
  }
}

async function storedWorkers(database: Database, { networks }: Config): Promise<WorkerRecord[]> {
  const store = new SqlWorkerStore(database);
  return (await Promise.all(Object.keys(networks).map((network) => store.workers(network)))).flat();
}

/** Opens the store as it is, for reading. It gives none back if `run` would first create or migrate it. */
export async function inspectStore(
  config: Config,
  keys?: InspectedSigners,
): Promise<{ findings: Finding[]; database?: Database }> {
  const { store } = config;
  const fresh = {
    findings: [ok("store", "is new: `sidereal run` will set it up"), ...workerRuleFindings(config.workers, [])],
  };
  if (!isPostgresUrl(store)) {
    const problem = unwritable("store", store);
    if (problem) return { findings: [problem] };
    if (!existsSync(store) || statSync(store).size === 0) return fresh;
  }
  let database: Database | undefined;
  try {
    database = await openDatabase(store, { mustExist: true, readOnly: true });
    const format = await formatOf(database);
    if (format < STORE_FORMAT) {
      // An upgrade is when it matters which workers are new, and an older format may well tell.
      const records = await storedWorkers(database, config).catch(() => undefined);
      const { faults = [] } =
        (await DesiredState.load(database, config, config.components?.sinks).catch(() => undefined)) ?? {};
      await database.close();
      const detail = `has format ${format}, which \`sidereal run\` will bring to ${STORE_FORMAT}. Its contents were not checked`;
      return {
        findings: [
          warning("store", detail),
          ...workerRuleFindings(config.workers, records),
          ...faults.map(faultFinding),
        ],
      };
    }
    const desired = await DesiredState.load(database, config, config.components?.sinks);
    const stranded = await new OutboxStore(database).stranded(Object.keys(desired.resources.sinks));
    const warnings = stranded.map((left) => warning("store", strandedAdvice(left)));
    for (const { name } of isPostgresUrl(store) ? [] : exposedFiles(store)) {
      warnings.push(warning("store", `${name} is open to other users, and may hold sinks' secrets. Give it mode 600`));
    }
    const ofWorkers = workerRuleFindings(config.workers, await storedWorkers(database, config));
    const stored = await inspectStored(database, desired, (keys ?? (await inspectSigners(config))).operators);
    return { findings: [ok("store", `has format ${format}`), ...warnings, ...ofWorkers, ...stored], database };
  } catch (error) {
    await database?.close();
    return isUnmade(error) ? fresh : { findings: [failure("store", error)] };
  }
}
