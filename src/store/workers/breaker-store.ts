import type { Generated, Kysely, Selectable } from "kysely";
import type { Page, PageQuery } from "../../base/page.js";
import { refuseSecrets } from "../../submit/signers/secret-scan.js";
import {
  afterTrip,
  type BreakerEvent,
  type BreakerStore,
  type StoredBreaker,
  type StoredTrip,
} from "../../workers/guards/breaker-store.js";
import {
  assertAccountable,
  CircuitBreakerNotOpenError,
  type ReenableRecord,
} from "../../workers/guards/circuit-breaker.js";
import type { Database } from "../database/database.js";
import { pageBySeq } from "../database/paging.js";
import { outdateLogs, workerTables } from "./worker-tables.js";

interface Tables {
  breakers: {
    seq: Generated<number>;
    worker_id: string;
    consecutive_trips: number;
    opened_at_ledger: number | null;
    last_trip_ledger: number;
    last_trip: string;
  };
  breaker_events: {
    seq: Generated<number>;
    worker_id: string;
    kind: BreakerEvent["kind"];
    operator: string | null;
    at_unix: number;
    record: string;
  };
}

export interface TripFilter {
  workerId?: string;
  operator?: string;
  network?: string;
  /** Both ends inclusive, in ledger time. */
  fromUnix?: number;
  toUnix?: number;
}

function toBreaker(row: Selectable<Tables["breakers"]>): StoredBreaker {
  return {
    workerId: row.worker_id,
    consecutiveTrips: row.consecutive_trips,
    openedAtLedger: row.opened_at_ledger,
    lastTrip: JSON.parse(row.last_trip),
  };
}

async function append(query: Kysely<Tables>, event: BreakerEvent): Promise<void> {
  const [operator, at] = event.kind === "trip" ? [event.operator, event.occurredAtUnix] : [null, event.reenabledAtUnix];
  await query
    .insertInto("breaker_events")
    .values({
      worker_id: event.workerId,
      kind: event.kind,
      operator,
      at_unix: Math.floor(at),
      record: JSON.stringify(event),
    })
    .execute();
}

/** Breakers and their history, on SQLite or PostgreSQL. */
export class SqlBreakerStore implements BreakerStore {
  private readonly query;

  constructor(private readonly database: Database) {
    this.query = database.tables<Tables>();
  }

  async get(workerId: string): Promise<StoredBreaker | undefined> {
    const row = await this.query
      .selectFrom("breakers")
      .selectAll()
      .where("worker_id", "=", workerId)
      .executeTakeFirst();
    return row && toBreaker(row);
  }

  /** The breakers that have ever tripped, or with `open` only those that hold their worker back now. */
  list({ open = false, ...page }: PageQuery & { open?: boolean }): Promise<Page<StoredBreaker>> {
    const all = this.query.selectFrom("breakers").selectAll();
    return pageBySeq(open ? all.where("opened_at_ledger", "is not", null) : all, page, toBreaker);
  }

  async openIds(): Promise<Set<string>> {
    const open = this.query.selectFrom("breakers").select("worker_id").where("opened_at_ledger", "is not", null);
    return new Set((await open.execute()).map((row) => row.worker_id));
  }

  recordTrip(trip: StoredTrip, maxConsecutiveTrips: number): Promise<StoredBreaker | undefined> {
    return this.changing(trip.workerId, async (store) => {
      const next = afterTrip(await store.get(trip.workerId), trip, maxConsecutiveTrips);
      if (!next) return undefined;
      const state = {
        consecutive_trips: next.consecutiveTrips,
        opened_at_ledger: next.openedAtLedger,
        last_trip_ledger: trip.ledger,
        last_trip: JSON.stringify(next.lastTrip),
      };
      await store.query
        .insertInto("breakers")
        .values({ worker_id: trip.workerId, ...state })
        .onConflict((conflict) => conflict.column("worker_id").doUpdateSet(state))
        .execute();
      await append(store.query, { kind: "trip", ...trip, opened: next.openedAtLedger !== null });
      if (next.openedAtLedger !== null) await outdateLogs(store.database, trip.workerId);
      return next;
    });
  }

  async recordSuccess(workerId: string, ledger: number): Promise<void> {
    await this.changing(workerId, (store) =>
      store.query
        .updateTable("breakers")
        .set({ consecutive_trips: 0 })
        .where("worker_id", "=", workerId)
        .where("opened_at_ledger", "is", null)
        .where("last_trip_ledger", "<", ledger)
        .execute(),
    );
  }

  async reenable(workerId: string, { reenabledBy, reenabledAtUnix, rationale }: ReenableRecord): Promise<void> {
    const record = { reenabledBy, reenabledAtUnix, rationale };
    assertAccountable(record);
    refuseSecrets(record, "The record of re-enabling");
    await this.changing(workerId, async (store) => {
      const { numUpdatedRows } = await store.query
        .updateTable("breakers")
        .set({ consecutive_trips: 0, opened_at_ledger: null })
        .where("worker_id", "=", workerId)
        .where("opened_at_ledger", "is not", null)
        .executeTakeFirstOrThrow();
      if (numUpdatedRows === 0n) throw new CircuitBreakerNotOpenError();
      await append(store.query, { kind: "reenable", workerId, ...record });
      await outdateLogs(store.database, workerId);
    });
  }

  history(workerId: string, page: PageQuery): Promise<Page<BreakerEvent>> {
    const events = this.query.selectFrom("breaker_events").select(["seq", "record"]).where("worker_id", "=", workerId);
    return pageBySeq(events, page, ({ record }): BreakerEvent => JSON.parse(record));
  }

  /** For showing beside a score. */
  async countTrips({
    workerId,
    operator,
    network,
    fromUnix = 0,
    toUnix = Number.MAX_SAFE_INTEGER,
  }: TripFilter): Promise<number> {
    // A worker's id stays with one network for good.
    const workers = workerTables(this.database).selectFrom("workers").select("worker_id");
    const { trips } = await this.query
      .selectFrom("breaker_events")
      .select((select) => select.fn.countAll().as("trips"))
      .where((where) => where.and({ kind: "trip", worker_id: workerId, operator }))
      .$if(network !== undefined, (rows) => rows.where("worker_id", "in", workers.where("network", "=", network ?? "")))
      .where((where) => where.between("at_unix", Math.ceil(fromUnix), Math.floor(toUnix)))
      .executeTakeFirstOrThrow();
    return Number(trips);
  }

  private changing<T>(workerId: string, work: (store: SqlBreakerStore) => Promise<T>): Promise<T> {
    return this.database.exclusively(`breaker:${workerId}`, (transaction) => work(new SqlBreakerStore(transaction)));
  }
}
