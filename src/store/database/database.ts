import { Kysely, type RawBuilder, sql } from "kysely";
import type { Clock } from "../../base/clock.js";
import { messageOf, SiderealError } from "../../base/errors.js";
import { checkLocation, isPostgresUrl, storeName } from "./location.js";
import { formatOf, migrate } from "./migrate.js";

/** PostgreSQL's code for a wait that passed `lock_timeout`. */
const LOCK_NOT_AVAILABLE = "55P03";
/** Five waits of 3 s outlast a frozen replica, which keeps its locks for 5 s. */
const TRIES_FOR_A_LOCK = 5;

export const isLockTimeout = (error: unknown): boolean => Object(error).code === LOCK_NOT_AVAILABLE;

/** A connection to the store, or a transaction on it. The same queries run on SQLite and PostgreSQL. */
export class Database {
  constructor(
    private readonly query: Kysely<unknown>,
    readonly dialect: "sqlite" | "postgres",
    private readonly clock?: Pick<Clock, "now">,
  ) {}

  /** A query builder over the tables that one part of the store declares. */
  tables<Tables>(): Kysely<Tables> {
    return this.query as Kysely<Tables>;
  }

  /** Unix milliseconds on the database's clock, the only one that replicas agree on. */
  get now(): RawBuilder<number> {
    if (this.clock) return sql`cast(${Math.round(this.clock.now())} as bigint)`;
    return this.dialect === "sqlite"
      ? sql`cast(unixepoch('subsec') * 1000 as integer)`
      : sql`cast(extract(epoch from clock_timestamp()) * 1000 as bigint)`;
  }

  /** Joins the transaction that this already is, if it is one. Inside, use only the argument, and no network. */
  transaction<T>(work: (transaction: Database) => Promise<T>): Promise<T> {
    if (this.query.isTransaction) return work(this);
    return this.query.transaction().execute((query) => work(new Database(query, this.dialect, this.clock)));
  }

  /** A transaction that excludes every other under the same name. SQLite's exclude one another anyway. */
  exclusively<T>(name: string, work: (transaction: Database) => Promise<T>): Promise<T> {
    return this.transaction(async (transaction) => {
      if (this.dialect === "postgres") {
        await sql`select pg_advisory_xact_lock(hashtextextended(${name}, 0))`.execute(transaction.query);
      }
      return work(transaction);
    });
  }

  /**
   * A transaction that no loop would try again, as for a start, an edit or a person's order. It is begun anew if it
   * gave up waiting for a lock, so `work` must be safe to repeat.
   */
  async insistently<T>(work: (transaction: Database) => Promise<T>): Promise<T> {
    if (this.query.isTransaction) return work(this);
    for (let tries = 1; ; tries++) {
      try {
        return await this.transaction(work);
      } catch (cause) {
        if (!isLockTimeout(cause)) throw cause;
        if (tries < TRIES_FOR_A_LOCK) continue;
        const hint = "Nothing was changed. Look for an open transaction in pg_stat_activity, and try again.";
        const message = "Another connection keeps a lock in the store";
        throw new SiderealError("store_unavailable", message, { hint, retryable: true, cause });
      }
    }
  }

  close(): Promise<void> {
    return this.query.destroy();
  }
}

/**
 * A text column, to be tested on rows that a list of keys picks. SQLite guesses that few rows share an indexed value,
 * so given the bare column it would read all that do, a whole backlog, and not look up the keys.
 */
export const unindexed = (column: string) => sql<string>`(${sql.ref(column)} || '')`;

/**
 * Goes after the `insert` or `update` of many rows in a transaction. SQLite otherwise copies each page before changing
 * it, so as to undo that statement alone. An error must then end the transaction, as any does on PostgreSQL. A statement
 * that calls a function has its pages copied all the same.
 */
export const withoutUndo = ({ dialect }: Database) => (dialect === "sqlite" ? "or fail" : "");

export interface OpenOptions {
  /** Refuse to create a SQLite file. */
  mustExist?: boolean;
  /** Takes the store as it is: nothing is migrated, and on SQLite a transaction only reads and holds up no writer. */
  readOnly?: boolean;
  /** The format to bring it to. Default: the current one. */
  format?: number;
  /** Told when a query fails for a reason that is not the query's, such as a full disk or a lost connection. */
  onOutage?: (error: Error) => void;
  /** Stands in for the database's clock. */
  clock?: Pick<Clock, "now">;
}

export function cannotOpen(location: string, cause: unknown): SiderealError {
  const message = `Cannot open ${storeName(location)}: ${messageOf(cause)}`;
  return new SiderealError("store_unavailable", message, { retryable: true, cause });
}

/** PostgreSQL's code for a table that does not exist. */
const NO_TABLE = "42P01";

/** Whether `openDatabase` failed to read a PostgreSQL database because no store has been made in it yet. */
export function isUnmade(error: unknown): boolean {
  return Object(Object(error).cause).code === NO_TABLE;
}

/** Opens a SQLite file or a `postgres://` URL, and brings it to the current format. */
export async function openDatabase(location: string, options: OpenOptions = {}): Promise<Database> {
  checkLocation(location);
  const postgres = isPostgresUrl(location);
  const { onOutage = () => {} } = options;
  let database: Database | undefined;
  try {
    const dialect = postgres
      ? (await import("./postgres-dialect.js")).postgresDialect(location, onOutage)
      : (await import("./sqlite-dialect.js")).sqliteDialect(location, { ...options, onOutage });
    database = new Database(new Kysely({ dialect }), postgres ? "postgres" : "sqlite", options.clock);
    await (options.readOnly ? formatOf(database) : migrate(database, options.format));
    return database;
  } catch (cause) {
    await database?.close();
    if (cause instanceof SiderealError) throw cause;
    throw cannotOpen(location, cause);
  }
}
