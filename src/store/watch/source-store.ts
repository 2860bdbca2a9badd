import { type Generated, type Selectable, sql } from "kysely";
import { InputError, SiderealError } from "../../base/errors.js";
import type { LedgerRange } from "../../chain/close-times.js";
import type { LedgerSpan } from "../../chain/ledger/history.js";
import type { GapRecord, SourceLease, SourceProblem, SourceStore } from "../../watch/source/source-store.js";
import type { Database } from "../database/database.js";
import { pageBySeq } from "../database/paging.js";

interface Tables {
  sources: {
    network: string;
    passphrase: string;
    cursor: number;
    tip: number;
    problem: string | null;
    paused: Generated<number>;
    commands: Generated<number>;
    gaps: Generated<number>;
    holder: string | null;
    fence: Generated<number>;
    lease_until: Generated<number>;
    landmarks: string | null;
    dozing: Generated<number>;
    rousings: Generated<number>;
  };
  gaps: {
    seq: Generated<number>;
    network: string;
    from_ledger: number;
    to_ledger: number;
    reason: GapRecord["reason"];
    recorded_at: number;
  };
}

function toGap(row: Selectable<Tables["gaps"]>): GapRecord {
  return { network: row.network, from: row.from_ledger, to: row.to_ledger, reason: row.reason, at: row.recorded_at };
}

function update(database: Database, network: string) {
  return database.tables<Tables>().updateTable("sources").where("network", "=", network);
}

/** A lease that has run out still counts until someone takes it, since nobody else can have written. */
function updateUnder(database: Database, { network, holder, fence }: SourceLease) {
  return update(database, network).where("holder", "=", holder).where("fence", "=", fence);
}

async function recordGap(database: Database, network: string, { from, to }: LedgerSpan, reason: GapRecord["reason"]) {
  await update(database, network)
    .set((row) => ({ gaps: row("gaps", "+", 1) }))
    .execute();
  const row = await database
    .tables<Tables>()
    .insertInto("gaps")
    .values({ network, from_ledger: from, to_ledger: to, reason, recorded_at: database.now })
    .returningAll()
    .executeTakeFirstOrThrow();
  return toGap(row);
}

/** Notes an operator's command. The write also locks the row for the rest of the transaction. */
async function command(database: Database, network: string, change: { paused?: number } = {}) {
  const row = await update(database, network)
    .set((source) => ({ ...change, commands: source("commands", "+", 1) }))
    .returning(["paused", "cursor"])
    .executeTakeFirst();
  if (row) return row;
  throw new SiderealError("source_not_started", `The source of ${network} has not reached an endpoint yet`, {
    retryable: true,
  });
}

export function sourceStore(database: Database): SourceStore {
  const query = database.tables<Tables>();
  const leaseEnd = (leaseMs: number) => sql<number>`${database.now} + ${Math.ceil(leaseMs)}`;
  return {
    async get(network) {
      const row = await query
        .selectFrom("sources")
        .selectAll()
        .select(database.now.as("now"))
        .where("network", "=", network)
        .executeTakeFirst();
      if (!row) return undefined;
      const { passphrase, cursor, tip, commands, rousings, gaps, holder, fence } = row;
      const lease = holder !== null && row.lease_until > row.now ? { network, holder, fence } : undefined;
      const problem = row.problem === null ? undefined : (JSON.parse(row.problem) as SourceProblem);
      const landmarks = row.landmarks === null ? undefined : (JSON.parse(row.landmarks) as LedgerRange);
      const flags = { paused: row.paused === 1, isDozing: row.dozing === 1 };
      return { network, passphrase, cursor, tip, problem, commands, rousings, gaps, lease, landmarks, ...flags };
    },

    async create(network, start) {
      await query
        .insertInto("sources")
        .values({ network, ...start, landmarks: JSON.stringify(start.landmarks) })
        .onConflict((conflict) => conflict.column("network").doNothing())
        .execute();
    },

    async acquire(network, holder, leaseMs, replacing) {
      const row = await update(database, network)
        .set((source) => ({ holder, fence: source("fence", "+", 1), lease_until: leaseEnd(leaseMs), problem: null }))
        .where((source) => {
          const over = source("lease_until", "<=", database.now);
          return replacing === undefined ? over : over.or("holder", "=", replacing);
        })
        .returning("fence")
        .executeTakeFirst();
      return row && { network, holder, fence: row.fence };
    },

    async renew(lease, leaseMs, { tip, problem, isDozing = false, landmarks }) {
      const { numUpdatedRows } = await updateUnder(database, lease)
        .set({ lease_until: leaseEnd(leaseMs), tip, problem: problem ? JSON.stringify(problem) : null })
        .set({ dozing: Number(isDozing), landmarks: JSON.stringify(landmarks) })
        .executeTakeFirst();
      return numUpdatedRows > 0n;
    },

    async release(lease, landmarks) {
      await updateUnder(database, lease)
        .set({ holder: null, lease_until: 0, landmarks: JSON.stringify(landmarks) })
        .execute();
    },

    async rouse(network) {
      await update(database, network)
        .set((source) => ({ rousings: source("rousings", "+", 1) }))
        .execute();
    },

    advance: (lease, { from, through, gap }) =>
      database.transaction(async (transaction) => {
        if (through < from - 1) throw new RangeError(`A batch from ledger ${from} cannot end at ${through}`);
        const { numUpdatedRows } = await updateUnder(transaction, lease)
          .set({ cursor: through, tip: sql`case when tip < ${through} then ${through} else tip end` })
          .where("cursor", "=", from - 1)
          .where("paused", "=", 0)
          .executeTakeFirst();
        if (numUpdatedRows === 0n) {
          const message = `Ledger ${from} of ${lease.network} was not committed: the source is paused, or has moved on`;
          throw new SiderealError("source_fenced", message, { retryable: true });
        }
        if (gap && gap.from <= through) {
          await recordGap(transaction, lease.network, { from: gap.from, to: Math.min(gap.to, through) }, "history");
        }
      }),

    async setPaused(network, paused) {
      await command(database, network, { paused: Number(paused) });
    },

    skip: (network, to) =>
      database.transaction(async (transaction) => {
        const { paused, cursor } = await command(transaction, network);
        if (paused === 0) throw new InputError("source_not_paused", `Pause ${network} before skipping`);
        if (!Number.isSafeInteger(to) || to <= cursor + 1) {
          throw new InputError(
            "invalid_skip",
            `Cannot skip to ledger ${to}: it must lie beyond the next one, ${cursor + 1}`,
          );
        }
        await update(transaction, network)
          .set({ cursor: to - 1 })
          .execute();
        return recordGap(transaction, network, { from: cursor + 1, to: to - 1 }, "skip");
      }),

    gaps({ network, ...page }) {
      const all = query.selectFrom("gaps").selectAll();
      return pageBySeq(network === undefined ? all : all.where("network", "=", network), page, toGap);
    },
  };
}
