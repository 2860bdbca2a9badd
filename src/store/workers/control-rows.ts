import type { Generated, Selectable } from "kysely";
import type { Stop } from "../../workers/firing/claims.js";
import type { Database } from "../database/database.js";

interface Tables {
  worker_controls: { worker_id: string; paused: string | null; ended: string | null; starts: Generated<number> };
}

/** Who gave an order, why, and when, in Unix milliseconds. */
export interface Order {
  readonly by?: string;
  readonly reason?: string;
  readonly at: number;
}

/** The orders that stand for one worker. */
export interface Control {
  readonly paused?: Order;
  readonly ended?: Order;
  /** How often it has been started after an ending. */
  readonly starts: number;
}

const rowsOf = (database: Database) => database.tables<Tables>().selectFrom("worker_controls").selectAll();

function controlFrom({ paused, ended, starts }: Selectable<Tables["worker_controls"]>): Control {
  const orderFrom = (text: string | null) => (text === null ? undefined : (JSON.parse(text) as Order));
  return { paused: orderFrom(paused), ended: orderFrom(ended), starts };
}

export function stopOf({ paused, ended }: Control): Stop | undefined {
  return ended ? "ended" : paused && "paused";
}

export async function readControl(database: Database, workerId: string): Promise<Control> {
  const row = await rowsOf(database).where("worker_id", "=", workerId).executeTakeFirst();
  return row ? controlFrom(row) : { starts: 0 };
}

/** By worker, for those that have ever had an order. */
export async function readControls(database: Database): Promise<Map<string, Control>> {
  return new Map((await rowsOf(database).execute()).map((row) => [row.worker_id, controlFrom(row)]));
}

/** Call it under the worker's lock, which the journal takes too. */
export async function writeControl(transaction: Database, workerId: string, { paused, ended, starts }: Control) {
  const textOf = (order: Order | undefined) => (order ? JSON.stringify(order) : null);
  const values = { paused: textOf(paused), ended: textOf(ended), starts };
  await transaction
    .tables<Tables>()
    .insertInto("worker_controls")
    .values({ worker_id: workerId, ...values })
    .onConflict((conflict) => conflict.column("worker_id").doUpdateSet(values))
    .execute();
}
