import { type DatabaseConnection, type Driver, Kysely } from "kysely";
import { Piscina } from "piscina";
import { Database } from "./database.js";
import { dialectOver, neverStream } from "./sqlite-dialect.js";
import type { Statement } from "./sqlite-thread-worker.js";

/** The same file from src/ and from dist/. */
const WORKER = new URL("../../../dist/store/database/sqlite-thread-worker.js", import.meta.url).href;

/** A thread takes longer to start than a busy ledger to write, so it is kept until the next ledger has had time to come. */
const KEPT_MS = 10_000;

/** A thread that has no connection. It does not keep the process alive. */
let spare: { thread: Piscina; expiry: NodeJS.Timeout } | undefined;

function takeThread(): Piscina {
  const kept = spare;
  spare = undefined;
  clearTimeout(kept?.expiry);
  const resourceLimits = { maxYoungGenerationSizeMb: 8 };
  return (
    kept?.thread ?? new Piscina({ filename: WORKER, name: "execute", minThreads: 1, maxThreads: 1, resourceLimits })
  );
}

async function keep(thread: Piscina): Promise<void> {
  if (spare) return thread.destroy();
  spare = { thread, expiry: setTimeout(() => void takeThread().destroy(), KEPT_MS).unref() };
}

function driverOn(thread: Piscina, path: string): Driver {
  const call = (name: string, argument?: Statement | string) => thread.run(argument, { name });
  const discard = async (error: unknown) => {
    await thread.destroy();
    throw error;
  };
  const connection: DatabaseConnection = {
    executeQuery: ({ sql, parameters }) => call("execute", { sql, parameters }),
    streamQuery: neverStream,
  };
  return {
    init: () => call("open", path).catch(discard),
    acquireConnection: async () => connection,
    releaseConnection: async () => {},
    beginTransaction: () => call("begin"),
    commitTransaction: () => call("commit"),
    rollbackTransaction: () => call("rollback"),
    destroy: () => call("close").then(() => keep(thread), discard),
  };
}

/** Another connection to a SQLite file, for one caller. It lives in a thread of its own until it is closed. */
export function openOnThread(path: string): Database {
  return new Database(new Kysely({ dialect: dialectOver(() => driverOn(takeThread(), path)) }), "sqlite");
}
