import { OutboxStore } from "../../src/store/notify/outbox-store.js";
import type { OutboxTables } from "../../src/store/notify/outbox-tables.js";

/** Stores alerts numbered from 1, each with one delivery that has the same number. */
export async function storeAlerts(database, count: number, describe: (number: number) => object = () => ({})) {
  const alerts = Array.from({ length: count }, (_, index) => ({
    ...{ id: `msg_${index + 1}`, stream: "big", sink: "hook", type: "monitor.match", network: "mainnet" },
    ...{ state: "pending", number: index + 1 },
    ...describe(index + 1),
  }));
  await new OutboxStore(database).append(
    alerts.map(({ id, stream, type, network, sink }) => ({
      message: { id, stream, type, network, body: "{}" },
      sinks: [sink],
    })),
  );
  const query = database.tables<OutboxTables>();
  for (const state of ["delivered", "dead"]) {
    const numbers = alerts.filter((alert) => alert.state === state).map(({ number }) => number);
    if (numbers.length > 0) await query.updateTable("deliveries").set({ state }).where("seq", "in", numbers).execute();
  }
  const inState = (state: string) => (lane) =>
    lane
      .selectFrom("deliveries as d")
      .select(lane.fn.countAll().as("count"))
      .where("d.state", "=", state)
      .whereRef("d.stream", "=", "lanes.stream")
      .whereRef("d.sink", "=", "lanes.sink");
  await query.updateTable("lanes").set("pending", inState("pending")).set("dead", inState("dead")).execute();
  return alerts;
}

/** Every combination of the filters, each absent or with one of its values. */
export function combinations(filters: Record<string, unknown[]>): object[] {
  return Object.entries(filters).reduce(
    (found, [name, values]) => found.flatMap((some) => [some, ...values.map((value) => ({ ...some, [name]: value }))]),
    [{}],
  );
}
