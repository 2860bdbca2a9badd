import { InputError } from "../../base/errors.js";
import { refuseSecrets } from "../../submit/signers/secret-scan.js";
import { ending, mayActFor, notItsOperator, ownerOf } from "../../workers/definition/ownership.js";
import type { Resolution } from "../../workers/windows/resolution.js";
import type { WorkerRecord } from "../../workers/worker-store.js";
import { ResourceStore } from "../app/resource-store.js";
import type { Database } from "../database/database.js";
import { SqlClaimStore } from "./claim-store.js";
import { type Control, type Order, readControl, writeControl } from "./control-rows.js";
import { type Retried, retryWindows } from "./give-up.js";
import { type ShownState, WorkerHistory } from "./record/worker-history.js";
import { SqlWorkerStore } from "./worker-store.js";
import { lockWorker, readWindow, workerFrom, workerTables } from "./worker-tables.js";

const MAX_ORDER_TEXT = 1_000;

/** A transaction that was journalled, and may still land. */
export interface InFlight {
  readonly windowId: string;
  readonly hashes: string[];
  /** It cannot land in this ledger or a later one. */
  readonly maxLedger: number;
}

/** A worker as an order leaves it. */
export interface Controlled extends Pick<Control, "paused" | "ended"> {
  readonly workerId: string;
  readonly inFlight: InFlight[];
  readonly retried?: Retried;
}

type Work = (transaction: Database, control: Control, record: WorkerRecord) => Promise<Retried | void>;

export function unknownWorker(workerId: string): InputError {
  return new InputError("not_found", `The store has no worker ${workerId}`, {
    hint: "A worker is stored when a daemon first runs it. `sidereal status` lists them.",
  });
}

function unknownWindow(workerId: string, windowId: string): InputError {
  return new InputError("not_found", `Worker ${workerId} has no window ${windowId}`);
}

/** Nothing else would show afterwards that the windows which opened in a pause waited because of it. */
async function notePause(transaction: Database, { workerId, position }: WorkerRecord, { at }: Order): Promise<void> {
  await workerTables(transaction)
    .updateTable("windows")
    .set({ paused_until: position.through.sequence })
    .where("worker_id", "=", workerId)
    .where("state", "=", "owed")
    .where("created_at", ">=", at)
    .where("paused_until", "is", null)
    .execute();
}

function checkOrder({ by, reason }: Omit<Order, "at">): void {
  refuseSecrets({ by, reason }, "The order");
  if ([by, reason].every((text) => text === undefined || (text.trim() !== "" && text.length <= MAX_ORDER_TEXT))) return;
  throw new InputError("invalid_option", `Who and why must each be 1 to ${MAX_ORDER_TEXT} characters`);
}

function refuseEnded(workerId: string, { ended }: Control): void {
  if (!ended) return;
  const hint = `Start it again with \`sidereal worker start ${workerId}\`.`;
  throw new InputError("worker_ended", `Worker ${workerId} has been ended`, { hint });
}

/** Every daemon takes on the stored workers afresh when the resources' version changes, which any row does. */
function tellDaemons(transaction: Database, workerId: string): Promise<void> {
  return new ResourceStore(transaction).write({ kind: "controlled", id: workerId, body: {} });
}

/** How many windows each worker has given up, if any. */
export async function givenUpCounts(database: Database): Promise<Map<string, number>> {
  const rows = await workerTables(database)
    .selectFrom("windows")
    .select(({ fn }) => ["worker_id", fn.countAll<number>().as("count")])
    .where("state", "=", "given-up")
    .groupBy("worker_id")
    .execute();
  return new Map(rows.map((row) => [row.worker_id, row.count]));
}

/** A person's orders to workers. They are stored, so they hold for every replica and outlast any of them. */
export class WorkerControls {
  /** @param operators Those on whose behalf the orders are given. */
  constructor(
    private readonly database: Database,
    private readonly operators: readonly string[],
  ) {}

  /** Once it resolves, nothing more is journalled for the worker. An earlier pause stands as it is. */
  pause(workerId: string, order: Order): Promise<Controlled> {
    checkOrder(order);
    return this.give(workerId, (transaction, control) =>
      writeControl(transaction, workerId, { ...control, paused: control.paused ?? order }),
    );
  }

  resume(workerId: string): Promise<Controlled> {
    return this.give(workerId, async (transaction, control, record) => {
      refuseEnded(workerId, control);
      if (control.paused) await notePause(transaction, record, control.paused);
      await writeControl(transaction, workerId, { ...control, paused: undefined });
    });
  }

