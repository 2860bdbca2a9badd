import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test, vi } from "vitest";
import { alert, PAYER } from "../../test/support/alerts.js";
import { testDatabase } from "../../test/support/database.js";
import { combinations, storeAlerts } from "../../test/support/stored-alerts.js";
import { stoppedWindows, triedWindows } from "./app/trouble-queries.js";
import { SqlBackstopStore } from "./backstop/backstop-store.js";
import { OutboxHistory } from "./notify/outbox-history.js";
import { OutboxStore } from "./notify/outbox-store.js";
import { SuspensionStore } from "./notify/suspension-store.js";
import { SqlVerdictStore } from "./verify/verdict-store.js";
import { SqlBreakerStore } from "./workers/breaker-store.js";
import { WorkerHistory } from "./workers/record/worker-history.js";
import { SqlWorkerStore } from "./workers/worker-store.js";

const keys = Array.from({ length: 100 }, (_, index) => index);

/** How SQLite finds the rows for the first update of the table that the work makes. */
async function planOfUpdate(table, work) {
  const database = await testDatabase({ location: ":memory:" });
  const prepare = vi.spyOn(Sqlite.prototype, "prepare");
  onTestFinished(() => prepare.mockRestore());
  await work(database);
  const [update] = prepare.mock.calls.find(([sql]) => new RegExp(`^update (or fail )?"?${table}\\b`).test(sql));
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

/** Every step of SQLite's plans for the statements that the work makes, on a store that holds some alerts. */
async function stepsOf(work): Promise<string[]> {
  const database = await testDatabase({ location: ":memory:", clock: { now: () => 1_000 } });
  await storeAlerts(database, 100, (number) => ({ state: number % 2 ? "dead" : "delivered" }));
  const prepare = vi.spyOn(Sqlite.prototype, "prepare");
  onTestFinished(() => prepare.mockRestore());
  await work(database);
  const statements = prepare.mock.calls
    .map(([sql]) => sql)
    .filter((sql) => /^\s*(select|update|delete|with)/.test(sql));
  const steps = statements.flatMap((sql) => {
    const parameters = (sql.match(/\?/g) ?? []).map(() => null);
    return prepare.mock.contexts[0].prepare(`explain query plan ${sql}`).all(parameters);
  });
  const readsNoTable = /^SCAN (CONSTANT ROW|pragma_database_list)/;
  return steps.map(({ detail }) => detail).filter((step) => !readsNoTable.test(step));
}

const LISTS = {
  deliveries: [
    { state: ["dead"], stream: ["big"], sink: ["hook"] },
    (database, query) => new OutboxHistory(database).deliveries(query, query),
  ],
  matches: [
    { type: ["monitor.match"], stream: ["big"], network: ["mainnet"] },
    (database, query) => new OutboxHistory(database).messages(query, query),
  ],
  notices: [
    { type: ["worker.missed"], stream: ["big"], network: ["mainnet"] },
    (database, query) => new OutboxHistory(database).notices(query, query),
  ],
  verdicts: [
    { status: ["missed"], workerId: ["w"], operator: ["GA"], network: ["mainnet"] },
    (database, query) => new SqlVerdictStore(database).list(query),
  ],
  windows: [{ states: [["held"]], workerId: ["w"] }, (database, query) => new WorkerHistory(database).windows(query)],
  interventions: [
    { subscriptionId: ["b"], workerId: ["w"] },
    (database, query) => new SqlBackstopStore(database).interventions(query),
  ],
};

test.each(Object.entries(LISTS))(
  "%s are found by index and in order, under any filters",
  async (_, [filters, list]) => {
    const steps = await stepsOf(async (database) => {
      for (const filter of combinations(filters).slice(1))
        await list(database, { ...filter, limit: 50, before: "1000" });
    });
    const lookUp = /^SEARCH \w+ USING .*(INDEX messages_notices |\w=\?)/;
    expect(steps.length).toBeGreaterThan(2);
    expect(steps.filter((step) => !lookUp.test(step))).toEqual([]);
  },
);

test("windows in any of several states are found by state", async () => {
  const steps = await stepsOf((database) =>
    new WorkerHistory(database).windows({ states: ["owed", "held"], limit: 50, before: "1000" }),
  );
  expect(steps[0]).toContain("windows_by_state_alone (state=? AND seq<?)");
});

test("a score reads verdicts from an index in the order that it counts them", async () => {
  const steps = await stepsOf(async (database) => {
    const store = new SqlVerdictStore(database);
    const verdict = { windowId: "w:1", workerId: "w", operator: "GA", status: "fired", conditionLedger: 1 };
    await store.add("mainnet", { ...verdict, conditionTime: 1 });
    for await (const page of store.newestFirst("mainnet", 0, 5_000)) expect(page).toHaveLength(1);
  });
  expect(steps.filter((step) => !step.includes("window_excuses"))).toEqual([
    expect.stringContaining("window_verdicts_for_scores (network=? AND condition_ms>? AND condition_ms<?)"),
    expect.stringContaining("window_verdicts_for_scores (network=? AND condition_ms=? AND window_id>?)"),
    expect.stringContaining("window_verdicts_for_scores (network=? AND condition_ms>? AND condition_ms<?)"),
  ]);
});

test("pruning reads only old messages, and looks their deliveries up", async () => {
  const steps = await stepsOf((database) => new OutboxStore(database).prune(-1));
  expect(steps[0]).toContain("messages_by_age (created_at<?)");
  expect(steps.filter((step) => !/messages_by_age \(|\(message_id=\?\)|\(rowid=\?\)/.test(step))).toEqual([
    expect.stringMatching(/^SEARCH match_keys .*\(block=\?\)/),
    expect.stringContaining("(rowid>? AND rowid<?)"),
  ]);
});

test("a search of matches looks up keys within blocks, and then the messages that it found", async () => {
  const search = { address: PAYER, monitor: "big", fromLedger: 1, until: 2e9 };
  const steps = await stepsOf(async (database) => {
    await new OutboxStore(database).append([{ message: alert(7), sinks: [] }]);
    expect((await new OutboxHistory(database).matches(search, { limit: 50 })).items).toHaveLength(1);
  });
  const reads = steps.filter((step) => /match_keys|messages/.test(step));
  expect(reads).toHaveLength(5);
  expect(
    reads.filter((step) => !/^SEARCH .*\((block=\? AND key(=\?|>\? AND key<\?)|block<\?|rowid=\?)\)/.test(step)),
  ).toEqual([]);
});

test("the counts behind status and metrics read only the rows that they count", async () => {
  const steps = await stepsOf(async (database) => {
    await new WorkerHistory(database).backlog();
    await new SuspensionStore(database).find({ network: "mainnet", state: "suspended" });
    await new SqlBreakerStore(database).countTrips({ operator: "GA" });
  });
  expect(steps.filter((step) => !step.includes("GROUP BY"))).toEqual([
    expect.stringMatching(/COVERING INDEX windows_by_state \(state=\?\)/),
    expect.stringContaining("(state=?)"),
    expect.stringContaining("(operator=? AND kind=? AND at_unix>? AND at_unix<?)"),
  ]);
});

test("a lane's next deliveries are found without reading any other lane's", async () => {
  const steps = await stepsOf((database) => new OutboxStore(database).pending({ stream: "big", sink: "hook" }, 100));
  expect(steps[0]).toContain("deliveries_by_lane (state=? AND stream=? AND sink=?)");
});

test("the windows in trouble are found without reading those that are merely owed", async () => {
  const steps = await stepsOf(async (database) => [await triedWindows(database), await stoppedWindows(database)]);
  expect(steps.filter((step) => step.startsWith("SCAN"))).toEqual(["SCAN windows USING INDEX windows_tried"]);
});
