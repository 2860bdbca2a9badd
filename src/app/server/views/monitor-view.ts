import { backlogsBy, NO_BACKLOG } from "../../../store/notify/outbox-counts.js";
import { SuspensionStore } from "../../../store/notify/suspension-store.js";
import { ConditionStore } from "../../../store/watch/condition-store.js";
import { ReplayStore } from "../../../store/watch/replay-store.js";
import { termsOf } from "../../../watch/conditions/alarm-book.js";
import { isMutedAt, type Monitor, UNTIL_UNMUTED } from "../../../watch/monitors/monitor-schema.js";
import type { Daemon } from "../../engine/daemon.js";
import type { DesiredState } from "../../engine/resources/desired-state.js";
import type * as View from "../schemas/index.js";
import { faultsOf } from "./faults.js";

/** In Unix seconds. Before any ledger has been seen, the host's time stands in. */
function ledgerTime({ networks, context }: Daemon, network: string): number {
  return networks.get(network)?.context.tip.latest?.closeTime ?? context.clock.date() / 1000;
}

function muteOf(daemon: Daemon, desired: DesiredState, monitor: Monitor): View.Monitor["status"]["muted"] {
  const { mutedUntil } = desired.asItRuns(monitor);
  const time = ledgerTime(daemon, monitor.network);
  if (!isMutedAt({ mutedUntil }, time)) return undefined;
  const order = mutedUntil === monitor.mutedUntil ? undefined : desired.controlOf(monitor.id)?.muted;
  const until = mutedUntil === UNTIL_UNMUTED ? undefined : mutedUntil;
  return { ...order, until, inDefinition: isMutedAt(monitor, time) };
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
  const running = new Map(desired.resources.monitors.map((monitor) => [monitor.id, monitor]));
  // What an earlier monitor of the same id has left is ended only with the next ledger.
  const present = stored.filter(({ monitor: id, head }) => {
    const monitor = running.get(id);
    return !monitor || termsOf(monitor) === head.terms;
  });
  const conditions = new Map(present.map((condition) => [condition.monitor, condition]));
  const pausedFrom = new Map(
    await onNetworks(async (network) => [...(await new ReplayStore(database).marks(network, "pause"))]),
  );
  const pauseOf = ({ id, paused }: Monitor) => {
    const order = desired.controlOf(id)?.paused;
    return order || paused ? { ...order, inDefinition: paused === true, fromLedger: pausedFrom.get(id) } : undefined;
  };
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
  return (monitor: Monitor) => ({
    ...monitor,
    status: { paused: pauseOf(monitor), muted: muteOf(daemon, desired, monitor), ...statusOf(monitor) },
  });
}
