import { sql } from "kysely";
import { expect, test } from "vitest";
import { storeLocation, testDatabase } from "../../../test/support/database.js";
import { openDatabase } from "./database.js";
import { STORE_FORMAT } from "./migrate.js";

const applied = async (database) =>
  (await sql`select * from migrations order by number`.execute(database.tables())).rows;

test("replicas that start together migrate once", async () => {
  const location = await storeLocation();
  const [first] = await Promise.all([1, 2, 3].map(() => testDatabase({ location })));
  expect((await applied(first)).map((row) => row.number)).toEqual(
    Array.from({ length: STORE_FORMAT }, (_, at) => at + 1),
  );
});

test("a store from a newer version is refused untouched", async () => {
  const location = await storeLocation();
  const database = await testDatabase({ location });
  await sql`insert into migrations values (999, 0)`.execute(database.tables());
  const before = await applied(database);
  await expect(openDatabase(location)).rejects.toMatchObject({
    code: "store_too_new",
    message: expect.stringContaining("format 999"),
  });
  expect(await applied(database)).toEqual(before);
});

test("a transaction that throws leaves nothing behind", async () => {
  const database = await testDatabase();
  const attempt = database.transaction(async (transaction) => {
    await sql`delete from migrations`.execute(transaction.tables());
    throw new Error("halfway");
  });
  await expect(attempt).rejects.toThrow("halfway");
  expect(await applied(database)).toHaveLength(STORE_FORMAT);
});

test("text with a NUL in it can be stored and looked for", async () => {
  const query = (await testDatabase()).tables();
  await sql`insert into write_probes values (${"a\0b"})`.execute(query);
  expect((await sql`select 1 from write_probes where padding = ${"a\0b"}`.execute(query)).rows).toHaveLength(1);
  expect((await sql`select 1 from write_probes where padding = ${"a"}`.execute(query)).rows).toEqual([]);
});
