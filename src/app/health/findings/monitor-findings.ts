import { failedReads } from "../../../store/app/trouble-queries.js";
import { SuspensionStore } from "../../../store/notify/suspension-store.js";
import { ReplayStore } from "../../../store/watch/replay-store.js";
import type { NetworkEngine } from "../../engine/network-engine.js";
import { unusableNotice } from "../../engine/supervise/peer-monitors.js";
import { type Finding, findingOf, monitorOf } from "../concerns/finding.js";
import { cannotMatchNotice } from "../monitor-notices.js";
import { PASSING_MS } from "./network-findings.js";
import type { DaemonParts } from "./parts.js";

/** What the monitors in force show. Only the replica that reads the network follows contracts' upgrades. */
export function planFindings({ context: { network }, monitors, applier }: NetworkEngine): Finding[] {
  const { plan, isReader } = monitors;
  if (!plan || !isReader) return [];
  const ofPeers = new Set(applier.wanted?.peers.flatMap((peer) => peer.monitors.map(({ id }) => id)));
  const notices = [
    ...plan.decoder.warnings
      .filter(({ subscriptionId, cannotMatch }) => cannotMatch && plan.monitors.has(subscriptionId))
      .map(({ subscriptionId, message }) => cannotMatchNotice(subscriptionId, message)),
    ...applier.faults.filter(({ kind, id }) => kind === "monitors" && ofPeers.has(id)).map(unusableNotice),
  ];
  const onOldSpecs = [...(plan.tracker.hasOldSpecs ? plan.onOldSpecs() : [])].flatMap(([monitor, contractIds]) =>
    contractIds.map((contractId): Finding => {
      const message = `${contractId} has new code, and the monitor ${monitor} fits only its old spec`;
      return { type: "monitor.spec_outdated", network, message, data: { monitor, contractId } };
    }),
  );
  return [...notices.flatMap((notice) => findingOf(network, notice) ?? []), ...onOldSpecs];
}

/** What the store shows of the monitors' suspensions, reads and replays. */
export async function monitorFindings({ context: { database }, networks }: DaemonParts): Promise<Finding[]> {
  const found: Finding[] = [];
  const suspensions = new SuspensionStore(database);
  for (const { network, monitor, sink, fromLedger } of await suspensions.find({ state: "suspended" })) {
    const message = `${monitor} has sent nothing to ${sink} since ledger ${fromLedger}: its backlog is full`;
    found.push({ type: "monitor.suspended", network, message, data: { monitor, sink } });
  }
  for (const { id, network, monitor, sink, fromLedger, toLedger } of await suspensions.find({ state: "ended" })) {
    const message = `${sink} lacks what ${monitor} matched in ledgers ${fromLedger} to ${toLedger}, when its backlog was full`;
    found.push({ type: "monitor.replay_due", network, message, data: { monitor, sink, suspension: id }, mark: id });
  }
  for (const { network, monitor, reason } of await failedReads(database)) {
    const message = `${monitor} cannot read its value: ${reason}`;
    found.push({ type: "monitor.read_failed", network, message, data: { monitor } });
  }
  for (const network of networks.keys()) {
    for (const { id, monitor, nextLedger, problem } of await new ReplayStore(database).running(network)) {
      if (problem === undefined) continue;
      const message = `${monitor} cannot read on from the old ledger ${nextLedger}: ${problem}`;
      // A replay that outruns its sink waits for it again and again, and gets on all the same.
      found.push({
        type: "monitor.replay_failed",
        network,
        message,
        data: { monitor, replay: id },
        afterMs: PASSING_MS,
      });
    }
  }
  return found.filter((finding) => networks.get(finding.network)?.monitors.plan?.monitors.has(monitorOf(finding)));
}
