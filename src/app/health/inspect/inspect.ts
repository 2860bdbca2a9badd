import { silentLogger } from "../../../base/logger.js";
import { requireClassicEvents } from "../../../chain/feed/endpoints/classic-events.js";
import { resolveStart } from "../../../chain/feed/on-offer.js";
import { protocolWarning } from "../../../chain/protocol.js";
import type { LedgerBounds, SorobanRpcClient } from "../../../chain/rpc/client.js";
import { hasCode } from "../../../chain/rpc/rpc-error.js";
import type { SpecTracker } from "../../../decode/specs/spec-tracker.js";
import { formatUnits } from "../../../notify/format/amounts.js";
import { tryOpening } from "../../../notify/outbox/route.js";
import type { Database } from "../../../store/database/database.js";
import { sourceStore } from "../../../store/watch/source-store.js";
import { SqlWorkerStore } from "../../../store/workers/worker-store.js";
import { checkAccounts } from "../../../submit/channels/channels.js";
import { keepToStoredChain } from "../../../watch/source/landmarks.js";
import { assertStoredNetwork } from "../../../watch/source/source-reader.js";
import { checkTogether } from "../../../workers/definition/check-worker.js";
import type { Worker } from "../../../workers/definition/worker-schema.js";
import { type DryRun, dryRunWorkers } from "../../../workers/forecast/dry-run.js";
import { describeForecast } from "../../../workers/forecast/fee-limits.js";
import { paidFor } from "../../../workers/upkeep/periods.js";
import type { Config, NetworkConfig } from "../../config/config-schema.js";
import { templateMistakes } from "../../config/template-mistakes.js";
import { componentFor, withBuiltIns } from "../../engine/components.js";
import { tryRead } from "../../engine/conditions/try-read.js";
import { connect } from "../../engine/connect.js";
import { MonitorPlan } from "../../engine/monitors/monitor-plan.js";
import { assertStartsOnOffer } from "../../engine/replays/monitor-starts.js";
import { onNetwork } from "../../engine/resources/resources.js";
import { unheardWorkers } from "../../engine/sinks/unheard-workers.js";
import { fetchManifest, MAX_FETCHED_BYTES } from "../../manifest/read-manifest.js";
import { chainBehind } from "../findings/chain-behind.js";
import { inspectKeepAlive } from "../keep-alive-outlook.js";
import { type Finding, failure, mistake, ok, warning } from "./finding.js";
import { inspectAnchor } from "./inspect-anchor.js";
import { inspectChannels } from "./inspect-channels.js";
import { inspectArchive, reachOf } from "./inspect-history.js";
import { type InspectedSigners, inspectSigners } from "./inspect-signers.js";
import { inspectStore, unwritable } from "./inspect-store.js";

const RECENT_LEDGERS = 100;

const DRY_RUNS: Record<DryRun["status"], [Finding["status"], string]> = {
  ok: ["ok", "the call would succeed now"],
  "not-due": ["ok", "not due yet"],
  "not-simulated": ["ok", "valid, and not simulated"],
  rejected: ["warning", "the contract refuses the call now"],
  failed: ["error", "the call would fail"],
  invalid: ["error", "invalid"],
};

function findingsOf({ workerId, status, reason, feeStroops, nextDueMs, nextFee, warnings }: DryRun): Finding[] {
  const subject = `worker ${workerId}`;
  const [level, text] = DRY_RUNS[status];
  const parts = [
    reason ? `${text}: ${reason}` : text,
    feeStroops !== undefined && `fee at most ${formatUnits(BigInt(feeStroops), 7)} XLM`,
    nextDueMs !== undefined && `next due ${new Date(nextDueMs).toISOString()}`,
    nextFee && `that call should need ${describeForecast(nextFee)}`,
  ];
  const warned = warnings.map((detail) => warning(subject, detail));
  return [
    { status: level, subject, detail: parts.filter(Boolean).join("; "), mistake: status === "invalid" },
    ...warned,
  ];
}

