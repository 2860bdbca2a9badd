import { setTimeout as delay } from "node:timers/promises";
import { sql } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { openDatabase } from "../../src/store/database/database.js";
import { lockWorker } from "../../src/store/workers/worker-tables.js";
import { anchoredScene } from "../support/anchors.js";
import { testClaims } from "../support/claims.js";

test("a connection that waits for a worker's lock gives up before a frozen holder would pass it on", async () => {
  const { database } = await testClaims([]);
  await database.transaction(async (holder) => {
    await lockWorker(holder, "job");
    const waiter = database.transaction((transaction) => lockWorker(transaction, "job"));
    await expect(waiter).rejects.toThrow(/lock timeout/);
  });
});

/** Runs `action` while another connection has the worker's lock, which it keeps for `ms` or until the action ends. */
async function whileLocked(store, ms, action) {
  const database = await openDatabase(store);
  onTestFinished(() => database.close());
  const { acting } = await database.transaction(async (holder) => {
    await lockWorker(holder, "job");
    let isOver = false;
    const acting = action();
    acting.finally(() => (isOver = true)).catch(() => {});
    for (const until = Date.now() + ms; !isOver && Date.now() < until; await delay(100)) {
      await sql`select 1`.execute(holder.tables());
    }
    return { acting };
  });
  return acting;
}

const FROZEN_MS = 5_000;

test("a start, an edit and an order outlast a frozen replica's lock", async () => {
  const { job, start } = await anchoredScene();
  const { store, stop } = await start({ workers: [job()] });
  await stop();

  const daemon = await whileLocked(store, FROZEN_MS, () => start({ workers: [job({ graceLedgers: 2 })], store }));
  await whileLocked(store, FROZEN_MS, () => daemon.edit(job({ graceLedgers: 3 })));
  const pause = () => daemon.cli("worker", "pause", "job", "--reason", "upgrade");
  expect(await whileLocked(store, FROZEN_MS, pause)).toMatchObject({ code: 0 });

  expect((await daemon.manifest()).workers[0].revisions.at(-1)).toMatchObject({ graceLedgers: 3 });
  expect((await daemon.get("/v1/workers/job")).body.status).toMatchObject({ state: "paused" });
});

test("an order names a lock that is never let go, and changes nothing", async () => {
  const { job, start } = await anchoredScene();
  const daemon = await start({ workers: [job()] });
  const pause = () => daemon.cli("worker", "pause", "job", "--reason", "upgrade");
  const { code, stderr } = await whileLocked(daemon.store, Infinity, pause);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/keeps a lock in the store.*pg_stat_activity/s)]);
  expect((await daemon.get("/v1/workers/job")).body.status).toMatchObject({ state: "waiting" });
});
