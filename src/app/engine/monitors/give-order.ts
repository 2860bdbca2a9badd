import { ResourceStore } from "../../../store/app/resource-store.js";
import type { Database } from "../../../store/database/database.js";
import { writePlan } from "../apply/write-plan.js";
import type { Daemon } from "../daemon.js";
import type { Step } from "../plan/plan.js";
import type { DesiredState } from "../resources/desired-state.js";
import { controlRow, type MonitorControl } from "../resources/monitor-controls.js";

/** Throws to refuse the order. `definition` replaces that of a monitor that the API has stored. */
type Decide = (desired: DesiredState) => Promise<{ control: MonitorControl; definition?: object; steps?: Step[] }>;

/** Stores a pause, a mute or the end of one. Every replica has it before it commits another ledger. */
export async function giveOrder(daemon: Daemon, id: string, decide: Decide): Promise<void> {
  const { database, events } = daemon.context;
  for (let written = false; !written; ) {
    const desired = await daemon.desired.refreshed(database);
    const { control, definition, steps = [] } = await decide(desired);
    const write = async (transaction: Database) => {
      const store = new ResourceStore(transaction);
      await store.write(controlRow(id, { ...desired.controlOf(id), ...control }));
      if (definition) await store.write({ kind: "monitors", id, body: definition });
    };
    written = await writePlan(database, { steps: [{ write }, ...steps], checkedAgainst: desired });
  }
  events.emit("configOutdated");
}