/** The endpoints on which asset events cost whole ledgers or every transaction. */
async function withoutClassicEvents({ pool }: SorobanRpcClient, { oldest, latest }: LedgerBounds): Promise<Finding[]> {
  const recent = { from: Math.max(oldest.sequence, latest.sequence - RECENT_LEDGERS), to: latest.sequence };
  const vet = requireClassicEvents(pool, recent);
  const found: Finding[] = [];
  for (const member of pool.members) {
    await vet(member).catch((error: unknown) => {
      if (hasCode(error, "rpc_no_classic_events")) found.push(failure(`endpoint ${member.name}`, error));
    });
  }
  return found.map((finding) => ({ ...finding, status: "warning" }));
}

/** Says nothing of a worker that the manifest has on another network. */
async function inspectManifest(subject: string, url: string, workerId: string, passphrase: string): Promise<Finding[]> {
  try {
    const { workers, networks } = await fetchManifest(url, { maxBytes: MAX_FETCHED_BYTES });
    const worker = workers.find(({ id }) => id === workerId);
    if (!worker?.revisions) return [mistake(subject, `The manifest has no worker ${workerId} with revisions`)];
    return networks[worker.network]?.passphrase === passphrase
      ? [ok(subject, `covers ${workerId} of ${worker.operator}`)]
      : [];
  } catch (error) {
    return [failure(subject, error)];
  }
}

async function* inspectNetwork(
  network: string,
  settings: NetworkConfig,
  config: Config,
  compiled: Map<string, SpecTracker>,
  keys: InspectedSigners,
  database?: Database,
): AsyncGenerator<Finding> {
  const { client, archive } = await connect(network, settings);
  const { specs, monitors, workers, backstops } = onNetwork(network, config);
  const record = database && (await sourceStore(database).get(network));
  keepToStoredChain({ client, archive }, record);
  const bounds = await client.bounds();
  if (record) await assertStoredNetwork(record, client);
  const next = record ? record.cursor + 1 : await resolveStart({ client, archive }, settings.startLedger, bounds);
  const { startLedger } = settings;
  const behind = record && chainBehind(network, { tip: bounds.latest.sequence, cursor: record.cursor, startLedger });
  if (behind) yield warning(`network ${network}`, `${behind.message}. ${behind.hint}`);
  else yield await reachOf(network, { client, archive }, bounds, next);
  const outdated = protocolWarning((await client.getNetwork()).protocolVersion);
  if (outdated) yield warning(`network ${network}`, outdated);
  if (archive) yield await inspectArchive(`archive of ${network}`, client, archive);
  for (const { name, error } of client.endpoints()) {
    if (error) yield warning(`endpoint ${name}`, error);
  }

  const notes: string[] = [];
  let wantsAssetEvents = false;
  const logger = { ...silentLogger, warn: (_fields: unknown, message: string) => void notes.push(message) };
  const context = { network, settings, client, logger, components: withBuiltIns(config.components) };
  for (const monitor of monitors) {
    const subject = `monitor ${monitor.id}`;
    try {
      const alone = { monitors: [monitor], specs };
      await assertStartsOnOffer({ network, client, archive, database }, [monitor]);
      const plan = await MonitorPlan.compile(context, alone, undefined, new Set([monitor.id]));
      const { decoder, tracker } = plan;
      const tried = await tryRead(plan, client);
      if (tried) yield { status: tried.fails ? "error" : "ok", subject, detail: tried.text };
      compiled.set(monitor.id, tracker);
      wantsAssetEvents ||= decoder.needs.classicEvents;
      const warnings = [...notes.splice(0), ...decoder.warnings.map(({ message }) => message)];
      for (const detail of warnings) yield warning(subject, detail);
      const detail =
        monitor.notify.length > 0
          ? `notifies ${monitor.notify.join(", ")}`
          : "has no sink: its matches are only listed";
      if (warnings.length === 0 && !tried?.fails) yield ok(subject, monitor.paused ? "is paused" : detail);
    } catch (error) {
      notes.length = 0;
      yield failure(subject, error);
    }
  }
  if (wantsAssetEvents) yield* await withoutClassicEvents(client, bounds);

  for (const { subscriptionId, workerId, manifestUrl } of backstops) {
    if (manifestUrl)
      yield* await inspectManifest(`backstop ${subscriptionId}`, manifestUrl, workerId, settings.passphrase);
  }
  const keeps = settings.keepAlive?.length ?? 0;
  if (workers.length + backstops.length + keeps === 0) return;
  const own = workers.filter(({ role }) => role === "run");
  const signer = keys.signers.get(network);
  if (keys.keyless.has(network) && own.length + backstops.length + keeps > 0) {
    yield warning("key", "SIDEREAL_OPERATOR_SECRET is not set, and `sidereal run` will need it");
  }
  const operator = keys.operators.get(network);
  checkTogether(workers, operator);
  if (operator && own.length + backstops.length > 0) {
    const accounts = new Set([
      operator,
      ...(settings.channels ?? []),
      ...own.flatMap(({ feeBump }) => feeBump?.sourceAccount ?? []),
    ]);
    for (const { account, balance, problem } of await checkAccounts(client, operator, [...accounts])) {
      yield {
        status: problem ? "error" : "ok",
        subject: `account ${account}`,
        detail: problem ?? `${formatUnits(balance ?? 0n, 7)} XLM`,
      };
    }
    yield* inspectChannels({ network, settings, client, database, operator, signer, workers: own });
    if (settings.anchor && own.length > 0) yield await inspectAnchor({ network, operator }, client, database);
  }
  yield* inspectKeepAlive({ network, settings, client, database, operator, workers: paidFor(workers, backstops) });
  const stored = database && (await new SqlWorkerStore(database).workers(network));
  const forecastFor = ({ id, role }: Worker) => role === "run" || backstops.some(({ workerId }) => workerId === id);
  for (const result of await dryRunWorkers(workers, { ...settings, client, stored, forecastFor }))
    yield* findingsOf(result);
}

