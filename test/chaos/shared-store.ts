import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import pg from "pg";
import { ThrowawayPostgres } from "./postgres.js";
import { until } from "./until.js";

const LONGEST_WRITE_MS = 500;

/** The replicas' database, seen from outside the product. */
export interface SharedStore {
  readonly location: string;
  rows(statement: string): Promise<any[]>;
  /** Takes it away for a time. */
  interrupt(ms: number, how: "shutdown" | "crash"): Promise<void>;
  /** Whether nobody could write for a while, as when a replica was frozen with the lock of a file. */
  staysLocked(): Promise<boolean>;
  remove(): Promise<void>;
}

export async function postgresStore(): Promise<SharedStore> {
  const cluster = await ThrowawayPostgres.create();
  const pool = new pg.Pool({ connectionString: cluster.url, max: 1 }).on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));
  return {
    location: cluster.url,
    rows: async (statement) => (await pool.query(statement)).rows,
    async interrupt(ms, how) {
      await cluster.stop(how);
      await delay(ms);
      await cluster.start();
    },
    // PostgreSQL ends the transaction of a replica that has fallen silent.
    staysLocked: async () => false,
    remove: () => pool.end().then(() => cluster.remove()),
  };
}

export function sqliteStore(directory: string): SharedStore {
  const location = join(directory, "store.db");
  async function using<T>(work: (file: Sqlite.Database) => T | Promise<T>): Promise<T> {
    const file = new Sqlite(location, { timeout: 0, fileMustExist: true });
    try {
      return await work(file);
    } finally {
      file.close();
    }
  }
  const lock = async (file: Sqlite.Database) => file.exec("begin immediate");
  return {
    location,
    rows: (statement) => using((file) => file.prepare(statement).all()),
    // A file has no server to restart. Another program that keeps the write lock is its nearest thing.
    interrupt: (ms) =>
      using(async (file) => {
        await until(() => lock(file).catch(() => false), 30_000);
        await delay(ms);
      }),
    staysLocked: async () => !(await until(() => using(lock).catch(() => false), LONGEST_WRITE_MS)),
    remove: async () => {},
  };
}
