import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { open, rename, rm } from "node:fs/promises";
import { sql } from "kysely";
import { InputError, messageOf, SiderealError } from "../base/errors.js";
import { type Database, type OpenOptions, openDatabase } from "./database/database.js";
import { checkLocation, isPostgresUrl, storeName } from "./database/location.js";
import { formatOf, migrate } from "./database/migrate.js";
import { FILE_ENDINGS } from "./database/private-files.js";

type Row = Record<string, unknown>;
type Tables = Record<string, Row>;

const ROWS_PER_STATEMENT = 500;

async function using<T>(location: string, options: OpenOptions, work: (database: Database) => Promise<T>): Promise<T> {
  const database = await openDatabase(location, options);
  return work(database).finally(() => database.close());
}

/** A PostgreSQL database may hold other tables too, so the list comes from a new store of the same format. */
function tablesOf(format: number): Promise<{ name: string; numbered: boolean }[]> {
  return using(":memory:", { format }, async (model) =>
    (await model.tables().introspection.getTables())
      .filter(({ name }) => name !== "migrations")
      .map(({ name, columns }) => ({ name, numbered: columns.some((column) => column.name === "seq") })),
  );
}

async function* pagesOf(snapshot: Database, table: string): AsyncGenerator<Row[]> {
  const query = snapshot.tables();
  if (snapshot.dialect === "postgres") {
    await sql`declare pages cursor for select * from ${sql.table(table)}`.execute(query);
    for (;;) {
      const { rows } = await sql<Row>`fetch ${sql.lit(ROWS_PER_STATEMENT)} from pages`.execute(query);
      if (rows.length === 0) break;
      yield rows;
    }
    await sql`close pages`.execute(query);
    return;
  }
  for (let after: unknown = 0; ; ) {
    const { rows } = await sql<Row>`select rowid as _place, * from ${sql.table(table)}
      where rowid > ${after} order by rowid limit ${ROWS_PER_STATEMENT}`.execute(query);
    if (rows.length === 0) return;
    after = rows.at(-1)?._place;
    yield rows.map(({ _place, ...row }) => row);
  }
}

/** The counter can be ahead of the rows that are left, and a number is never used twice. */
async function copyCounter(from: Database, to: Database, table: string): Promise<void> {
  const read =
    from.dialect === "sqlite"
      ? sql<Row>`select seq from sqlite_sequence where name = ${table}`
      : sql<Row>`select last_value as seq from ${sql.table(`${table}_seq_seq`)} where is_called`;
  const last = (await read.execute(from.tables())).rows[0]?.seq;
  if (!last) return;
  if (to.dialect === "postgres") {
    await sql`select setval(pg_get_serial_sequence(${table}, 'seq'), ${last})`.execute(to.tables());
    return;
  }
  await sql`delete from sqlite_sequence where name = ${table}`.execute(to.tables());
  await sql`insert into sqlite_sequence values (${table}, cast(${last} as integer))`.execute(to.tables());
}

/** Reads one moment of `source`, and writes it in one transaction. */
async function copyRows(source: Database, to: string): Promise<void> {
  const inUse = () =>
    new InputError("store_not_empty", "The target store is already in use", { hint: "Copy into a new database." });
  const format = await formatOf(source);
  const tables = await tablesOf(format);
  const copy = async (snapshot: Database, target: Database) => {
    const query = target.tables<Tables>();
    await migrate(target, format);
    if ((await formatOf(target)) !== format) throw inUse();
    for (const { name } of tables) {
      if (await query.selectFrom(name).selectAll().limit(1).executeTakeFirst()) throw inUse();
    }
    for (const { name, numbered } of tables) {
      for await (const rows of pagesOf(snapshot, name)) await query.insertInto(name).values(rows).execute();
      if (numbered) await copyCounter(snapshot, target, name);
    }
  };
  await using(to, { format: 0 }, (database) =>
    source.transaction((snapshot) =>
      database.transaction(async (target) => {
        if (snapshot.dialect === "postgres") {
          await sql`set transaction isolation level repeatable read, read only`.execute(snapshot.tables());
        }
        // Each side waits for the other.
        for (const side of [snapshot, target].filter(({ dialect }) => dialect === "postgres")) {
          await sql`set local idle_in_transaction_session_timeout = 0`.execute(side.tables());
        }
        await copy(snapshot, target);
      }),
    ),
  );
}

/** The file appears whole or not at all. Only its owner may read it, since a store can hold sinks' secrets. */
async function copyToFile(source: Database, path: string): Promise<void> {
  if ([path, `${path}-wal`].some((name) => existsSync(name))) {
    const taken = existsSync(path) ? path : `${path}-wal`;
    throw new InputError("store_not_empty", `${taken} already exists`, { hint: "Copy to a new file." });
  }
  const partial = `${path}.${randomBytes(4).toString("hex")}.partial`;
  const file = await open(partial, "wx", 0o600);
  try {
    await (source.dialect === "sqlite"
      ? sql`vacuum into ${partial}`.execute(source.tables())
      : copyRows(source, partial));
    await file.sync().finally(() => file.close());
    await rename(partial, path);
  } finally {
    await file.close();
    for (const ending of FILE_ENDINGS) await rm(partial + ending, { force: true });
  }
}

/**
 * Copies a store as it is at one moment, while daemons go on using it. The original is only read, and the copy keeps
 * its format. Gives whether a daemon held one of its sources.
 */
export async function copyStore(from: string, to: string): Promise<{ live: boolean }> {
  checkLocation(to);
  return using(from, { mustExist: true, readOnly: true }, async (source) => {
    try {
      await (isPostgresUrl(to) ? copyRows(source, to) : copyToFile(source, to));
    } catch (cause) {
      if (cause instanceof SiderealError) throw cause;
      throw new SiderealError("copy_failed", `Nothing was copied to ${storeName(to)}: ${messageOf(cause)}`, { cause });
    }
    const held = source.tables<Tables>().selectFrom("sources").selectAll().where("lease_until", ">", source.now);
    return { live: (await held.executeTakeFirst()) !== undefined };
  });
}
