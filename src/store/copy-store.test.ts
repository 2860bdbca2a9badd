import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { runCli } from "../../test/support/cli.js";
import { storeLocation, testDatabase } from "../../test/support/database.js";
import { tempDir } from "../../test/support/temp-dir.js";
import { ResourceStore } from "./app/resource-store.js";
import { copyStore } from "./copy-store.js";
import { formatOf } from "./database/migrate.js";
import { sourceStore } from "./watch/source-store.js";

const newFile = () => join(tempDir(), "copy.db");
const tablesOf = async (database) =>
  (await database.tables().introspection.getTables()).filter(({ name }) => name !== "migrations");

async function contents(database) {
  const tables = {};
  for (const { name, columns } of await tablesOf(database)) {
    const rows = await database
      .tables()
      .selectFrom(name)
      .select(columns.map((column) => column.name).sort())
      .execute();
    tables[name] = rows.map((row) => JSON.stringify(row)).sort();
  }
  return tables;
}

/** Two rows in every table, and in `resources` several pages of them, the last of which was deleted. */
async function fill(database) {
  const query = database.tables();
  for (const { name, columns } of await tablesOf(database)) {
    const value = (column, row) => (column.dataType.toLowerCase() === "text" ? `${row} é'"\\😀` : 2 ** 40 + row);
    const given = columns.filter((column) => column.name !== "seq");
    const rows = Array.from({ length: name === "resources" ? 1_200 : 2 }, (_, row) =>
      Object.fromEntries(
        given.map((column) => [column.name, column.name === "problem" && row ? null : value(column, row)]),
      ),
    );
    await query.insertInto(name).values(rows).execute();
  }
  await query.deleteFrom("resources").where("seq", "=", 1_200).execute();
}

test("every row survives the way there and back, and no number is used again", async () => {
  const [start, middle, end] = [newFile(), await storeLocation(), newFile()];
  const original = await testDatabase({ location: start });
  await fill(original);
  await copyStore(start, middle);
  await copyStore(middle, end);
  for (const location of [middle, end]) {
    const copy = await testDatabase({ location });
    expect(await contents(copy)).toEqual(await contents(original));
    await new ResourceStore(copy).write({ kind: "sinks", id: "new", body: {} });
    expect(await new ResourceStore(copy).version()).toBe("1201/1200");
  }
  expect(statSync(end).mode & 0o077).toBe(0);
});

test("a copy of a store that is being written shows one moment of it", async () => {
  const [start, middle, end] = [newFile(), await storeLocation(), newFile()];
  for (const [from, to] of [
    [start, middle],
    [middle, end],
  ]) {
    const database = await testDatabase({ location: from });
    let writing = true;
    const writePair = () =>
      database.transaction(async (transaction) => {
        await sql`insert into gaps (network, from_ledger, to_ledger, reason, recorded_at) values ('n', 1, 1, 'skip', 0)`.execute(
          transaction.tables(),
        );
        await sql`insert into write_probes values ('pair')`.execute(transaction.tables());
      });
    await writePair();
    const writer = (async () => {
      while (writing) await writePair().then(() => new Promise(setImmediate));
    })();
    await copyStore(from, to).finally(() => (writing = false));
    await writer;
    const { gaps, write_probes: halves } = await contents(await testDatabase({ location: to }));
    expect(gaps.length).toBeGreaterThan(0);
    expect(halves).toHaveLength(gaps.length);
  }
});

test("an older store is copied in its own format, and left in it", async () => {
  const [from, to] = [newFile(), await storeLocation()];
  const original = await testDatabase({ location: from, format: 2 });
  await copyStore(from, to);
  expect(await formatOf(original)).toBe(2);
  expect(await formatOf(await testDatabase({ location: to, readOnly: true }))).toBe(2);
});

test("a store that is in use is not overwritten", async () => {
  const [from, to] = [newFile(), await storeLocation()];
  await fill(await testDatabase({ location: from }));
  const target = await testDatabase({ location: to });
  await new ResourceStore(target).write({ kind: "sinks", id: "kept", body: {} });
  const before = await contents(target);
  for (const original of [from, to]) {
    await expect(copyStore(original, to)).rejects.toMatchObject({ code: "store_not_empty" });
  }
  expect(await contents(target)).toEqual(before);
});

test("what is missing, no store, or from a newer version is refused, and nothing is made", async () => {
  const [missing, text, newer, to] = [newFile(), newFile(), newFile(), newFile()];
  writeFileSync(text, "store: sidereal.db\n");
  await sql`insert into migrations values (999, 0)`.execute((await testDatabase({ location: newer })).tables());
  await expect(copyStore(missing, to)).rejects.toThrow(`Cannot open the store ${missing}`);
  await expect(copyStore(text, to)).rejects.toThrow("not a database");
  await expect(copyStore(newer, to)).rejects.toMatchObject({ code: "store_too_new" });
  await expect(copyStore(newer, "postgress://me:hunter2@127.0.0.1/db")).rejects.toThrow(/not a postgress:\/\/ URL$/);
  expect([...readdirSync(dirname(missing)), ...readdirSync(dirname(to))]).toEqual([]);
  expect(readFileSync(text, "utf8")).toBe("store: sidereal.db\n");
});

test("the command warns that a daemon still has the original", async () => {
  const [from, to] = [newFile(), await storeLocation()];
  const sources = sourceStore(await testDatabase({ location: from }));
  await sources.create("local", { passphrase: "p", cursor: 41, tip: 42 });
  await sources.acquire("local", "someone", 600_000);
  const { code, stderr } = await runCli(["store", "copy", from, to]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining("A daemon is using the original") });
  expect(stderr).not.toContain("postgres://");
  expect(await sourceStore(await testDatabase({ location: to })).get("local")).toMatchObject({ cursor: 41 });
});
