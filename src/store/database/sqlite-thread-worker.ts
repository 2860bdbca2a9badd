import { CompiledQuery, type DatabaseConnection, type Driver } from "kysely";
import { messageOf } from "../../base/errors.js";
import { sqliteDialect } from "./sqlite-dialect.js";

export type Statement = Pick<CompiledQuery, "sql" | "parameters">;

let opened: { driver: Driver; connection: DatabaseConnection } | undefined;

/** SQLite's own errors lose their message on the way to another thread. */
function rethrow(error: unknown): never {
  throw new Error(messageOf(error));
}

async function withConnection<T>(work: (driver: Driver, connection: DatabaseConnection) => Promise<T>): Promise<T> {
  // A thread that has crashed is replaced, and the new one must not go on outside the transaction.
  if (!opened) throw new Error("The store's thread has lost its connection");
  return work(opened.driver, opened.connection).catch(rethrow);
}

export async function open(path: string): Promise<void> {
  try {
    const driver = sqliteDialect(path, { mustExist: true, onOutage() {} }).createDriver();
    await driver.init();
    opened = { driver, connection: await driver.acquireConnection() };
    // A statement of many rows saves each page before it changes it, by default in a temporary file.
    await opened.connection.executeQuery(CompiledQuery.raw("pragma temp_store = memory"));
  } catch (error) {
    rethrow(error);
  }
}

export const begin = () => withConnection((driver, connection) => driver.beginTransaction(connection, {}));
export const commit = () => withConnection((driver, connection) => driver.commitTransaction(connection));
export const rollback = () => withConnection((driver, connection) => driver.rollbackTransaction(connection));

export const execute = ({ sql, parameters }: Statement) =>
  withConnection((_driver, connection) => connection.executeQuery(CompiledQuery.raw(sql, [...parameters])));

export const close = () =>
  withConnection(async (driver, connection) => {
    // The log has grown to the size of the transaction. If it cannot be emptied now, a later commit does it.
    await connection.executeQuery(CompiledQuery.raw("pragma wal_checkpoint(truncate)")).catch(() => "left for later");
    opened = undefined;
    await driver.destroy();
  });
