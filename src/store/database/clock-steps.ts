import { sql } from "kysely";
import type { Clock } from "../../base/clock.js";
import type { OutboxTables } from "../notify/outbox-tables.js";
import type { Database } from "./database.js";

/** A smaller step delays nothing by much, and cannot be told from a slow query. */
const LEAST_STEP_MS = 2_000;

interface Tables extends Pick<OutboxTables, "lanes" | "messages"> {
  sources: { lease_until: number };
  claims: { lease_until: number };
}

interface Leases {
  /** The longest that a source or a lane is leased for. */
  readonly leaseMs: number;
  readonly claimMs: number;
}

/**
 * Leases and retries end at a time on the database's clock. If that clock is set back by an hour, they would all last
 * an hour longer, and no alert would go out meanwhile. This notices the step, and brings their ends forward.
 */
export class ClockSteps {
  /** The database's time at the last look, and the monotonic clock's just after it. */
  private last: { readonly stored: number; readonly at: number } | undefined;

  constructor(
    private readonly database: Database,
    private readonly clock: Pick<Clock, "now">,
    private readonly leases: Leases,
  ) {}

  /** Gives the size of the step, if the clock was set back since the last look, or since the store was last used. */
  async look(): Promise<number | undefined> {
    const { last, clock, database } = this;
    const atLeast = last ? last.stored + (clock.now() - last.at) : await this.lastWrite();
    const { stored } = await database.tables().selectNoFrom(database.now.as("stored")).executeTakeFirstOrThrow();
    const seen = { stored, at: clock.now() };
    const stepMs = atLeast - stored >= LEAST_STEP_MS ? Math.round(atLeast - stored) : undefined;
    if (stepMs !== undefined) await this.bringForward();
    this.last = seen;
    return stepMs;
  }

  /** The latest time that the store shows its clock to have reached. */
  private async lastWrite(): Promise<number> {
    const query = this.database.tables<Tables>();
    const message = await query
      .selectFrom("messages")
      .select("created_at")
      .orderBy("seq", "desc")
      .limit(1)
      .executeTakeFirst();
    const sources = await query.selectFrom("sources").select("lease_until").execute();
    const renewals = sources.map(({ lease_until }) => lease_until - this.leases.leaseMs);
    return Math.max(message?.created_at ?? 0, ...renewals);
  }

  /** Replicas may all do this. An end that is near enough already stays as it is. */
  private async bringForward(): Promise<void> {
    const { leaseMs, claimMs } = this.leases;
    const query = this.database.tables<Tables>();
    const after = (ms: number) => sql<number>`${this.database.now} + ${Math.ceil(ms)}`;
    const shorten = (table: "sources" | "claims", ms: number) =>
      query
        .updateTable(table)
        .set({ lease_until: after(ms) })
        .where("lease_until", ">", after(ms))
        .execute();
    const makeDue = (holder: "is" | "is not", ms: number) =>
      query
        .updateTable("lanes")
        .set({ due_at: after(ms) })
        .where("holder", holder, null)
        .where("due_at", ">", after(ms))
        .execute();
    await shorten("sources", leaseMs);
    await shorten("claims", claimMs);
    await makeDue("is not", leaseMs);
    await makeDue("is", 0);
  }
}
