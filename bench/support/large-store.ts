import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { sql } from "kysely";
import pg from "pg";
import { openDatabase } from "../../dist/store/database/database.js";
import { scratchPath } from "./scratch.js";

export type Kind = "SQLite" | "PostgreSQL";

const SERVER = process.env.SIDEREAL_TEST_POSTGRES;
export const hasPostgres = Boolean(SERVER);

async function administer(statement: string): Promise<void> {
  const client = new pg.Client(SERVER);
  await client.connect();
  await client.query(statement).finally(() => client.end());
}

async function newLocation(kind: Kind) {
  if (kind === "SQLite") {
    const location = scratchPath("store.db");
    return { location, remove: async () => rmSync(location) };
  }
  const name = `bench_${randomUUID().replaceAll("-", "")}`;
  await administer(`create database ${name}`);
  const url = new URL(SERVER!);
  url.pathname = name;
  return { location: url.href, remove: () => administer(`drop database ${name} with (force)`) };
}

/** Few enough for one statement to end within the store's time limit. */
const ROWS_PER_FILL = 100_000;

/** A new store that is filled by SQL, far faster than a daemon could fill it. */
export async function largeStore(kind: Kind) {
  const { location, remove } = await newLocation(kind);

  async function run(...statements: string[]): Promise<Record<string, unknown>[]> {
    const database = await openDatabase(location);
    const execute = (statement: string) => sql.raw<Record<string, unknown>>(statement).execute(database.tables());
    try {
      if (kind === "SQLite") await execute("pragma cache_size = -1000000");
      let rows: Record<string, unknown>[] = [];
      for (const statement of statements) ({ rows } = await execute(statement));
      return rows;
    } finally {
      await database.close();
    }
  }

  return {
    location,
    remove,
    run,
    /** An SQL expression for a message's id. Real ones are hashes, so they too are scattered over the index. */
    newMessageId: kind === "SQLite" ? "'msg_' || lower(hex(randomblob(16)))" : "'msg_' || md5(cast(i as text))",
    /** Each column is an SQL expression of `i`, which counts the rows from 1. */
    async fill(table: string, rows: number, columns: Record<string, string | number>): Promise<void> {
      const statements: string[] = [];
      for (let first = 1; first <= rows; first += ROWS_PER_FILL) {
        const last = Math.min(rows, first + ROWS_PER_FILL - 1);
        statements.push(`
          with recursive numbers(i) as (select cast(${first} as bigint) union all select i + 1 from numbers where i < ${last})
          insert into ${table} (${Object.keys(columns).join()}) select ${Object.values(columns).join()} from numbers`);
      }
      // A server gathers statistics by itself as a table grows, and nothing does for SQLite.
      await run(...statements, ...(kind === "PostgreSQL" ? [`analyze ${table}`] : []));
    },
    count: async (from: string) => Number((await run(`select count(*) as count from ${from}`))[0]?.count),
  };
}

export type LargeStore = Awaited<ReturnType<typeof largeStore>>;
