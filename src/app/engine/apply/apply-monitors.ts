import type { Monitor } from "../../../watch/monitors/monitor-schema.js";
import type { PlanInput } from "../monitors/monitor-plan.js";
import type { NetworkParts } from "../plan/plan-network.js";
import { rethrowOutage } from "../plan/rethrow-outage.js";
import type { DesiredState } from "../resources/desired-state.js";
import { failingMonitors } from "../resources/failing-monitors.js";
import type { Faults } from "../resources/faults.js";

/** Puts a network's monitors in force, without the stored ones that do not compile. Those are added to `faults`. */
export async function applyMonitors(
  { context, monitors }: NetworkParts,
  input: PlanInput,
  desired: DesiredState,
  faults: Faults,
) {
  try {
    await monitors.apply(input);
    return;
  } catch (error) {
    await rethrowOutage(error, context);
  }
  const isSound = ({ id }: Monitor) => !faults.isSetAside({ kind: "monitors", id });
  const stored = input.monitors.filter(({ id }) => !desired.declares("monitors", id));
  const setAsideFailing = async (attempt: (some: readonly Monitor[]) => Promise<unknown>) => {
    const found = await failingMonitors(stored.filter(isSound), attempt, (error) => rethrowOutage(error, context));
    for (const fault of found) faults.add(fault);
  };
  const kept = input.monitors.filter(({ id }) => desired.declares("monitors", id));
  await monitors.compile({ ...input, monitors: kept });
  await setAsideFailing((some) => monitors.compile({ monitors: some, specs: input.specs }));
  // Monitors that compile apart can clash, as two do that were written for different versions of one contract.
  await setAsideFailing(async (some) => {
    await monitors.compile({ ...input, monitors: [...kept, ...some] });
    kept.push(...some);
  });
  await monitors.apply({ ...input, monitors: input.monitors.filter(isSound) });
}
