import type { Monitor } from "../../../watch/monitors/monitor-schema.js";
import { rethrowOutage } from "../blame.js";
import { type Faults, faultOf } from "../faults.js";
import type { Inventory } from "../inventory.js";
import type { PlanInput } from "../monitor-plan.js";
import type { NetworkParts } from "../plan/plan-network.js";
import { findFailing } from "../resources/find-failing.js";

/** Puts a network's monitors in force, without the stored ones that do not compile. Those are added to `faults`. */
export async function applyMonitors(
  { context, watching }: NetworkParts,
  input: PlanInput,
  inventory: Inventory,
  faults: Faults,
) {
  try {
    await watching.apply(input);
    return;
  } catch (error) {
    await rethrowOutage(error, context);
  }
  const isSound = ({ id }: Monitor) => !faults.isSetAside({ kind: "monitors", id });
  const stored = input.monitors.filter(({ id }) => !inventory.declares("monitors", id));
  const setAsideFailing = async (attempt: (some: readonly Monitor[]) => Promise<unknown>) => {
    const found = await findFailing(stored.filter(isSound), attempt, (error) => rethrowOutage(error, context));
    for (const [{ id }, error] of found) faults.add(faultOf({ kind: "monitors", id }, error));
  };
  const kept = input.monitors.filter(({ id }) => inventory.declares("monitors", id));
  await watching.compile({ ...input, monitors: kept });
  await setAsideFailing((some) => watching.compile({ monitors: some, specs: input.specs }));
  // Monitors that compile apart can clash, as two do that were written for different versions of one contract.
  await setAsideFailing(async (some) => {
    await watching.compile({ ...input, monitors: [...kept, ...some] });
    kept.push(...some);
  });
  await watching.apply({ ...input, monitors: input.monitors.filter(isSound) });
}
