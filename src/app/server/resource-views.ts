import { noStats } from "../../backstop/stats.js";
import type { SinkConfig } from "../../notify/sinks/sink-schema.js";
import { SqlBackstopStore } from "../../store/backstop/backstop-store.js";
import { backlogsBy, NO_BACKLOG } from "../../store/notify/outbox-counts.js";
import { SuspensionStore } from "../../store/notify/suspension-store.js";
import { ConditionStore } from "../../store/watch/condition-store.js";
import { ReplayStore } from "../../store/watch/replay-store.js";
import { SqlBreakerStore } from "../../store/workers/breaker-store.js";
import { readControls } from "../../store/workers/control-rows.js";
import { givenUpCounts } from "../../store/workers/worker-controls.js";
import { WorkerHistory } from "../../store/workers/worker-history.js";
import type { Monitor } from "../../watch/monitors/monitor-schema.js";
import type { Worker } from "../../workers/definition/worker-schema.js";
import type { StoredBreaker } from "../../workers/guards/breaker-store.js";
import { nextDue } from "../../workers/triggers/schedule.js";
import { fixedScheduleOf } from "../../workers/triggers/time.js";
import type { BackstopConfig } from "../config/config-schema.js";
import type { Daemon } from "../engine/daemon.js";
import type { DesiredState } from "../engine/resources/desired-state.js";
import type { Kind } from "../engine/resources/resources.js";
import type * as View from "./schemas/index.js";
import { redacted } from "./sink-secrets.js";

// Each function reads the store once, and gives the function that shows any resource of its kind as an answer does.

const EVERYTHING = { limit: 1_000_000 };

function faultsOf(daemon: Daemon, desired: DesiredState, kind: Kind): (id: string) => View.Fault | undefined {
  const ofKind = daemon.faults(desired).filter((fault) => fault.kind === kind);
  const faults = new Map(ofKind.map(({ id, setAside, reason }) => [id, { setAside, reason }]));
  return (id) => faults.get(id);
}

export async function specViewer(daemon: Daemon, desired: DesiredState) {
  const faultOf = faultsOf(daemon, desired, "specs");
  return (spec: unknown, id: string) => ({ id, spec, status: faultOf(id) && { fault: faultOf(id) } });
}

export async function sinkViewer(daemon: Daemon, desired: DesiredState) {
  const faultOf = faultsOf(daemon, desired, "sinks");
  const backlogs = await backlogsBy(daemon.context.database, "sink");
  return (sink: SinkConfig, id: string) => {
    const status: View.Sink["status"] = { ...(backlogs.get(id) ?? NO_BACKLOG), fault: faultOf(id) };
    return { ...redacted(sink), id, status };
  };
}

export async function monitorViewer(daemon: Daemon, desired: DesiredState) {
  const faultOf = faultsOf(daemon, desired, "monitors");
  const backlogs = await backlogsBy(daemon.context.database, "stream");
  const store = new SuspensionStore(daemon.context.database);
  const suspensions = [...(await store.find({ state: "suspended" })), ...(await store.find({ state: "ended" }))];
  const { database } = daemon.context;
  const onNetworks = async <Item>(read: (network: string) => Promise<Item[]>) =>
    (await Promise.all([...daemon.networks.keys()].map(read))).flat();
  const replays = await onNetworks((network) => new ReplayStore(database).running(network));
  const stored = await onNetworks((network) => new ConditionStore(database).overview(network));
  const conditions = new Map(stored.map((condition) => [condition.monitor, condition]));
  const alarmsOf = (id: string) =>
    (conditions.get(id)?.tallies ?? []).flatMap(({ key, alarm }) => {
      if (!alarm) return [];
      const since = new Date(alarm.at.closeTime * 1000).toISOString();
      return { key, raisedIn: alarm.at.sequence, since, message: alarm.message };
    });
  const statusOf = ({ id, network }: Monitor): View.Monitor["status"] => ({
    matches: 0,
    whereErrors: 0,
    ...daemon.networks.get(network)?.monitors.reports.statusOf(id),
    ...(backlogs.get(id) ?? NO_BACKLOG),
    suspensions: suspensions.filter(({ monitor }) => monitor === id),
    replays: replays.filter(({ monitor }) => monitor === id),
    alarms: alarmsOf(id),
    readError: conditions.get(id)?.head.failure?.reason,
    reading: Object.values(daemon.networks.get(network)?.reads ?? {})
      .map((reads) => reads.latest(id))
      .find(Boolean),
    fault: faultOf(id),
  });
  return (monitor: Monitor) => ({ ...monitor, status: statusOf(monitor) });
}

