import { sql } from "kysely";
import { breathe } from "../../base/breathe.js";
import { inPieces } from "../../base/in-pieces.js";
import type { Delivery, Lane, LaneReport, Outbox } from "../../notify/outbox/outbox.js";
import { DeclarationStore } from "../app/declaration-store.js";
import { type Database, unindexed, withoutUndo } from "../database/database.js";
import { conditionsOf, findRows } from "../database/find-rows.js";
import { appendPieces, type Entry, ROWS_PER_STATEMENT } from "./outbox-append.js";
import { backlogsBy, LaneCounts } from "./outbox-counts.js";
import { withLanesLock } from "./outbox-locks.js";
import { pruneOutbox } from "./outbox-prune.js";
import type { DeliveryState, OutboxTables } from "./outbox-tables.js";
import { storeTime } from "./store-time.js";

type DeliveryFilter = Partial<Lane> & { id?: number };
type DeliveryChange = { state: DeliveryState; attempts?: number; error?: string | null };

// oxlint-disable no-unused-private-class-members -- they are called on the store that `inOneCommit` makes for its transaction
/** Puts alerts into the outbox and hands them to dispatchers. */
export class OutboxStore implements Outbox {
  private readonly query;

  constructor(private readonly database: Database) {
    this.query = database.tables<OutboxTables>();
  }

  inOneCommit<T>(work: (store: OutboxStore) => Promise<T>): Promise<T> {
    return withLanesLock(this.database, (transaction) => work(new OutboxStore(transaction)));
  }

  /** Adds each message for its sinks. What is already there stays as it is. Gives the ids of the new ones. */
  async append(entries: readonly Entry[]): Promise<Set<string>> {
    const ids = new Set<string>();
    if (entries.length === 0) return ids;
    await appendPieces(this.database, inPieces(entries, ROWS_PER_STATEMENT), { onAdded: (id) => ids.add(id) });
    return ids;
  }

  /** Changes those of the rows that are still in the state `from`, and their lanes' counts. Says how many. */
  private async move(ids: readonly number[], from: DeliveryState, change: DeliveryChange): Promise<number> {
    const rows = await this.query
      .updateTable("deliveries")
      .set({ ...change, updated_at: this.database.now })
      .where(unindexed("state"), "=", from)
      .where("seq", "in", ids)
      .returning(["stream", "sink"])
      .execute();
    await new LaneCounts().add(rows, { from, to: change.state }).save(this.database);
    return rows.length;
  }

  /** `move` for the rows of one lane. Nearly every row goes this way, which takes SQLite under half the time. */
  private async markDelivered(lane: Lane, ids: readonly number[]): Promise<void> {
    const { database } = this;
    const now = database.dialect === "sqlite" ? await storeTime(database) : database.now;
    const { numAffectedRows } = await sql`update ${sql.raw(withoutUndo(database))} deliveries
      set state = 'delivered', error = null, updated_at = ${now}
      where ${unindexed("state")} = 'pending' and seq in (${sql.join(ids)})`.execute(this.query);
    const count = Number(numAffectedRows);
    if (count > 0) await new LaneCounts().addMany(lane, count, { from: "pending" }).save(database);
  }

  private after(ms: number) {
    return sql<number>`${this.database.now} + ${Math.ceil(ms)}`;
  }

  private due(sinks: readonly string[], most: number) {
    return this.query
      .selectFrom("lanes")
      .select(["stream", "sink"])
      .where("pending", ">", 0)
      .where("due_at", "<=", this.database.now)
      .where("sink", "in", sinks)
      .orderBy("due_at")
      .limit(most);
  }

  async take(holder: string, leaseMs: number, sinks: readonly string[], most: number): Promise<Lane[]> {
    // An idle poll only reads.
    if (!(await this.due(sinks, 1).executeTakeFirst())) return [];
    return this.inOneCommit((store) =>
      store.query
        .updateTable("lanes")
        .set({ holder, due_at: store.after(leaseMs) })
        .where(sql`(stream, sink)`, "in", store.due(sinks, most))
        .returning(["stream", "sink"])
        .execute(),
    );
  }

  private reschedule(holder: string, { stream, sink }: Lane, dueInMs: number) {
    const held = this.query.updateTable("lanes").where((where) => where.and({ stream, sink, holder }));
    return held.set({ due_at: this.after(dueInMs) });
  }

