import type { Migration } from "./migration.js";

export const breakers: Migration = async ({ createIndex, createTable }) => {
  await createTable("breakers", {
    seq: "serial",
    worker_id: "unique text",
    consecutive_trips: "number",
    opened_at_ledger: "optional number",
    last_trip_ledger: "number",
    last_trip: "text",
  });

  await createTable("breaker_events", {
    seq: "serial",
    worker_id: "text",
    kind: "text",
    operator: "optional text",
    at_unix: "number",
    record: "text",
  });
  await createIndex("breaker_events", "worker", ["worker_id", "seq"]);
};
