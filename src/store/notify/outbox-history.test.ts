import { expect, test } from "vitest";
import { testDatabase } from "../../../test/support/database.js";
import { combinations, storeAlerts } from "../../../test/support/stored-alerts.js";
import { ROWS_PER_STRETCH } from "../database/find-rows.js";
import { OutboxHistory } from "./outbox-history.js";

async function everyPage(list) {
  const items = [];
  let before: string | undefined;
  do {
    const page = await list({ limit: 999, before });
    items.push(...page.items);
    before = page.next;
  } while (before !== undefined);
  return items;
}

test("any combination of filters lists exactly its rows, newest first, however far apart they lie", async () => {
  const database = await testDatabase();
  const history = new OutboxHistory(database);
  // Only every 1,001st row is both dead and for the pager, though each of those is true of half of them.
  const alerts = await storeAlerts(database, 4.5 * ROWS_PER_STRETCH, (number) => ({
    state: number % 2 === 0 ? "dead" : "delivered",
    sink: number % 2 === 1 || number % 1001 === 0 ? "pager" : "hook",
    stream: number % 3 === 0 ? "small" : "big",
    type: number % 4 === 0 ? "worker.missed" : "monitor.match",
    network: number < 10 ? "testnet" : "mainnet",
  }));
  const passing = (filter) =>
    alerts
      .filter((alert) => Object.entries(filter).every(([name, value]) => alert[name] === value))
      .map(({ id }) => id)
      .reverse();

  for (const filter of combinations({ state: ["dead", "pending"], sink: ["pager"], stream: ["small"] })) {
    const listed = await everyPage((page) => history.deliveries(filter, page));
    expect(listed.map(({ messageId }) => messageId)).toEqual(passing(filter));
  }
  for (const filter of combinations({ stream: ["big"], network: ["testnet", "mainnet"] })) {
    const listed = await everyPage((page) => history.notices(filter, page));
    expect(listed.map(({ id }) => id)).toEqual(passing({ ...filter, type: "worker.missed" }));
  }
});
