import type { ColumnDefinitionBuilder } from "kysely";
import type { Migration } from "./migration.js";

const required = (column: ColumnDefinitionBuilder) => column.notNull();

export const channels: Migration = async ({ builder, text }) => {
  await builder
    .createTable("channels")
    .addColumn("network", text, required)
    .addColumn("account", text, required)
    .addColumn("operator", text, required)
    .addColumn("state", text, required)
    .addColumn("ledger", "bigint", required)
    .addPrimaryKeyConstraint("channels_key", ["network", "account"])
    .execute();
};
