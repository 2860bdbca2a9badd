import type { Migration } from "./migration.js";

export const activity: Migration = async ({ builder, text }) => {
  await builder
    .createTable("activity_verdicts")
    .addColumn("network", text, (column) => column.notNull())
    .addColumn("start_ledger", "bigint", (column) => column.notNull())
    .addColumn("end_ledger", "bigint", (column) => column.notNull())
    .addColumn("subject", text, (column) => column.notNull())
    .addColumn("read_start", "bigint", (column) => column.notNull())
    .addColumn("read_end", "bigint", (column) => column.notNull())
    .addColumn("verdict", text, (column) => column.notNull())
    .addPrimaryKeyConstraint("activity_verdicts_key", [
      "network",
      "start_ledger",
      "end_ledger",
      "subject",
      "read_start",
      "read_end",
    ])
    .execute();

  await builder
    .createTable("backfill_checkpoints")
    .addColumn("run", text, (column) => column.notNull())
    .addColumn("key", text, (column) => column.notNull())
    .addColumn("start_ledger", "bigint", (column) => column.notNull())
    .addColumn("end_ledger", "bigint", (column) => column.notNull())
    .addColumn("last_ledger", "bigint", (column) => column.notNull())
    .addColumn("hash", text)
    .addPrimaryKeyConstraint("backfill_checkpoints_key", ["run", "key"])
    .execute();

  await builder
    .createTable("backfill_machines")
    .addColumn("holder", text, (column) => column.primaryKey())
    .addColumn("alive_until", "bigint", (column) => column.notNull())
    .execute();
};
