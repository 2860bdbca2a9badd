import type { Monitor } from "../../watch/monitors/monitor-schema.js";
import { rethrowOutage } from "./blame.js";
import type { NetworkContext } from "./context.js";
import { culprits } from "./culprits.js";
import { type Faults, faultOf } from "./faults.js";
import type { Inventory } from "./inventory.js";
import type { PlanInput } from "./monitor-plan.js";
import type { Watching } from "./watching.js";

interface Applying {
  readonly context: NetworkContext;
  readonly watching: Watching;
  readonly inventory: Inventory;
  readonly faults: Faults;
}

/** Puts a network's monitors in force, without the stored ones that do not compile. Those are added to `faults`. */
export async function applyMonitors({ context, watching, inventory, faults }: Applying, input: PlanInput) {
  try {
    await watching.apply(input);
    return;
  } catch (error) {
    await rethrowOutage(error, context);
  }
  const isSound = ({ id }: Monitor) => !faults.isSetAside({ kind: "monitors", id });
  const stored = input.monitors.filter(({ id }) => !inventory.declares("monitors", id));
  const setAsideCulprits = async (attempt: (some: readonly Monitor[]) => Promise<unknown>) => {
    const found = await culprits(stored.filter(isSound), attempt, (error) => rethrowOutage(error, context));
    for (const [{ id }, error] of found) faults.add(faultOf({ kind: "monitors", id }, error));
  };
  const kept = input.monitors.filter(({ id }) => inventory.declares("monitors", id));
  await watching.compile({ ...input, monitors: kept });
  await setAsideCulprits((monitors) => watching.compile({ monitors, specs: input.specs }));
  // Monitors that compile apart can clash, as two do that were written for different versions of one contract.
  await setAsideCulprits(async (some) => {
    await watching.compile({ ...input, monitors: [...kept, ...some] });
    kept.push(...some);
  });
  await watching.apply({ ...input, monitors: input.monitors.filter(isSound) });
}
