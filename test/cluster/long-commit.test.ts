import { sql } from "kysely";
import { expect, test } from "vitest";
import { appendPieces } from "../../src/store/notify/outbox-append.js";
import { OutboxHistory } from "../../src/store/notify/outbox-history.js";
import { OutboxStore } from "../../src/store/notify/outbox-store.js";
import { sourceStore } from "../../src/store/watch/source-store.js";
import { alert } from "../support/alerts.js";
import { burstStage } from "../support/burst.js";
import { eventually, testDaemon } from "../support/daemon.js";
import { postgresLocation, testDatabase } from "../support/database.js";
import { testReceiver } from "../support/receiver.js";

const rows = async (database, statement: string) => (await sql.raw(statement).execute(database.tables())).rows;
const waiters = (database) =>
  rows(
    database,
    "select query_start from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'",
  );

/** Does `meanwhile` while a daemon's commit of 30 alerts stands still, half done. */
async function duringCommit(meanwhile: (database) => Promise<void>) {
  const { sandbox, monitors, emit } = await burstStage(3, { notify: ["hook"] });
  const store = await postgresLocation();
  const sinks = { hook: { type: "webhook", url: (await testReceiver()).url } };
  const engine = await testDaemon(sandbox, { store, sinks, monitors });
  await engine.caughtUp();
  const database = await testDatabase({ location: store });
  await database.transaction(async (holder) => {
    await rows(holder, "set local idle_in_transaction_session_timeout = 0; lock deliveries in share mode");
    await emit(10);
    await eventually(() => waiters(database)).not.toEqual([]);
    await meanwhile(database);
  });
  return { engine, stored: async () => (await rows(database, "select count(*) from messages"))[0].count };
}

test("the source's lease is renewed while a ledger's alerts are being written", async () => {
  const { engine, stored } = await duringCommit(async (database) => {
    const leaseEnd = async () => (await rows(database, "select lease_until from sources"))[0].lease_until;
    const before = await leaseEnd();
    await eventually(leaseEnd).toBeGreaterThan(before);
  });
  await engine.caughtUp();
  expect(await stored()).toBe(30);
});

test("a source that is paused while a ledger's alerts are being written stores none of them", async () => {
  const { engine, stored } = await duringCommit((database) => sourceStore(database).setPaused("local", true));
  await engine.stop();
  expect(await stored()).toBe(0);
});

test("during a long commit, lanes are taken, and notices wait on one connection without timing out", async () => {
  const database = await testDatabase({ location: await postgresLocation() });
  const outbox = new OutboxStore(database);
  const entry = (ledger: number) => ({ message: alert(ledger), sinks: ["hook"] });
  await outbox.append([entry(1)]);
  let waiting: Promise<unknown> | undefined;
  await database.transaction(async (long) => {
    await rows(long, "set local idle_in_transaction_session_timeout = 0");
    await appendPieces(long, [[{ message: alert(2), sinks: [] }]]);
    // More than the pool has connections.
    waiting = Promise.all(Array.from({ length: 20 }, (_, index) => outbox.append([entry(3 + index)])));
    const waits = new Set();
    await eventually(async () => {
      for (const { query_start } of await waiters(database)) waits.add(query_start.getTime());
      return waits.size;
    }).toBeGreaterThan(1);
    expect((await waiters(database)).length).toBeLessThan(2);
    expect(await outbox.take("holder", 10_000, ["hook"], 1)).toEqual([{ stream: "big", sink: "hook" }]);
  });
  await waiting;
  expect(await new OutboxHistory(database).backlogs()).toEqual([{ stream: "big", sink: "hook", pending: 21, dead: 0 }]);
});
