import { join } from "node:path";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { eventually, testDaemon } from "../../../test/support/daemon.js";
import { pingStage, readiness } from "../../../test/support/outage.js";
import { tempDir } from "../../../test/support/temp-dir.js";
import { sourceStore } from "../../store/watch/source-store.js";

/** Stops the store from growing. A small row may still fit in a page, so one in `table` is made to need new ones. */
async function fillUpAt(table) {
  const stage = await pingStage(join(tempDir(), "store.db"));
  const engine = await testDaemon(stage.sandbox, stage.config, { env: stage.env });
  const { database } = engine.daemon.context;
  const run = (statement) => sql.raw(statement).execute(database.tables());
  await engine.caughtUp();
  await run("create table ballast (bytes)");
  await run(`create trigger heavy after insert on ${table} begin insert into ballast values (zeroblob(99999)); end`);
  await run("pragma max_page_count = 1");
  return { ...stage, ...engine, database, makeRoom: () => run("pragma max_page_count = 100000") };
}

test("with no room for an alert the cursor stays, and with room again nothing is lost", async () => {
  const { sandbox, ping, url, problems, database, alerted, makeRoom, allAnswered } = await fillUpAt("messages");
  const before = sandbox.latest.sequence;
  await ping();
  await eventually(problems).toContain("store: database or disk is full");
  expect(await readiness(url)).toBe(503);
  expect(await sourceStore(database).get("local")).toMatchObject({ cursor: before });
  expect(alerted()).toBe(0);
  await makeRoom();
  await allAnswered();
  await eventually(() => readiness(url)).toBe(200);
});

test("with no room in the journal nothing is sent, though reads work, and with room again it is sent once", async () => {
  const { ping, url, problems, alerted, sent, makeRoom, allAnswered } = await fillUpAt("submissions");
  await ping();
  await eventually(problems).toContain("store: database or disk is full");
  await eventually(alerted).toBe(1);
  expect(await readiness(url)).toBe(503);
  expect(sent()).toBe(0);
  await makeRoom();
  await allAnswered();
  await eventually(() => readiness(url)).toBe(200);
});
