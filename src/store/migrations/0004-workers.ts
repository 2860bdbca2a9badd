import type { ColumnDefinitionBuilder } from "kysely";
import { type Migration, required } from "./migration.js";

const unique = (column: ColumnDefinitionBuilder) => column.notNull().unique();

export const workers: Migration = async ({ builder, text, numbered }) => {
  await builder
    .createTable("workers")
    .addColumn("worker_id", text, (column) => column.primaryKey())
    .addColumn("network", text, required)
    .addColumn("owned", "bigint", required)
    .addColumn("version", "bigint", required)
    .addColumn("revisions", text, required)
    .addColumn("position", text, required)
    .addColumn("landed_ledger", "bigint", required)
    .addColumn("cleared_ledger", "bigint", required)
    .addColumn("swept_ledger", "bigint", required)
    .execute();

  await numbered("windows")
    .addColumn("window_id", text, unique)
    .addColumn("worker_id", text, required)
    .addColumn("network", text, required)
    .addColumn("lane", text, required)
    .addColumn("condition_ledger", "bigint", required)
    .addColumn("body", text, required)
    .addColumn("state", text, required)
    .addColumn("doubted", "bigint", required)
    .addColumn("tries", text, required)
    .addColumn("landed", text)
    .addColumn("excused", "bigint")
    .addColumn("settled_ledger", "bigint")
    .addColumn("settlement", text)
    .addColumn("resolution", text)
    .addColumn("created_at", "bigint", required)
    .execute();

  await numbered("claims")
    .addColumn("network", text, required)
    .addColumn("worker_id", text, required)
    .addColumn("lane", text, required)
    .addColumn("window_id", text, required)
    .addColumn("operator", text, required)
    .addColumn("source_account", text, required)
    .addColumn("subscription_id", text)
    .addColumn("lease_until", "bigint", required)
    .addColumn("submission", "bigint")
    .addUniqueConstraint("claims_one_a_lane", ["worker_id", "lane"])
    .addUniqueConstraint("claims_one_an_account", ["network", "source_account"])
    .execute();

  await numbered("submissions")
    .addColumn("network", text, required)
    .addColumn("worker_id", text, required)
    .addColumn("window_id", text, required)
    .addColumn("operator", text, required)
    .addColumn("source_account", text, required)
    .addColumn("subscription_id", text)
    .addColumn("attempts", text, required)
    .addColumn("status", text, required)
    .addColumn("hash", text, required)
    .addColumn("ledger", "bigint")
    .addColumn("fee", "bigint", required)
    .addColumn("cost", "bigint", required)
    .addColumn("day", "bigint", required)
    .addColumn("created_at", "bigint", required)
    .execute();

  await numbered("backstops")
    .addColumn("subscription_id", text, unique)
    .addColumn("worker_id", text, required)
    .addColumn("grace_ledgers", "bigint", required)
    .addColumn("created_at", "bigint", required)
    .addColumn("cancelled_at", "bigint")
    .execute();

  await numbered("interventions")
    .addColumn("subscription_id", text, required)
    .addColumn("window_id", text, required)
    .addColumn("worker_id", text, required)
    .addColumn("body", text, required)
    .addColumn("created_at", "bigint", required)
    .addUniqueConstraint("interventions_one_a_window", ["subscription_id", "window_id"])
    .execute();

  const indexes: [table: string, name: string, columns: string[]][] = [
    ["windows", "state", ["state", "network", "worker_id"]],
    ["windows", "worker_state", ["worker_id", "state", "lane"]],
    ["windows", "worker", ["worker_id", "seq"]],
    ["windows", "settlement", ["worker_id", "settled_ledger"]],
    ["submissions", "worker", ["worker_id", "seq"]],
    ["submissions", "day", ["worker_id", "day", "operator", "cost"]],
    ["submissions", "window", ["window_id"]],
    ["submissions", "account", ["network", "source_account", "ledger"]],
  ];
  for (const [table, name, columns] of indexes) {
    await builder.createIndex(`${table}_by_${name}`).on(table).columns(columns).execute();
  }
};
