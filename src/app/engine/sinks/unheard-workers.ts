import type { DesiredState } from "../resources/desired-state.js";
import { listenersOf } from "./sink-listeners.js";

const MOST_NAMED = 5;

/**
 * A warning for each network with workers whose trouble would reach no sink. A config with no sink at all gets none,
 * since its author expects to hear nothing.
 */
export function unheardWorkers(
  desired: Pick<DesiredState, "config" | "resources">,
): { network: string; message: string }[] {
  const { sinks, workers } = desired.resources;
  if (Object.keys(sinks).length === 0) return [];
  return Object.entries(desired.config.networks).flatMap(([network, { notify }]) => {
    if (notify.length > 0) return [];
    const isHeard = (workerId: string) =>
      listenersOf({ id: "", type: "worker.missed", workerId, message: "" }, network, desired).length > 0;
    const unheard = workers
      .filter((worker) => worker.network === network && worker.notify.length === 0 && !isHeard(worker.id))
      .map(({ id }) => id);
    if (unheard.length === 0) return [];
    const more = unheard.length > MOST_NAMED ? ` and ${unheard.length - MOST_NAMED} more` : "";
    const names = `${unheard.slice(0, MOST_NAMED).join(", ")}${more}`;
    const message = `Nobody will hear of a failed call or a missed window of ${names}. Name a sink in the network's \`notify\``;
    return { network, message };
  });
}
