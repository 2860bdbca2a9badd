import { type Migration, required } from "./migration.js";

export const activity: Migration = async ({ builder, text }) => {
  await builder
    .createTable("activity_verdicts")
    .addColumn("network", text, required)
    .addColumn("start_ledger", "bigint", required)
    .addColumn("end_ledger", "bigint", required)
    .addColumn("subject", text, required)
    .addColumn("read_start", "bigint", required)
    .addColumn("read_end", "bigint", required)
    .addColumn("verdict", text, required)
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
    .addColumn("run", text, required)
    .addColumn("key", text, required)
    .addColumn("start_ledger", "bigint", required)
    .addColumn("end_ledger", "bigint", required)
    .addColumn("last_ledger", "bigint", required)
    .addColumn("hash", text)
    .addPrimaryKeyConstraint("backfill_checkpoints_key", ["run", "key"])
    .execute();

  await builder
    .createTable("backfill_machines")
    .addColumn("holder", text, (column) => column.primaryKey())
    .addColumn("alive_until", "bigint", required)
    .execute();
};
