import type { Migration } from "./migration.js";

export const verdicts: Migration = async ({ builder, text, numbered }) => {
  await numbered("window_verdicts")
    .addColumn("window_id", text, (column) => column.notNull().unique())
    .addColumn("worker_id", text, (column) => column.notNull())
    .addColumn("network", text, (column) => column.notNull())
    .addColumn("operator", text, (column) => column.notNull())
    .addColumn("status", text, (column) => column.notNull())
    .addColumn("condition_ledger", "bigint", (column) => column.notNull())
    .addColumn("settled_ledger", "bigint")
    .addColumn("condition_ms", "bigint", (column) => column.notNull())
    .addColumn("verdict", text, (column) => column.notNull())
    .execute();
  await builder.createIndex("window_verdicts_by_worker").on("window_verdicts").columns(["worker_id", "seq"]).execute();
  await builder.createIndex("window_verdicts_by_status").on("window_verdicts").columns(["status", "seq"]).execute();
  await builder.createIndex("window_verdicts_by_time").on("window_verdicts").column("condition_ms").execute();

  await builder
    .createTable("window_excuses")
    .addColumn("window_id", text, (column) => column.primaryKey())
    .addColumn("ledger", "bigint", (column) => column.notNull())
    .addColumn("code", "bigint", (column) => column.notNull())
    .addColumn("reason", text, (column) => column.notNull())
    .execute();

  await builder
    .createTable("window_checkpoints")
    .addColumn("worker_id", text, (column) => column.primaryKey())
    .addColumn("network", text, (column) => column.notNull())
    .addColumn("version", "bigint", (column) => column.notNull())
    .addColumn("through_ms", "bigint", (column) => column.notNull())
    .addColumn("checkpoint", text, (column) => column.notNull())
    .execute();
};
