import { sql } from "kysely";
import type { Message } from "../watch/outbox/message.js";
import type { Delivery, Lane, LaneReport, Outbox } from "../watch/outbox/outbox.js";
import { type Database, unindexed } from "./database.js";
import type { OutboxTables } from "./outbox-tables.js";

const ROWS_PER_STATEMENT = 500;
const ROWS_PER_PRUNE = 5_000;

interface DeliveryFilter {
  id?: number;
  stream?: string;
  sink?: string;
}

function* chunks<T>(rows: readonly T[]): Generator<T[]> {
  for (let at = 0; at < rows.length; at += ROWS_PER_STATEMENT) yield rows.slice(at, at + ROWS_PER_STATEMENT);
}

// oxlint-disable no-unused-private-class-members -- they are called on the store that `write` makes for its transaction
/** Puts alerts into the outbox and hands them to dispatchers. */
export class OutboxStore implements Outbox {
  private readonly query;

  constructor(private readonly database: Database) {
    this.query = database.tables<OutboxTables>();
  }

  /**
   * Every write that touches several lanes holds one lock. That rules out deadlocks, and makes messages commit in the
   * order of their numbers, which a reader that resumes from a number depends on.
   */
  private write<T>(work: (store: OutboxStore) => Promise<T>): Promise<T> {
    return this.database.exclusively("outbox", (transaction) => work(new OutboxStore(transaction)));
  }

  /** Adds each message for its sinks. What is already there stays as it is. Gives the ids of the new ones. */
  async append(entries: readonly { message: Message; sinks: readonly string[] }[]): Promise<Set<string>> {
    const ids = new Set<string>();
    if (entries.length === 0) return ids;
    await this.write(async (store) => {
      const { now } = store.database;
      for (const chunk of chunks(entries)) {
        const added = await store.query
          .insertInto("messages")
          .values(chunk.map(({ message }) => ({ ...message, created_at: now })))
          .onConflict((conflict) => conflict.doNothing())
          .returning("id")
          .execute();
        for (const { id } of added) ids.add(id);
      }
      const rows = entries.flatMap(({ message: { id, stream }, sinks }) =>
        sinks.map((sink) => ({ message_id: id, stream, sink, state: "pending" as const, updated_at: now })),
      );
      for (const chunk of chunks(rows)) {
        const added = await store.query
          .insertInto("deliveries")
          .values(chunk)
          .onConflict((conflict) => conflict.doNothing())
          .returning(["stream", "sink"])
          .execute();
        await store.count(added, { pending: 1, dead: 0 });
      }
    });
    return ids;
  }

  /** Moves each lane's counters once for every time that it is listed. */
  private async count(lanes: readonly Lane[], each: { pending: number; dead: number }): Promise<void> {
    const totals = new Map<string, Lane & typeof each>();
    for (const { stream, sink } of lanes) {
      const key = JSON.stringify([stream, sink]);
      const total = totals.get(key) ?? { stream, sink, pending: 0, dead: 0 };
      totals.set(key, { ...total, pending: total.pending + each.pending, dead: total.dead + each.dead });
    }
    for (const chunk of chunks([...totals.values()])) {
      await this.query
        .insertInto("lanes")
        .values(chunk)
        .onConflict((conflict) =>
          conflict
            .columns(["stream", "sink"])
            .doUpdateSet({ pending: sql`lanes.pending + excluded.pending`, dead: sql`lanes.dead + excluded.dead` }),
        )
        .execute();
    }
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
    return this.write((store) =>
      store.query
        .updateTable("lanes")
        .set({ holder, due_at: store.after(leaseMs) })
        .where(sql`(stream, sink)`, "in", store.due(sinks, most))
        .returning(["stream", "sink"])
        .execute(),
    );
  }

  private held(holder: string, { stream, sink }: Lane) {
    return this.query.updateTable("lanes").where((where) => where.and({ stream, sink, holder }));
  }

  async renew(holder: string, leaseMs: number, lanes: readonly Lane[]): Promise<void> {
    if (lanes.length === 0) return;
    await this.write(async (store) => {
      for (const lane of lanes)
        await store
          .held(holder, lane)
          .set({ due_at: store.after(leaseMs) })
          .execute();
    });
  }

