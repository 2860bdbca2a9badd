import type { Notice } from "../../../notify/notice.js";
import type { DesiredState } from "../resources/desired-state.js";
import { listenersFor } from "./sink-listeners.js";

/** These say that alerts are not coming, which a reader would otherwise take for a quiet chain. */
const MUST_BE_HEARD = new Set([
  "network.rpc_down",
  "network.rpc_recovered",
  "source.gap",
  "source.halted",
  "source.fees_unknown",
  "monitor.spec_outdated",
  "monitor.cannot_match",
]);

/** A worker's notices go to its sinks and its backstops'; the operator's to every worker's; all to the network's. */
export function listenersOf(
  { type, workerId, data }: Notice,
  network: string,
  desired: Pick<DesiredState, "config" | "resources">,
): string[] {
  const { workers, backstops, monitors } = desired.resources;
  const concerns = (id: string) => id === workerId || type.startsWith("operator.");
  const concerned = workers.filter((worker) => worker.network === network && concerns(worker.id));
  const ids = new Set(concerned.map(({ id }) => id));
  const covering = backstops.filter((backstop) => ids.has(backstop.workerId));
  const ofNetwork = desired.config.networks[network]?.notify ?? [];
  const named = new Set([...ofNetwork, ...[...concerned, ...covering].flatMap(({ notify }) => notify)]);
  if (named.size > 0 || !MUST_BE_HEARD.has(type)) return [...named];

  const ofMonitor = monitors.find(({ id }) => id === data?.monitor)?.notify ?? [];
  return [...(ofMonitor.length > 0 ? ofMonitor : listenersFor(undefined, desired, () => false).sinks)];
}
