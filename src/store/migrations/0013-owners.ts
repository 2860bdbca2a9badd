import type { ColumnDefinitionBuilder } from "kysely";
import type { Migration } from "./migration.js";

const required = (column: ColumnDefinitionBuilder) => column.notNull();

export const owners: Migration = async ({ builder, text }) => {
  await builder
    .createTable("operator_leases")
    .addColumn("holder", text, required)
    .addColumn("operator", text, required)
    .addColumn("lease_until", "bigint", required)
    .addPrimaryKeyConstraint("operator_leases_key", ["holder", "operator"])
    .execute();
};
