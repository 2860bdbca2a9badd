import { randomUUID } from "node:crypto";
import { join } from "node:path";
import pg from "pg";
import { onTestFinished } from "vitest";
import { type OpenOptions, openDatabase } from "../../src/store/database/database.js";
import { tempDir } from "./temp-dir.js";

async function administer(url: string, statement: string) {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(statement).finally(() => client.end());
}

/** A new, empty PostgreSQL database, dropped after the test. */
export async function postgresLocation() {
  const server = process.env.SIDEREAL_TEST_POSTGRES;
  if (!server) throw new Error("Set SIDEREAL_TEST_POSTGRES to the URL of a server on which tests may create databases");
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  await administer(server, `create database ${name}`);
  onTestFinished(() => administer(server, `drop database ${name} with (force)`));
  const url = new URL(server);
  url.pathname = name;
  return url.href;
}

/** Where this test's store goes: a SQLite file, or PostgreSQL under `npm run test:cluster`. */
export async function storeLocation() {
  return process.env.SIDEREAL_TEST_STORE === "postgres" ? postgresLocation() : join(tempDir(), "store.db");
}

/** Opens a store that closes after the test. Pass a location to open the same one twice. */
export async function testDatabase(options: OpenOptions & { location?: string } = {}) {
  const database = await openDatabase(options.location ?? (await storeLocation()), options);
  onTestFinished(() => database.close());
  return database;
}
