import { backlogsBy, NO_BACKLOG } from "../../../store/notify/outbox-counts.js";
import { SuspensionStore } from "../../../store/notify/suspension-store.js";
import { ConditionStore } from "../../../store/watch/condition-store.js";
import { ReplayStore } from "../../../store/watch/replay-store.js";
import type { Monitor } from "../../../watch/monitors/monitor-schema.js";
import type { Daemon } from "../../engine/daemon.js";
import type { DesiredState } from "../../engine/resources/desired-state.js";
import type * as View from "../schemas/index.js";
import { faultsOf } from "./faults.js";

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
