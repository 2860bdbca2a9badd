// A monitor's id keys its replays, suspensions, queues and orders. None of them may pass to a new monitor of that id.
import { randomUUID } from "node:crypto";
import { ConcernStore } from "../../../store/app/concern-store.js";
import { type ConfigRun, ConfigRunStore } from "../../../store/app/config-run-store.js";
import { DeclarationStore, type Declarations } from "../../../store/app/declaration-store.js";
import { ResourceStore } from "../../../store/app/resource-store.js";
import type { Database } from "../../../store/database/database.js";
import { handOverMatches } from "../../../store/notify/outbox-handover.js";
import { SuspensionStore } from "../../../store/notify/suspension-store.js";
import { ReplayStore } from "../../../store/watch/replay-store.js";
import { forgetConcerns } from "../../health/concerns/forget-concerns.js";
import type { Change, DesiredState } from "../resources/desired-state.js";
import { controlRow } from "../resources/monitor-controls.js";
import { earlierRuns, namesIn, type RunIdentity } from "../supervise/config-runs.js";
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

async function forgetOne(transaction: Database, id: string, networks: Networks): Promise<void> {
  await dropSuspensions(transaction, id, networks);
  await new ReplayStore(transaction).forget(id);
  await forgetConcerns(new ConcernStore(transaction), "monitors", id);
  await new ResourceStore(transaction).write(controlRow(id, undefined));
}

const monitorsOf = ({ declarations }: Declarations) =>
  new Set(declarations.flatMap(({ monitors }) => monitors.map(({ id }) => id)));

/** Forgets the monitors, but for those that a daemon's file declares, which go on. Gives the ones it forgot. */
async function forget(transaction: Database, ids: readonly string[], networks: Networks): Promise<string[]> {
  const declared = monitorsOf(await new DeclarationStore(transaction).others());
  const gone = ids.filter((id) => !declared.has(id));
  for (const id of gone) await forgetOne(transaction, id, networks);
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

const MONITOR = "monitors/";
const monitorsIn = ({ names }: Pick<ConfigRun, "names">) =>
  names.filter((name) => name.startsWith(MONITOR)).map((name) => name.slice(MONITOR.length));

/**
 * Remembers what a config declares, and forgets the monitors that it has dropped since its last run. It comes before
 * the step that declares the config. A monitor that another config has goes on, even while that one's daemon is stopped.
 */
export function configRunStep(identity: RunIdentity, next: DesiredState, networks: Networks): Step {
  const own = { ...identity, names: namesIn(next.config) };
  const listed = new Set(next.listed.monitors.map(({ id }) => id));
  const isStored = (id: string) => next.storedBody({ kind: "monitors", id }) !== undefined;
  const write = async (transaction: Database) => {
    const [store, declarations] = [new ConfigRunStore(transaction), new DeclarationStore(transaction)];
    const runs = await store.all();
    const { earlier, isSure } = earlierRuns(own, runs, await declarations.running());
    const elsewhere = new Set(runs.filter((run) => !earlier.includes(run)).flatMap(monitorsIn));
    const left = earlier.flatMap((run) => [...run.leaving, ...monitorsIn(run).filter((id) => !listed.has(id))]);
    const dropped = [...new Set(left)].filter((id) => !elsewhere.has(id) && !isStored(id));
    const stillRun = monitorsOf(await declarations.others("", { running: true }));
    for (const id of dropped.filter((each) => !stillRun.has(each))) {
      if (isSure) {
        await forgetOne(transaction, id, networks);
        await handOverMatches(transaction, id, `deleted:${id}`);
        await declarations.forgetUnmatched(id);
      } else {
        // It may yet be another daemon's. To end its orders loses nothing, as to drop its replays or suspensions would.
        await new ResourceStore(transaction).write(controlRow(id, undefined));
      }
    }
    await store.replace(earlier, { ...own, leaving: dropped.filter((id) => stillRun.has(id) && !listed.has(id)) });
  };
  return { write };
}