/** Checks templates again, now that specs are imported. `compiled` has those of each monitor that compiled. */
async function inspectTemplates(config: Config, compiled: ReadonlyMap<string, SpecTracker>): Promise<Finding[]> {
  const unsure = new Set(config.monitors.flatMap(({ id, notify }) => (compiled.has(id) ? [] : notify)));
  const mistakes = await templateMistakes(
    config,
    ({ id }, contractId) => compiled.get(id)?.contracts.get(contractId)?.spec,
  );
  return mistakes
    .filter(({ kind, id }) => (kind === "sinks" ? !unsure.has(id) : compiled.has(id)))
    .map(({ kind, id, setting, message }) =>
      mistake(`${kind === "sinks" ? "sink" : "monitor"} ${id}`, `Its ${setting} ${message}`),
    );
}

/** Throws for what the schema lets through, as other commands may do without it, and the daemon would refuse. */
export async function assertRunnable({ networks, components: added }: Config): Promise<void> {
  const components = withBuiltIns(added);
  for (const [network, settings] of Object.entries(networks)) {
    await connect(network, { ...settings, archive: undefined });
    for (const setting of ["source", "decoder", "specImporter"] as const) {
      componentFor(setting, { network, settings, components });
    }
  }
}

/** Tries a config against its store and its networks. It sends no transaction and no alert, and stores nothing. */
export async function* inspect(config: Config): AsyncGenerator<Finding> {
  const keys = await inspectSigners(config);
  yield* keys.findings;
  const { findings, database } = await inspectStore(config, keys);
  try {
    yield* findings;
    for (const [name, sink] of Object.entries(config.sinks)) {
      const problem = sink.type === "file" && unwritable(`sink ${name}`, sink.path);
      if (problem) yield problem;
      const types = config.components?.sinks ?? {};
      if (!Object.hasOwn(types, sink.type)) continue;
      try {
        await tryOpening(sink, types, { publicOnly: false });
      } catch (error) {
        yield failure(`sink ${name}`, error);
      }
    }
    for (const [id, { size }] of Object.entries(config.lists))
      yield ok(`list ${id}`, `the config gives it ${size} addresses`);
    for (const { network, message } of unheardWorkers({ config, resources: config }))
      yield warning(`network ${network}`, message);
    const compiled = new Map<string, SpecTracker>();
    for (const [network, settings] of Object.entries(config.networks)) {
      try {
        yield* inspectNetwork(network, settings, config, compiled, keys, database);
      } catch (error) {
        yield failure(`network ${network}`, error);
      }
    }
    yield* await inspectTemplates(config, compiled);
  } finally {
    await database?.close();
  }
}
