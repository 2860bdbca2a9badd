import { type Migration, required } from "./migration.js";

export const verdicts: Migration = async ({ builder, text, numbered }) => {
  await numbered("window_verdicts")
    .addColumn("window_id", text, (column) => column.notNull().unique())
    .addColumn("worker_id", text, required)
    .addColumn("network", text, required)
    .addColumn("operator", text, required)
    .addColumn("status", text, required)
    .addColumn("condition_ledger", "bigint", required)
    .addColumn("settled_ledger", "bigint")
    .addColumn("condition_ms", "bigint", required)
    .addColumn("verdict", text, required)
    .execute();
  await builder.createIndex("window_verdicts_by_worker").on("window_verdicts").columns(["worker_id", "seq"]).execute();
  await builder.createIndex("window_verdicts_by_status").on("window_verdicts").columns(["status", "seq"]).execute();
  await builder.createIndex("window_verdicts_by_time").on("window_verdicts").column("condition_ms").execute();

  await builder
    .createTable("window_excuses")
    .addColumn("window_id", text, (column) => column.primaryKey())
    .addColumn("ledger", "bigint", required)
    .addColumn("code", "bigint", required)
    .addColumn("reason", text, required)
    .execute();

  await builder
    .createTable("window_checkpoints")
    .addColumn("worker_id", text, (column) => column.primaryKey())
    .addColumn("network", text, required)
    .addColumn("version", "bigint", required)
    .addColumn("through_ms", "bigint", required)
    .addColumn("checkpoint", text, required)
    .execute();
};