export function breakerView(workerId: string, stored: StoredBreaker | undefined): View.Breaker {
  const breaker = { workerId, consecutiveTrips: 0, openedAtLedger: null, ...stored };
  return { ...breaker, open: breaker.openedAtLedger !== null };
}

/** The runner knows this only of the workers that it fires. */
function scheduledAfter({ trigger }: Worker, closeTime: number | undefined): number | undefined {
  const schedule = fixedScheduleOf(trigger);
  return schedule && closeTime !== undefined ? nextDue(schedule, closeTime * 1000) : undefined;
}

export async function workerViewer(daemon: Daemon, desired: DesiredState) {
  const { networks } = daemon;
  const { database } = daemon.context;
  const faultOf = faultsOf(daemon, desired, "workers");
  const backlog = await new WorkerHistory(database).backlog();
  const waiting = new Map(backlog.map(({ workerId, state, count }) => [`${workerId}:${state}`, count]));
  const { items } = await new SqlBreakerStore(database).list(EVERYTHING);
  const breakers = new Map(items.map((breaker) => [breaker.workerId, breaker]));
  const controls = await readControls(database);
  const givenUp = await givenUpCounts(database);
  const inForce = [...networks.values()].flatMap(({ workers }) => workers.registered);
  const registered = new Map(inForce.map((entry) => [entry.worker.id, entry]));
  const statusOf = (worker: Worker): View.Worker["status"] => {
    const { id, role } = worker;
    const network = networks.get(worker.network);
    const tip = network?.context.tip.latest;
    const live = network?.workers.runner.workerStatus(id);
    const revision = registered.get(id)?.revisions.at(-1);
    const breaker = breakerView(id, breakers.get(id));
    const pending = waiting.get(`${id}:pending`) ?? 0;
    const owed = waiting.get(`${id}:owed`) ?? 0;
    const unknown = waiting.get(`${id}:unknown`) ?? 0;
    const held = waiting.get(`${id}:held`) ?? 0;
    const ended = (revision?.activeUntil ?? Infinity) <= (tip?.sequence ?? 0);
    const fault = faultOf(id);
    const control = controls.get(id);
    const isIdle = (ended && pending === 0) || control?.ended || fault?.setAside;
    const states = [
      ["set-aside", fault?.setAside],
      ["ended", control?.ended],
      ["paused", control?.paused],
      ["starting", !revision],
      ["breaker-open", breaker.open],
      ["needs-attention", unknown > 0 || held > 0 || live?.error !== undefined],
      ["due", role === "run" && owed > 0],
      ["ended", ended],
      ["verifying", role === "verify"],
    ] as const;
    return {
      state: states.find(([, holds]) => holds)?.[0] ?? "waiting",
      nextDueMs: isIdle ? undefined : (live?.nextDueMs ?? scheduledAfter(worker, tip?.closeTime)),
      pending,
      owed,
      unknown,
      held,
      givenUp: givenUp.get(id) ?? 0,
      paused: control?.paused,
      ended: control?.ended,
      waitingFor: live?.waitingFor,
      error: live?.error,
      fault,
      revision: revision?.hash,
      breaker,
      backstops: desired.listed.backstops
        .filter(({ workerId }) => workerId === id)
        .map((entry) => entry.subscriptionId),
    };
  };
  return (worker: Worker) => {
    // A worker that names no catchUp goes by the one that it was stored with.
    const catchUp = worker.catchUp ?? registered.get(worker.id)?.worker.catchUp;
    return { ...worker, catchUp, status: statusOf(worker) };
  };
}

export async function backstopViewer(daemon: Daemon, desired: DesiredState) {
  const faultOf = faultsOf(daemon, desired, "backstops");
  const { items } = await new SqlBackstopStore(daemon.context.database).subscriptions(EVERYTHING);
  const cancelled = new Set(items.filter((row) => row.cancelledAt !== undefined).map((row) => row.subscriptionId));
  const stats = new Map([...daemon.networks.values()].flatMap(({ workers }) => [...workers.backstop.stats()]));
  const objections = new Map(
    [...daemon.networks.values()].flatMap(({ workers }) => [...workers.anchors.standDown.objections]),
  );
  const known = new Set(desired.listed.workers.map(({ id }) => id));
  const statusOf = ({ subscriptionId, workerId, manifestUrl }: BackstopConfig): View.Backstop["status"] => ({
    cancelled: cancelled.has(subscriptionId),
    standingDown: manifestUrl && !known.has(workerId) ? "it has no terms yet" : objections.get(workerId)?.reason,
    manifestError: manifestUrl && daemon.manifests.problems.get(subscriptionId),
    ...(stats.get(subscriptionId) ?? noStats()),
    fault: faultOf(subscriptionId),
  });
  return (backstop: BackstopConfig) => ({ ...backstop, status: statusOf(backstop) });
}