  async renew(holder: string, leaseMs: number, lanes: readonly Lane[]): Promise<void> {
    if (lanes.length === 0) return;
    await this.inOneCommit(async (store) => {
      for (const lane of lanes) await store.reschedule(holder, lane, leaseMs).execute();
    });
  }

  async pending({ stream, sink }: Lane, most: number): Promise<Delivery[]> {
    const rows = await this.query
      .selectFrom("deliveries as d")
      .innerJoin("messages as m", "m.id", "d.message_id")
      .select(["d.seq", "d.attempts", "m.id", "m.type", "m.network", "m.body"])
      .where((where) => where.and({ "d.state": "pending", "d.stream": stream, "d.sink": sink }))
      .orderBy("d.seq")
      .limit(most)
      .execute();
    return rows.map(({ seq, attempts, id, type, network, body }) => ({
      id: seq,
      attempts,
      message: { id, stream, type, network, body },
    }));
  }

  async stranded(sinks: readonly string[]): Promise<{ sink: string; pending: number }[]> {
    const backlogs = [...(await backlogsBy(this.database, "sink"))].map(([sink, { pending }]) => ({ sink, pending }));
    const unknown = backlogs.filter(({ sink, pending }) => pending > 0 && !sinks.includes(sink));
    if (unknown.length === 0) return [];
    // A sink in another daemon's file is that daemon's to deliver to.
    const { declarations } = await new DeclarationStore(this.database).others("", { running: true });
    return unknown.filter(({ sink }) => !declarations.some((other) => Object.hasOwn(other.sinks, sink)));
  }

  finish(holder: string, lane: Lane, { delivered, failed }: LaneReport): Promise<void> {
    return this.inOneCommit(async (store) => {
      // Only rows that are still pending count: a holder that lost its lease may report what its successor has too.
      if (delivered.length > 0) await store.markDelivered(lane, delivered);
      if (failed) {
        const { id, attempts, error, retryInMs, others = [] } = failed;
        const state = retryInMs === undefined ? "dead" : "pending";
        await store.move([id, ...others], "pending", { state, attempts, error });
      }
      const dueInMs = failed?.retryInMs ?? 0;
      await store.reschedule(holder, lane, dueInMs).set({ holder: null }).execute();
    });
  }

  /** Queues dead letters again, under their old ids, and says how many. An empty filter takes them all. */
  replay(filter: DeliveryFilter, signal?: AbortSignal): Promise<number> {
    const requeue = (store: OutboxStore, ids: readonly number[]) =>
      store.move(ids, "dead", { state: "pending", attempts: 0 });
    return this.changeAll("dead", filter, requeue, signal);
  }

  /** Drops undelivered rows for good, and says how many. An empty filter takes all in that state. */
  discard(state: "dead" | "pending", filter: DeliveryFilter): Promise<number> {
    return this.changeAll(state, filter, async (store, ids) => {
      const rows = await store.query
        .deleteFrom("deliveries")
        .where("seq", "in", ids)
        .where(unindexed("state"), "=", state)
        .returning(["stream", "sink"])
        .execute();
      await new LaneCounts().add(rows, { from: state }).save(store.database);
      return rows.length;
    });
  }

  /**
   * Changes rows oldest first, a piece in each transaction, so that the cursor never waits long. It meets no row twice,
   * and leaves alone those that are added meanwhile.
   */
  private async changeAll(
    state: "dead" | "pending",
    { id, stream, sink }: DeliveryFilter,
    change: (store: OutboxStore, ids: readonly number[]) => Promise<number>,
    signal?: AbortSignal,
  ): Promise<number> {
    const newest = this.query.selectFrom("deliveries").select("seq").orderBy("seq", "desc").limit(1);
    const last = id ?? (await newest.executeTakeFirst())?.seq ?? 0;
    const conditions = conditionsOf({ state, stream, sink });
    const search = { table: "deliveries", conditions, order: "asc", most: ROWS_PER_STATEMENT } as const;
    let changed = 0;
    for (let past = id === undefined ? 0 : id - 1; past < last; ) {
      signal?.throwIfAborted();
      const ids = (await findRows(this.database, { ...search, past })).filter((seq) => seq <= last);
      if (ids.length > 0) changed += await this.inOneCommit((store) => change(store, ids));
      past = ids[search.most - 1] ?? last;
      await breathe();
    }
    return changed;
  }

  /** Drops old delivered rows, and old messages that no sink still waits for. Dead letters stay. A signal ends it early. */
  prune(olderThanMs: number, signal?: AbortSignal): Promise<void> {
    return pruneOutbox(this.database, olderThanMs, signal);
  }
}
