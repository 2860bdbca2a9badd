import { type DatabaseConnection, type Driver, Kysely } from "kysely";
import { Piscina } from "piscina";
import { Database } from "./database.js";
import { dialectOver, neverStream } from "./sqlite-dialect.js";
import type { Statement } from "./sqlite-thread-worker.js";

/** The same file from src/ and from dist/. */
const WORKER = new URL("../../../dist/store/database/sqlite-thread-worker.js", import.meta.url).href;

function driverOn(thread: Piscina): Driver {
  const call = (name: string, statement?: Statement) => thread.run(statement, { name });
  const connection: DatabaseConnection = {
    executeQuery: ({ sql, parameters }) => call("execute", { sql, parameters }),
    streamQuery: neverStream,
  };
  return {
    init: () =>
      call("open").catch(async (error: unknown) => {
        await thread.destroy();
        throw error;
      }),
    acquireConnection: async () => connection,
    releaseConnection: async () => {},
    beginTransaction: () => call("begin"),
    commitTransaction: () => call("commit"),
    rollbackTransaction: () => call("rollback"),
    destroy: () => call("close").finally(() => thread.destroy()),
  };
}

/** Another connection to a SQLite file, for one caller. It lives in a thread of its own until it is closed. */
export function openOnThread(path: string): Database {
  const thread = new Piscina({
    filename: WORKER,
    name: "execute",
    minThreads: 1,
    maxThreads: 1,
    workerData: path,
    resourceLimits: { maxYoungGenerationSizeMb: 8 },
  });
  return new Database(new Kysely({ dialect: dialectOver(() => driverOn(thread)) }), "sqlite");
}
