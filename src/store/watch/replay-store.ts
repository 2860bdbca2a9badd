import type { Generated, Selectable } from "kysely";
import type { Page, PageQuery } from "../../base/page.js";
import type { Database } from "../database/database.js";
import { pageBySeq } from "../database/paging.js";

/** Old ledgers that are read again for one monitor. */
export interface Replay {
  readonly id: number;
  readonly network: string;
  readonly monitor: string;
  /** Absent: all of the monitor's. */
  readonly sink?: string;
  readonly fromLedger: number;
  /** Absent while a monitor looks back from its `startLedger`, which ends where it meets the source. */
  readonly toLedger?: number;
  readonly nextLedger: number;
  /** Of a look-back: the first ledger whose matches the source left to it, and would otherwise have sent. */
  readonly heldFrom?: number;
  readonly state: "running" | "done" | "cancelled";
  readonly matches: number;
  /** Why it is not getting on. */
  readonly problem?: string;
}

/**
 * `start` is the `startLedger` that a monitor has been sent to, and `pause` the first ledger that it was paused for.
 * With `catchUp`, whose ledger means nothing, the ledgers of that pause are replayed when it ends.
 */
export type Mark = "start" | "pause" | "catchUp";

interface Tables {
  replays: {
    seq: Generated<number>;
    network: string;
    monitor: string;
    sink: string | null;
    from_ledger: number;
    to_ledger: number | null;
    next_ledger: number;
    held_from: number | null;
    state: Replay["state"];
    matches: Generated<number>;
    problem: string | null;
  };
  monitor_marks: { network: string; mark: Mark; monitor: string; ledger: number };
}

function toReplay(row: Selectable<Tables["replays"]>): Replay {
  const { seq: id, network, monitor, state, matches } = row;
  const ledgers = {
    fromLedger: row.from_ledger,
    toLedger: row.to_ledger ?? undefined,
    nextLedger: row.next_ledger,
    heldFrom: row.held_from ?? undefined,
  };
  return {
    id,
    network,
    monitor,
    sink: row.sink ?? undefined,
    ...ledgers,
    state,
    matches,
    problem: row.problem ?? undefined,
  };
}

export class ReplayStore {
  private readonly query;

  constructor(database: Database) {
    this.query = database.tables<Tables>();
  }

  async add(replay: Omit<Replay, "id" | "nextLedger" | "state" | "matches" | "problem">): Promise<Replay> {
    const { network, monitor, sink = null, fromLedger, toLedger = null, heldFrom = null } = replay;
    const ledgers = { from_ledger: fromLedger, to_ledger: toLedger, next_ledger: fromLedger, held_from: heldFrom };
    const insert = this.query.insertInto("replays").values({ network, monitor, sink, ...ledgers, state: "running" });
    return toReplay(await insert.returningAll().executeTakeFirstOrThrow());
  }

  async get(id: number): Promise<Replay | undefined> {
    const row = await this.all.where("seq", "=", id).executeTakeFirst();
    return row && toReplay(row);
  }

  async running(network: string): Promise<Replay[]> {
    const rows = await this.all.where((row) => row.and({ network, state: "running" })).execute();
    return rows.map(toReplay).sort((a, b) => a.id - b.id);
  }

  list(page: PageQuery): Promise<Page<Replay>> {
    return pageBySeq(this.all, page, toReplay);
  }

  /** Stores a replay's progress. Undefined if it has been cancelled, or someone else has moved it, since it was read. */
  async move(from: Replay, to: Partial<Replay>): Promise<Replay | undefined> {
    const { toLedger, nextLedger, state, matches, problem } = { ...from, problem: undefined, ...to };
    const row = await this.query
      .updateTable("replays")
      .set({ to_ledger: toLedger ?? null, next_ledger: nextLedger, state, matches, problem: problem ?? null })
      .where((where) => where.and({ seq: from.id, state: "running", next_ledger: from.nextLedger }))
      .returningAll()
      .executeTakeFirst();
    return row && toReplay(row);
  }

  /** Says whether any was running. A look-back that is ended so never sends what it has held back. */
  async cancel({ id, monitor }: { id: number; monitor?: never } | { monitor: string; id?: never }): Promise<boolean> {
    const { numUpdatedRows } = await this.query
      .updateTable("replays")
      .set({ state: "cancelled", problem: null })
      .where((row) => row.and({ seq: id, monitor, state: "running" }))
      .executeTakeFirstOrThrow();
    return numUpdatedRows > 0;
  }

  /** By monitor. */
  async marks(network: string, mark: Mark): Promise<Map<string, number>> {
    const rows = this.query.selectFrom("monitor_marks").select(["monitor", "ledger"]);
    const found = await rows.where((row) => row.and({ network, mark })).execute();
    return new Map(found.map(({ monitor, ledger }) => [monitor, ledger]));
  }

  /** Without a ledger, the mark is removed. */
  async setMark(key: { network: string; mark: Mark; monitor: string }, ledger: number | undefined): Promise<void> {
    await this.query
      .deleteFrom("monitor_marks")
      .where((row) => row.and(key))
      .execute();
    if (ledger !== undefined)
      await this.query
        .insertInto("monitor_marks")
        .values({ ...key, ledger })
        .execute();
  }

  /** For a monitor that is deleted, so that a new one of that name starts afresh. */
  async forget(monitor: string): Promise<void> {
    await this.cancel({ monitor });
    await this.query.deleteFrom("monitor_marks").where("monitor", "=", monitor).execute();
  }

  private get all() {
    return this.query.selectFrom("replays").selectAll();
  }
}
