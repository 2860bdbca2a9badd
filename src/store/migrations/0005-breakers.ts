import type { Migration } from "./migration.js";

export const breakers: Migration = async ({ builder, text, numbered }) => {
  await numbered("breakers")
    .addColumn("worker_id", text, (column) => column.notNull().unique())
    .addColumn("consecutive_trips", "bigint", (column) => column.notNull())
    .addColumn("opened_at_ledger", "bigint")
    .addColumn("last_trip_ledger", "bigint", (column) => column.notNull())
    .addColumn("last_trip", text, (column) => column.notNull())
    .execute();

  await numbered("breaker_events")
    .addColumn("worker_id", text, (column) => column.notNull())
    .addColumn("kind", text, (column) => column.notNull())
    .addColumn("operator", text)
    .addColumn("at_unix", "bigint", (column) => column.notNull())
    .addColumn("record", text, (column) => column.notNull())
    .execute();
  await builder.createIndex("breaker_events_by_worker").on("breaker_events").columns(["worker_id", "seq"]).execute();
};