  /** Decides on all of the windows, or on none. With `state`, each must still be as the person saw it. */
  resolve(workerId: string, windowIds: readonly string[], word: Resolution, state?: ShownState): Promise<Controlled> {
    checkOrder(word);
    return this.give(workerId, async (transaction) => {
      const history = new WorkerHistory(transaction);
      for (const windowId of new Set(windowIds)) {
        const window = await history.window(windowId);
        if (window?.workerId !== workerId) throw unknownWindow(workerId, windowId);
        if (window.state !== (state ?? window.state)) {
          throw new InputError("not_resolvable", `${windowId} is ${window.state}, and no longer ${state}`);
        }
        await history.resolve(windowId, word);
      }
    });
  }

  /** With `windowIds`, only those windows. */
  retry(workerId: string, windowIds?: readonly string[]): Promise<Controlled> {
    return this.give(workerId, async (transaction, control, record) => {
      refuseEnded(workerId, control);
      for (const windowId of windowIds ?? []) {
        const stored = await readWindow(transaction, windowId);
        if (stored?.window.workerId !== workerId) throw unknownWindow(workerId, windowId);
        if (stored.state === "owed" || stored.state === "given-up") continue;
        throw new InputError("not_retryable", `${windowId} is ${stored.state}, and neither owed nor given up`);
      }
      return retryWindows(transaction, record, windowIds && new Set(windowIds));
    });
  }

  /** Ends its terms at a ledger, and keeps any definition of it from starting new ones. */
  end(workerId: string, ledger: number, order: Order): Promise<Controlled> {
    checkOrder(order);
    return this.giveAsEdit(workerId, async (transaction, control, record) => {
      const owner = ownerOf(record);
      if (!record.owned) {
        const message = `Worker ${workerId} is only verified on this store, so it has no promise to end here`;
        throw new InputError("only_verified", message, { hint: "Pause it, or remove it and its backstops." });
      }
      if (control.ended) return;
      const end = ending(
        workerId,
        ledger,
        this.operators.find((account) => account === owner),
      );
      await new SqlWorkerStore(transaction).amend(record.network, new Map([[workerId, end]]));
      await writeControl(transaction, workerId, { ...control, ended: order });
    });
  }

  /** Lifts an ending. A daemon that has the worker's definition then gives it new terms from the tip. */
  start(workerId: string): Promise<Controlled> {
    return this.giveAsEdit(workerId, async (transaction, { paused, ended, starts }) => {
      if (!ended) {
        const hint = "Use `resume` for a paused worker. One that is past its activeUntil needs an edit.";
        throw new InputError("worker_not_ended", `Worker ${workerId} has not been ended by an order`, { hint });
      }
      await writeControl(transaction, workerId, { paused, starts: starts + 1 });
    });
  }

  /** Takes the locks of an edit, in the order in which an edit does. */
  private giveAsEdit(workerId: string, work: Work): Promise<Controlled> {
    const edit = async (transaction: Database) => {
      const controlled = await this.carryOut(transaction, workerId, work);
      await tellDaemons(transaction, workerId);
      return controlled;
    };
    return this.database.insistently((transaction) =>
      transaction.exclusively("resources", (locked) => locked.exclusively("workers", edit)),
    );
  }

  private give(workerId: string, work: Work): Promise<Controlled> {
    return this.database.insistently((transaction) => this.carryOut(transaction, workerId, work));
  }

  private async carryOut(transaction: Database, workerId: string, work: Work): Promise<Controlled> {
    const row = await lockWorker(transaction, workerId, { outdate: true });
    if (!row) throw unknownWorker(workerId);
    const record = workerFrom(row);
    const owner = ownerOf(record);
    const running = await new SqlWorkerStore(transaction).runningOperators(record.network);
    const operator = this.operators.find((account) => account === owner);
    if (owner !== undefined && !mayActFor(owner, { operator, running })) throw notItsOperator(workerId, owner);

    const retried = await work(transaction, await readControl(transaction, workerId), record);
    const { paused, ended } = await readControl(transaction, workerId);
    const live = await new SqlClaimStore(transaction).live(record.network);
    const inFlight = live.flatMap(({ window, attempts }) => {
      const last = window.workerId === workerId ? attempts.at(-1) : undefined;
      return last
        ? { windowId: window.windowId, hashes: attempts.map(({ hash }) => hash), maxLedger: last.maxLedger }
        : [];
    });
    return { workerId, paused, ended, inFlight, ...(retried && { retried }) };
  }
}
