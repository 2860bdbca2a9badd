import { sql } from "kysely";
import { getOrAdd } from "../../base/get-or-add.js";
import { backoffMs, MAX_BACKOFF_MS } from "../../notify/outbox/failure.js";
import type { Lane } from "../../notify/outbox/outbox.js";
import type { Route, RouteTable } from "../../notify/outbox/route.js";
import { type Hold, isLasting, type SinkHealth } from "../../notify/outbox/sink-health.js";
import type { DeliveryError, Receipts } from "../../notify/sinks/sink.js";
import type { Database } from "../database/database.js";
import type { OutboxTables, RunOfFailures } from "./outbox-tables.js";
import { overtakenBy } from "./overtaken.js";
import { sinkFingerprint } from "./sink-fingerprint.js";
import { storeTime } from "./store-time.js";

const fingerprints = new WeakMap<Route, Promise<string>>();

function fingerprintOf(sink: string, route: Route): Promise<string> {
  return getOrAdd(fingerprints, route, () => sinkFingerprint(sink, route.settings));
}

function extended(run: RunOfFailures | undefined, error: DeliveryError, now: number): Omit<RunOfFailures, "sink"> {
  const failures = (run?.failures ?? 0) + 1;
  const since = run?.since ?? now;
  const lasting = run?.lasting === 1 || isLasting(error, failures, now - since);
  return { reason: error.message, failures, since, lasting: Number(lasting) };
}

/** A probe can lie further off than the longest backoff only if the store's clock was set back. */
function isDue(probeAt: number | null, now: number): boolean {
  return probeAt !== null && (probeAt <= now || probeAt > now + MAX_BACKOFF_MS);
}

/** Keeps the failures and holds of sinks, and who already has an alert that others wait for. */
export class SinkHealthStore implements SinkHealth {
  private readonly query;

  constructor(private readonly database: Database) {
    this.query = database.tables<OutboxTables>();
  }

  private write<T>(lock: "sinks" | "outbox", work: (query: typeof this.query, now: number) => Promise<T>): Promise<T> {
    return this.database.exclusively(lock, async (transaction) =>
      work(transaction.tables<OutboxTables>(), await storeTime(transaction)),
    );
  }

  async holds(routes: RouteTable): Promise<Map<string, Hold>> {
    const rows = await this.query
      .selectFrom("sink_holds")
      .select(["sink", "fingerprint", "probe_at", this.database.now.as("now")])
      .execute();
    const holds = new Map<string, Hold>();
    for (const { sink, fingerprint, probe_at, now } of rows) {
      const route = routes.get(sink);
      if (!route || fingerprint !== (await fingerprintOf(sink, route))) continue;
      holds.set(sink, isDue(probe_at, now) ? "due" : "waiting");
    }
    return holds;
  }

  async delivered({ sink, stream }: Lane): Promise<void> {
    const rowsIn = (table: "sink_faults" | "sink_holds") =>
      this.query.selectFrom(table).select("sink").where("sink", "=", sink);
    // For a sink that works, this only reads.
    if (!(await rowsIn("sink_faults").unionAll(rowsIn("sink_holds")).limit(1).executeTakeFirst())) return;
    await this.write("sinks", async (query) => {
      // A lane that has run empty has no delivery of its own to end its failures.
      const stillWaiting = query
        .selectFrom("lanes")
        .select("stream")
        .where("sink", "=", sink)
        .where("stream", "<>", stream)
        .where("pending", ">", 0);
      await query.deleteFrom("sink_faults").where("sink", "=", sink).where("stream", "not in", stillWaiting).execute();
      await query.deleteFrom("sink_holds").where("sink", "=", sink).execute();
    });
  }

  async failed({ sink, stream }: Lane, route: Route, error: DeliveryError): Promise<void> {
    const fingerprint = error.hold && (await fingerprintOf(sink, route));
    await this.write("sinks", async (query, now) => {
      const faults = query.selectFrom("sink_faults").selectAll();
      const run = extended(await faults.where((where) => where.and({ sink, stream })).executeTakeFirst(), error, now);
      await query
        .insertInto("sink_faults")
        .values({ sink, stream, ...run })
        .onConflict((conflict) => conflict.columns(["sink", "stream"]).doUpdateSet(run))
        .execute();
      if (!fingerprint) return;

      const holds = query.selectFrom("sink_holds").selectAll();
      const before = await holds.where((where) => where.and({ sink, fingerprint })).executeTakeFirst();
      // Lanes that were under way when the hold began meet the same fault, and are no probes.
      const isWaiting = before && !isDue(before.probe_at, now);
      if (isWaiting && error.hold === "probe") return;
      const probeAt = error.hold === "stop" ? null : now + backoffMs(route, before?.failures ?? 0);
      const hold = { ...extended(before, error, now), probe_at: probeAt };
      await query
        .insertInto("sink_holds")
        .values({ sink, fingerprint, ...hold })
        .onConflict((conflict) => conflict.columns(["sink", "fingerprint"]).doUpdateSet(hold))
        .execute();
    });
  }

  /** Ends a sink's hold and backoff, so that it is tried at once. Gives how many alerts wait for it. */
  async retry(sink: string): Promise<number> {
    await this.write("sinks", (query, now) =>
      query.updateTable("sink_holds").set({ probe_at: now }).where("sink", "=", sink).execute(),
    );
    return this.write("outbox", async (query, now) => {
      const backingOff = query.updateTable("lanes").where("holder", "is", null).where("due_at", ">", now);
      await backingOff.set({ due_at: now }).where("sink", "=", sink).execute();
      const lanes = await query.selectFrom("lanes").select("pending").where("sink", "=", sink).execute();
      return lanes.reduce((sum, { pending }) => sum + pending, 0);
    });
  }

  async recount({ stream, sink }: Lane): Promise<void> {
    await this.write("outbox", (query) => {
      const pending = query
        .selectFrom("deliveries as d")
        .innerJoin("messages as m", "m.id", "d.message_id")
        .select(sql<number>`count(*)`.as("pending"))
        .where((where) => where.and({ "d.state": "pending", "d.stream": stream, "d.sink": sink }));
      return query
        .updateTable("lanes")
        .set({ pending })
        .where((where) => where.and({ stream, sink }))
        .execute();
    });
  }

  receipts(sink: string): Receipts {
    return {
      find: (messageIds) =>
        this.query
          .selectFrom("sink_receipts")
          .select(["message_id as messageId", "recipient"])
          .where("sink", "=", sink)
          .where("message_id", "in", messageIds)
          .execute(),
      overtakenBy: (message) => overtakenBy(this.database, sink, message),
      add: async (receipts) => {
        if (receipts.length === 0) return;
        await this.query
          .insertInto("sink_receipts")
          .values(receipts.map(({ messageId, recipient }) => ({ sink, message_id: messageId, recipient })))
          .onConflict((conflict) => conflict.doNothing())
          .execute();
      },
    };
  }

  /** Drops the receipts of alerts that were since delivered to everyone, or discarded. */
  async pruneReceipts(): Promise<void> {
    // An idle daemon only reads.
    if (!(await this.query.selectFrom("sink_receipts").select("sink").limit(1).executeTakeFirst())) return;
    const isUndelivered = sql<boolean>`exists (select 1 from deliveries as d
      where d.message_id = sink_receipts.message_id and d.sink = sink_receipts.sink and d.state <> 'delivered')`;
    await this.query
      .deleteFrom("sink_receipts")
      .where((where) => where.not(isUndelivered))
      .execute();
  }
}
