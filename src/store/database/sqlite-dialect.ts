import { setTimeout as delay } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import {
  CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  type Driver,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from "kysely";
import { LRUCache } from "lru-cache";
import { getOrAdd } from "../../base/get-or-add.js";
import { createPrivately, tighten } from "./private-files.js";

const BUSY_LIMIT_MS = 15_000;
const CACHED_STATEMENTS = 500;
const OUTAGE_CODES = /^SQLITE_(BUSY|FULL|IOERR|READONLY|CANTOPEN|CORRUPT)/;

interface SqliteOptions {
  mustExist?: boolean;
  readOnly?: boolean;
  onOutage: (error: Error) => void;
}

/** Waits for another process's write lock without blocking the event loop, as SQLite's own timeout would. */
async function whenFree<T>(work: () => T): Promise<T> {
  const deadline = performance.now() + BUSY_LIMIT_MS;
  for (let pause = 1; ; pause = Math.min(pause + 1, 10)) {
    try {
      return work();
    } catch (error) {
      const busy = error instanceof Sqlite.SqliteError && error.code.startsWith("SQLITE_BUSY");
      if (!busy || performance.now() > deadline) throw error;
      await delay(pause);
    }
  }
}

class Connection implements DatabaseConnection {
  private readonly statements = new LRUCache<string, Sqlite.Statement>({ max: CACHED_STATEMENTS });

  constructor(
    private readonly file: Sqlite.Database,
    private readonly onOutage: SqliteOptions["onOutage"],
  ) {}

  executeQuery<R>({ sql, parameters }: CompiledQuery): Promise<QueryResult<R>> {
    return whenFree(() => {
      const statement = getOrAdd(this.statements, sql, () => this.file.prepare(sql));
      if (statement.reader) return { rows: statement.all(parameters) as R[] };
      return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
    }).catch((error: unknown) => {
      if (error instanceof Sqlite.SqliteError && OUTAGE_CODES.test(error.code)) this.onOutage(error);
      throw error;
    });
  }

  readonly streamQuery = neverStream;
}

export function neverStream(): never {
  throw new Error("The store pages its reads and does not stream them");
}

/** One connection, lent to one caller at a time. */
function driver(file: Sqlite.Database, { readOnly, onOutage }: SqliteOptions): Driver {
  const connection = new Connection(file, onOutage);
  const run = async (sql: string) => {
    await connection.executeQuery(CompiledQuery.raw(sql));
  };
  // Kysely acquires and releases in two calls. Fitting p-limit to that makes a small query a sixth slower.
  const waiting: (() => void)[] = [];
  let lent = false;
  return {
    async init() {
      if (readOnly) return;
      await run("pragma journal_mode = wal");
      // A journalled transaction has to outlive a power cut, or its window could be fired twice.
      await run("pragma synchronous = full");
    },
    async acquireConnection() {
      if (lent) await new Promise<void>((resolve) => waiting.push(resolve));
      lent = true;
      return connection;
    },
    async releaseConnection() {
      const next = waiting.shift();
      if (next) next();
      else lent = false;
    },
    // A deferred transaction that reads and then writes fails outright once another process has written.
    beginTransaction: () => run(readOnly ? "begin" : "begin immediate"),
    commitTransaction: () => run("commit"),
    // SQLite has already rolled back after some errors, a full disk among them.
    rollbackTransaction: async () => (file.inTransaction ? run("rollback") : undefined),
    destroy: async () => void file.close(),
  };
}

/** A mistyped path, or a link, may lead to a file that is not ours to change. */
function isDatabase(path: string): boolean {
  let file: Sqlite.Database | undefined;
  try {
    file = new Sqlite(path, { timeout: 0, fileMustExist: true });
    file.pragma("schema_version");
    return true;
  } catch (error) {
    return error instanceof Sqlite.SqliteError && error.code !== "SQLITE_NOTADB";
  } finally {
    file?.close();
  }
}

export function sqliteDialect(location: string, options: SqliteOptions): Dialect {
  // better-sqlite3 trims the name that it is given.
  const path = location.trim();
  if (path !== ":memory:") {
    if (!options.mustExist) createPrivately(path);
    tighten(path, () => isDatabase(path));
  }
  const file = new Sqlite(path, { timeout: 0, fileMustExist: options.mustExist ?? false });
  return dialectOver(() => driver(file, options));
}

/** SQLite's SQL, sent through a driver of ours. */
export function dialectOver(createDriver: () => Driver): Dialect {
  return {
    createDriver,
    createAdapter: () => new SqliteAdapter(),
    createQueryCompiler: () => new SqliteQueryCompiler(),
    createIntrospector: (query) => new SqliteIntrospector(query),
  };
}
