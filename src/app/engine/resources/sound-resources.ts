// Checks resources against one another, without the chain.

import { InputError } from "../../../base/errors.js";
import type { Monitor } from "../../../watch/monitors/monitor-schema.js";
import type { Config, Resources } from "../../config/config-schema.js";
import { monitorMistakes } from "../../config/monitor-mistakes.js";
import { referenceMistakes } from "../../config/references.js";
import { failingMonitors } from "./failing-monitors.js";
import { badReference, type Faults, faultOf } from "./faults.js";
import { byId, type Kind, pathOf, RESOURCE_KINDS } from "./resources.js";

function checkReferences(resources: Resources, networks: Config["networks"], faults: Faults): void {
  const ids = new Map(RESOURCE_KINDS.map((kind) => [kind, [...byId(resources, kind).keys()]]));
  for (const { path, message } of referenceMistakes({ ...resources, networks })) {
    const [kind, place, field] = path as [Kind, number, string];
    const name = { kind, id: ids.get(kind)?.[place] ?? String(place) };
    // Alerts for a sink that is missing wait in the outbox, so the resource loses less by running.
    faults.add({ ...faultOf(name, badReference(name, message)), setAside: field !== "notify" });
  }
}

async function checkMonitors(monitors: readonly Monitor[], specs: Resources["specs"], faults: Faults): Promise<void> {
  const attempt = async (some: readonly Monitor[]) => {
    for (const { path, message } of await monitorMistakes({ monitors: [...some], specs })) {
      const name = { kind: "monitors", id: some[Number(path[1])]?.id ?? "" } as const;
      faults.add(faultOf(name, new InputError("invalid_monitor", `${pathOf(name)}: ${message}`)));
    }
  };
  for (const fault of await failingMonitors(monitors, attempt)) faults.add(fault);
}

/** Adds to `faults`, and gives the resources that can run. */
export async function soundResources(listed: Resources, config: Config, faults: Faults): Promise<Resources> {
  // A sink that is set aside can still be named: its alerts wait until it is mended.
  checkReferences({ ...faults.sound(listed), sinks: listed.sinks }, config.networks, faults);
  const { monitors, specs } = faults.sound(listed);
  const declared = new Set(config.monitors);
  const stored = monitors.filter((monitor) => !declared.has(monitor));
  await checkMonitors(stored, specs, faults);
  return faults.sound(listed);
}