  async pending({ stream, sink }: Lane, most: number): Promise<Delivery[]> {
    const rows = await this.query
      .selectFrom("deliveries as d")
      .innerJoin("messages as m", "m.id", "d.message_id")
      .select(["d.seq", "d.attempts", "m.id", "m.stream", "m.type", "m.network", "m.body"])
      .where((where) => where.and({ "d.state": "pending", "d.stream": stream, "d.sink": sink }))
      .orderBy("d.seq")
      .limit(most)
      .execute();
    return rows.map(({ seq, attempts, ...message }) => ({ id: seq, attempts, message }));
  }

  async stranded(sinks: readonly string[]): Promise<{ sink: string; pending: number }[]> {
    const rows = await this.query
      .selectFrom("lanes")
      .select(["sink", sql<number>`cast(sum(pending) as bigint)`.as("pending")])
      .where("pending", ">", 0)
      .groupBy("sink")
      .execute();
    return rows.filter(({ sink }) => !sinks.includes(sink));
  }

  finish(holder: string, lane: Lane, { delivered, failed }: LaneReport): Promise<void> {
    return this.write(async (store) => {
      // Only rows that are still pending count: a holder that lost its lease may report what its successor has too.
      const update = store.query
        .updateTable("deliveries")
        .set({ updated_at: store.database.now })
        .where(unindexed("state"), "=", "pending")
        .returning(["stream", "sink"]);
      if (delivered.length > 0) {
        const rows = await update.set({ state: "delivered", error: null }).where("seq", "in", delivered).execute();
        await store.count(rows, { pending: -1, dead: 0 });
      }
      if (failed) {
        const state = failed.retryInMs === undefined ? "dead" : "pending";
        const { id, attempts, error } = failed;
        const rows = await update.set({ state, attempts, error }).where("seq", "=", id).execute();
        if (state === "dead") await store.count(rows, { pending: -1, dead: 1 });
      }
      await store
        .held(holder, lane)
        .set({ holder: null, due_at: store.after(failed?.retryInMs ?? 0) })
        .execute();
    });
  }

  /** Queues dead letters again, under their old ids, and says how many. An empty filter takes them all. */
  replay({ id, stream, sink }: DeliveryFilter): Promise<number> {
    return this.write(async (store) => {
      const rows = await store.query
        .updateTable("deliveries")
        .set({ state: "pending", attempts: 0, updated_at: store.database.now })
        .where((where) => where.and({ state: "dead", seq: id, stream, sink }))
        .returning(["stream", "sink"])
        .execute();
      await store.count(rows, { pending: 1, dead: -1 });
      return rows.length;
    });
  }

  /** Drops undelivered rows for good, and says how many. An empty filter takes all in that state. */
  discard(state: "dead" | "pending", { id, stream, sink }: DeliveryFilter): Promise<number> {
    return this.write(async (store) => {
      const rows = await store.query
        .deleteFrom("deliveries")
        .where((where) => where.and({ state, seq: id, stream, sink }))
        .returning(["stream", "sink"])
        .execute();
      await store.count(rows, { pending: 0, dead: 0, [state]: -1 });
      return rows.length;
    });
  }

  /** Drops old delivered rows, and old messages that no sink still waits for. Dead letters stay. */
  async prune(olderThanMs: number): Promise<void> {
    const cutoff = this.after(-olderThanMs);
    const delivered = this.query
      .selectFrom("deliveries")
      .select("seq")
      .where("state", "=", "delivered")
      .where("updated_at", "<", cutoff)
      .limit(ROWS_PER_PRUNE);
    const unwanted = this.query
      .selectFrom("messages")
      .select("seq")
      .where("created_at", "<", cutoff)
      .where(sql<boolean>`not exists (select 1 from deliveries where message_id = messages.id)`)
      .limit(ROWS_PER_PRUNE);
    for (const [table, old] of [
      ["deliveries", delivered],
      ["messages", unwanted],
    ] as const) {
      // In pieces, so that the cursor never waits long for the lock.
      for (let more = true; more; ) {
        const { numDeletedRows } = await this.write(({ query }) =>
          query.deleteFrom(table).where("seq", "in", old).executeTakeFirstOrThrow(),
        );
        more = numDeletedRows > 0n;
      }
    }
  }
}
