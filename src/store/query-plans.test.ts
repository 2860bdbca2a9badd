import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test, vi } from "vitest";
import { testDatabase } from "../../test/support/database.js";
import { OutboxStore } from "./outbox-store.js";
import { SqlWorkerStore } from "./worker-store.js";

const keys = Array.from({ length: 100 }, (_, index) => index);

/** How SQLite finds the rows for the first update of the table that the work makes. */
async function planOfUpdate(table, work) {
  const database = await testDatabase({ location: ":memory:" });
  const prepare = vi.spyOn(Sqlite.prototype, "prepare");
  onTestFinished(() => prepare.mockRestore());
  await work(database);
  const [update] = prepare.mock.calls.find(([sql]) => sql.startsWith(`update "${table}"`));
  const parameters = update.match(/\?/g).map(() => null);
  return prepare.mock.contexts[0].prepare(`explain query plan ${update}`).get(parameters).detail;
}

test("recording deliveries looks them up, and does not read the backlog", async () => {
  const plan = await planOfUpdate("deliveries", (database) =>
    new OutboxStore(database).finish("holder", { stream: "monitor", sink: "hook" }, { delivered: keys }),
  );
  expect(plan).toContain("(rowid=?)");
});

test("setting windows aside looks them up, and does not read all that are owed", async () => {
  const windows = keys.map((key) => ({ workerId: "payroll", windowId: `window-${key}` }));
  const plan = await planOfUpdate("windows", async (database) => {
    const store = new SqlWorkerStore(database);
    await store.amend(
      "local",
      new Map([["payroll", () => ({ revisions: [], position: { through: { sequence: 1 } } })]]),
    );
    await store.setAside(windows, "lapsed");
  });
  expect(plan).toContain("(window_id=?)");
});
