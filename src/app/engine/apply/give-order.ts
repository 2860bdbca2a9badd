import type { Database } from "../../../store/database/database.js";
import type { Step } from "../plan/plan.js";
import type { DesiredState } from "../resources/desired-state.js";
import { writePlan } from "./write-plan.js";

/**
 * Stores a pause, a mute or the end of one, which is planned again if another edit is stored first. Every replica has
 * it before it commits another ledger.
 */
export async function giveOrder(
  database: Database,
  known: DesiredState,
  plan: (desired: DesiredState) => Promise<Step[]>,
): Promise<void> {
  for (let written = false; !written; ) {
    const desired = await known.refreshed(database);
    written = await writePlan(database, { steps: await plan(desired), checkedAgainst: desired });
  }
}
