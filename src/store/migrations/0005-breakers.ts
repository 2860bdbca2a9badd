import { type Migration, required } from "./migration.js";

export const breakers: Migration = async ({ builder, text, numbered }) => {
  await numbered("breakers")
    .addColumn("worker_id", text, (column) => column.notNull().unique())
    .addColumn("consecutive_trips", "bigint", required)
    .addColumn("opened_at_ledger", "bigint")
    .addColumn("last_trip_ledger", "bigint", required)
    .addColumn("last_trip", text, required)
    .execute();

  await numbered("breaker_events")
    .addColumn("worker_id", text, required)
    .addColumn("kind", text, required)
    .addColumn("operator", text)
    .addColumn("at_unix", "bigint", required)
    .addColumn("record", text, required)
    .execute();
  await builder.createIndex("breaker_events_by_worker").on("breaker_events").columns(["worker_id", "seq"]).execute();
};
