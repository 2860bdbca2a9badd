import type { ColumnDefinitionBuilder } from "kysely";
import type { Migration } from "./migration.js";

const required = (column: ColumnDefinitionBuilder) => column.notNull();
const counter = (column: ColumnDefinitionBuilder) => column.notNull().defaultTo(0);

export const arrears: Migration = async ({ builder, text }) => {
  await builder.alterTable("workers").addColumn("changes", "bigint", counter).execute();
  const windows = builder.alterTable("windows");
  await windows.addColumn("changed_at", "bigint", counter).execute();
  await windows.addColumn("refused_ledger", "bigint").execute();
  await windows.addColumn("called_ledger", "bigint").execute();
  await windows.addColumn("reason", text).execute();
  await windows.addColumn("approved", text).execute();
  await builder.createIndex("windows_by_change").on("windows").columns(["worker_id", "changed_at"]).execute();

  await builder
    .createTable("window_cases")
    .addColumn("window_id", text, (column) => column.primaryKey())
    .addColumn("worker_id", text, required)
    .addColumn("body", text, required)
    .execute();
  await builder.createIndex("window_cases_by_worker").on("window_cases").column("worker_id").execute();
};
