// A monitor's id keys its replays, suspensions, queues and orders. None of them may pass to a new monitor of that id.
import { randomUUID } from "node:crypto";
import { DeclarationStore } from "../../../store/app/declaration-store.js";
import { ResourceStore } from "../../../store/app/resource-store.js";
import type { Database } from "../../../store/database/database.js";
import { handOverMatches } from "../../../store/notify/outbox-handover.js";
import { SuspensionStore } from "../../../store/notify/suspension-store.js";
import { ReplayStore } from "../../../store/watch/replay-store.js";
import type { Change, DesiredState } from "../resources/desired-state.js";
import { controlRow } from "../resources/monitor-controls.js";
import type { Step } from "./plan.js";
import type { NetworkParts } from "./plan-network.js";

type Networks = ReadonlyMap<string, NetworkParts>;

/** Whoever heard that one began is told that it is over, which closes a pager's incident. */
async function dropSuspensions(transaction: Database, monitor: string, networks: Networks): Promise<void> {
  for (const { network, sink, fromLedger, toLedger, state } of await new SuspensionStore(transaction).forget(monitor)) {
    if (state !== "suspended") continue;
    const message = `${monitor} was removed while suspended for ${sink}, which lacks ledgers ${fromLedger} to ${toLedger}`;
    const data = { monitor, sink, fromLedger, toLedger };
    const notice = { id: `${monitor}:${sink}:${fromLedger}`, type: "monitor.resumed", message, data } as const;
    await networks.get(network)?.context.storeNotices(transaction, [notice]);
  }
}

/** Forgets the monitors, but for those that a daemon's file declares, which go on. Gives the ones it forgot. */
async function forget(transaction: Database, ids: readonly string[], networks: Networks): Promise<string[]> {
  const { declarations } = await new DeclarationStore(transaction).others();
  const declared = new Set(declarations.flatMap(({ monitors }) => monitors.map(({ id }) => id)));
  const gone = ids.filter((id) => !declared.has(id));
  for (const id of gone) {
    await dropSuspensions(transaction, id, networks);
    await new ReplayStore(transaction).forget(id);
    await new ResourceStore(transaction).write(controlRow(id, undefined));
  }
  return gone;
}

/** For a monitor that the API deletes or creates. A commit that was under way may have written since the deletion. */
export function monitorChangeSteps(change: Change, before: DesiredState, networks: Networks): Step[] {
  const { id, body } = change;
  if (body === undefined) return [{ write: (transaction) => forget(transaction, [id], networks) }];
  if (before.storedBody(change) !== undefined) return [];
  const write = async (transaction: Database) => {
    if ((await forget(transaction, [id], networks)).length === 0) return;
    await handOverMatches(transaction, id, `deleted:${id}`);
    await new ResourceStore(transaction).write(controlRow(id, { incarnation: randomUUID() }));
  };
  return [{ write }];
}

/** For the monitors that a new config file drops. It comes after the step that declares the file. */
export function monitorReloadStep(before: DesiredState, next: DesiredState, networks: Networks): Step {
  const kept = new Set(next.listed.monitors.map(({ id }) => id));
  const dropped = before.listed.monitors.map(({ id }) => id).filter((id) => !kept.has(id));
  return {
    async write(transaction) {
      for (const id of await forget(transaction, dropped, networks)) {
        await handOverMatches(transaction, id, `deleted:${id}`);
      }
    },
  };
}
