import { sql } from "kysely";
import { expect, test } from "vitest";
import { copyStore } from "../../src/store/copy-store.js";
import { runCli } from "../support/cli.js";
import { postgresLocation, testDatabase } from "../support/database.js";
import { folderOf, plainLedger, range, storeObjects } from "../support/exports.js";

// Behind a pooler, each transaction may get another session, which other programs use too.

test("a replica that freezes inside a transaction loses its locks, and its work is not committed", async () => {
  const location = await postgresLocation();
  const [frozen, other] = [await testDatabase({ location }), await testDatabase({ location })];
  const write = (database, padding) => database.tables().insertInto("write_probes").values({ padding }).execute();

  const woken = frozen.exclusively("turn", async (transaction) => {
    await write(transaction, "frozen");
    await other.exclusively("turn", (next) => write(next, "other"));
  });

  await expect(woken).rejects.toThrow();
  expect(await frozen.tables().selectFrom("write_probes").select("padding").execute()).toEqual([{ padding: "other" }]);
});

test("migrating, a distributed backfill and a copy leave no setting, lock, cursor or statement in a session", async () => {
  const location = await postgresLocation();
  const folder = folderOf(storeObjects(range(1000, 1039).map(plainLedger)));
  const flags = ["--from", "1000", "--to", "1039", "--window", "5", "--job-ledgers", "10", "--distributed"];
  expect(await runCli(["backfill", folder, ...flags, "--store", location])).toMatchObject({ code: 0 });
  await copyStore(location, await postgresLocation());

  const database = await testDatabase({ location });
  const leftovers = sql`
    select name from pg_settings where source = 'session' and setting <> reset_val
    union all select name from pg_prepared_statements
    union all select name from pg_cursors where name <> ''
    union all select locktype from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()`;
  // More turns than the pooler has sessions.
  for (let turn = 0; turn < 25; turn++) expect((await leftovers.execute(database.tables())).rows).toEqual([]);
});
