import { ResourceStore } from "../../../store/app/resource-store.js";
import { SqlBackstopStore } from "../../../store/backstop/backstop-store.js";
import type { Database } from "../../../store/database/database.js";
import { sourceStore } from "../../../store/watch/source-store.js";
import { readControl, writeControl } from "../../../store/workers/control-rows.js";
import { SqlWorkerStore } from "../../../store/workers/worker-store.js";
import { ending, mayActFor, notItsOperator, ownerOf } from "../../../workers/definition/ownership.js";
import type { BackstopConfig } from "../../config/config-schema.js";
import { wholeList } from "../lists/list-steps.js";
import type { Change, DesiredState } from "../resources/desired-state.js";
import { runBy } from "../resources/resources.js";
import { monitorChangeSteps } from "./monitor-steps.js";
import type { Step } from "./plan.js";
import type { NetworkParts } from "./plan-network.js";

export interface ChangeContext {
  readonly database: Database;
  readonly networks: ReadonlyMap<string, NetworkParts>;
  /** The accounts of the daemon's keys. */
  readonly operators: readonly string[];
}

async function assertMayChange(
  id: string,
  owner: string,
  network: string,
  { database, operators }: ChangeContext,
): Promise<void> {
  const operator = operators.find((account) => account === owner);
  const running = await new SqlWorkerStore(database).runningOperators(network);
  if (!mayActFor(owner, { operator, running })) throw notItsOperator(id, owner);
}

/** The tip. A network that has left the config file has no node to ask, so the last ledger read there stands in. */
export async function endingLedger(
  network: string,
  { database, networks }: Omit<ChangeContext, "operators">,
): Promise<number> {
  const context = networks.get(network)?.context;
  if (context) return (await context.tip.current(context.signal)).sequence;
  return (await sourceStore(database).get(network))?.cursor ?? 0;
}

async function endWorker(id: string, owner: string, { database, networks, operators }: ChangeContext): Promise<Step[]> {
  const record = await new SqlWorkerStore(database).record(id);
  // A config file may have given the id to another operator since.
  if (!record || ownerOf(record) !== owner) return [];
  const ledger = await endingLedger(record.network, { database, networks });
  const operator = operators.find((account) => account === owner);
  const end = ending(id, ledger, operator);
  const write = async (transaction: Database) => {
    await new SqlWorkerStore(transaction).amend(record.network, new Map([[id, end]]));
    // No definition is left that could bring it back, and whoever makes one means it to run.
    const control = await readControl(transaction, id);
    if (control.ended)
      await writeControl(transaction, id, { ...control, ended: undefined, starts: control.starts + 1 });
  };
  return [{ write }];
}

/** What a change through the API writes, but for a worker's new revision. Throws if it is not this daemon's to make. */
export async function changeSteps(change: Change, before: DesiredState, context: ChangeContext): Promise<Step[]> {
  const { kind, id, body } = change;
  const steps: Step[] = [{ write: (transaction) => new ResourceStore(transaction).write(change) }];
  if (kind === "monitors") steps.push(...monitorChangeSteps(change, before, context.networks));
  if (kind === "lists") steps.push(wholeList(id, change.addresses));
  if (kind === "backstops") {
    const write = (transaction: Database) => {
      const backstops = new SqlBackstopStore(transaction);
      return body === undefined ? backstops.cancel(id) : backstops.save([body as BackstopConfig]);
    };
    steps.push({ write });
  }
  // A copy with `role: verify` makes no promise, so deleting it ends none.
  const owner = kind === "workers" ? runBy(before.storedBody(change)) : undefined;
  if (owner === undefined) return steps;
  await assertMayChange(id, owner, Object(before.storedBody(change)).network, context);
  return body === undefined ? [...steps, ...(await endWorker(id, owner, context))] : steps;
}
