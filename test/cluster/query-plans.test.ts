import { sql } from "kysely";
import pg from "pg";
import { expect, onTestFinished, test, vi } from "vitest";
import { OutboxHistory } from "../../src/store/notify/outbox-history.js";
import { OutboxStore } from "../../src/store/notify/outbox-store.js";
import { postgresLocation, testDatabase } from "../support/database.js";

/** PostgreSQL's plan for the first statement of the work, while its statistics know nothing of a new backlog. */
async function planAfterBurst(work): Promise<string> {
  const database = await testDatabase({ location: await postgresLocation() });
  const run = (statement: string) => sql.raw(statement).execute(database.tables());
  const add = (state: string, count: number) =>
    run(`insert into deliveries (message_id, stream, sink, state, updated_at)
      select '${state}' || i, 'monitor-' || i % 100, 'hook-' || i % 3, '${state}', 0 from generate_series(1, ${count}) i`);
  await run("alter table deliveries set (autovacuum_enabled = false)");
  await add("delivered", 20_000);
  await run("analyze deliveries");
  await add("pending", 5_000);
  const query = vi.spyOn(pg.Client.prototype, "query");
  onTestFinished(() => query.mockRestore());
  await work(database);
  const [text, parameters] = query.mock.calls[0];
  return JSON.stringify((await query.mock.contexts[0].query(`explain ${text}`, parameters)).rows);
}

test("a lane's next deliveries are found without reading any other lane's", async () => {
  const lane = { stream: "monitor-1", sink: "hook-1" };
  expect(await planAfterBurst((database) => new OutboxStore(database).pending(lane, 100))).toContain(
    "deliveries_by_lane",
  );
});

test("deliveries in a rare state are listed from that state's index", async () => {
  const list = (database) => new OutboxHistory(database).deliveries({ state: "dead" }, { limit: 50 });
  expect(await planAfterBurst(list)).toContain("deliveries_by_state");
});
