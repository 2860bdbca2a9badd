import { isMutedAt, UNTIL_UNMUTED } from "../../../watch/monitors/monitor-schema.js";
import type { NetworkEngine } from "../../engine/network-engine.js";
import type { MonitorControl } from "../../engine/resources/monitor-controls.js";
import type { Finding } from "../concerns/finding.js";

function worded(state: string, effect: string, { by, reason, at }: Partial<MonitorControl["paused"]> = {}) {
  return { message: `${state}${by ? ` by ${by}` : ""}, and ${effect}${reason ? `: ${reason}` : ""}`, since: at };
}

/** The monitors that are paused or muted, by an order or by their definition. */
export function silencedFindings({ context: { network, tip, clock }, monitors, applier }: NetworkEngine): Finding[] {
  const desired = applier.wanted?.state;
  const time = tip.latest?.closeTime ?? clock.date() / 1000;
  const found: Finding[] = [];
  for (const monitor of monitors.plan?.monitors.values() ?? []) {
    const { id, mutedUntil } = monitor;
    const control = desired?.controlOf(id);
    const about = (key: "paused" | "mutedUntil", isOrdered: boolean) => {
      const isInFile = !isOrdered && desired?.declares("monitors", id);
      const hint = isInFile ? `Take \`${key}\` out of the config file, and send the daemon SIGHUP.` : undefined;
      return { network, data: { monitor: id }, hint };
    };
    if (monitor.paused) {
      const words = worded(`${id} is paused`, "matches nothing", control?.paused);
      found.push({ type: "monitor.paused", ...about("paused", control?.paused !== undefined), ...words });
    }
    if (isMutedAt(monitor, time)) {
      const isOrdered = control?.muted !== undefined && (control.muted.until ?? UNTIL_UNMUTED) === mutedUntil;
      const end = new Date(mutedUntil ?? 0).toISOString().slice(0, 19).replace("T", " ");
      const effect = mutedUntil === UNTIL_UNMUTED ? "sends no alerts" : `sends no alerts until ${end} UTC`;
      const words = worded(`${id} is muted`, effect, isOrdered ? control.muted : undefined);
      found.push({ type: "monitor.muted", ...about("mutedUntil", isOrdered), ...words });
    }
  }
  return found;
}
