// The monitors of other daemons' files, which this one matches for them while it holds a network's source.

import type { Notice } from "../../../notify/notice.js";
import type { Declaration, Unmatched } from "../../../store/app/declaration-store.js";
import { conditionOf } from "../../../watch/conditions/condition-schema.js";
import type { Monitor } from "../../../watch/monitors/monitor-schema.js";
import { hashOf } from "../../../workers/definition/revision.js";
import type { Resources } from "../../config/config-schema.js";
import type { DesiredState } from "../resources/desired-state.js";
import type { Fault } from "../resources/faults.js";
import { listenersOf } from "../sinks/sink-listeners.js";

/** The other daemons' declarations, each with only the monitors on one network that this daemon's file lacks. */
export function peerMonitorsOn(network: string, peers: readonly Declaration[], desired: DesiredState): Declaration[] {
  const isLacking = (monitor: Monitor) => monitor.network === network && !desired.declares("monitors", monitor.id);
  return peers
    .map((peer) => ({ ...peer, monitors: peer.monitors.filter(isLacking).map((monitor) => desired.asItRuns(monitor)) }))
    .filter(({ monitors }) => monitors.length > 0);
}

/** As in the daemon that has the file, a file's monitor stands before one made through the API. */
export function withPeerMonitors({ monitors, specs }: Resources, peers: readonly Declaration[]) {
  const all = [...monitors, ...peers.flatMap((peer) => peer.monitors)];
  return {
    monitors: [...new Map(all.map((monitor) => [monitor.id, monitor])).values()],
    specs: Object.fromEntries([specs, ...peers.map((peer) => peer.specs)].flatMap((some) => Object.entries(some))),
  };
}

/** A notice about a peer's monitor is for that peer's sinks alone. One about reading the network is for everyone's. */
export function listenersWithPeers(
  notice: Notice,
  network: string,
  desired: DesiredState,
  peers: readonly Declaration[],
): string[] {
  const { config } = desired;
  const settings = config.networks[network];
  const listenersAt = ({ notify }: Declaration, monitor: Monitor) => {
    const networks = settings ? { [network]: { ...settings, notify: [...(notify[network] ?? [])] } } : {};
    const resources = { specs: {}, sinks: {}, lists: {}, monitors: [monitor], workers: [], backstops: [] };
    const asPeer = { config: { ...config, networks, sinks: {} }, resources };
    return listenersOf({ ...notice, data: { monitor: monitor.id } }, network, asPeer);
  };
  const listenersFor = (isConcerned: (monitor: Monitor) => boolean) =>
    peers.flatMap((peer) => peer.monitors.filter(isConcerned).flatMap((monitor) => listenersAt(peer, monitor)));

  const isSubject = ({ id }: Monitor) => id === notice.data?.monitor;
  if (peers.some(({ monitors }) => monitors.some(isSubject))) return [...new Set(listenersFor(isSubject))];
  const isAboutReading = notice.type.startsWith("source.") || notice.type.startsWith("network.rpc_");
  return [...new Set([...listenersOf(notice, network, desired), ...listenersFor(() => isAboutReading)])];
}

export function unmatchedNotice({ monitor: given, fromLedger, toLedger }: Unmatched, when: string): Notice {
  const monitor = given.id;
  const replay = `sidereal deliveries replay --monitor ${monitor} --from ${fromLedger} --to ${toLedger}`;
  const advice = conditionOf(given) ? "" : `. To send what it missed, run: ${replay}`;
  const message = `${monitor} was not matched in ledgers ${fromLedger} to ${toLedger}, which were read ${when}${advice}`;
  return {
    id: `${monitor}:${fromLedger}`,
    type: "monitor.unmatched",
    message,
    data: { monitor, fromLedger, toLedger },
  };
}

export function unusableNotice({ id: monitor, reason }: Fault): Notice {
  const message = `${monitor} is not matched while a daemon that cannot compile it reads the network: ${reason}`;
  return { id: hashOf(message), type: "monitor.cannot_match", message, data: { monitor } };
}
