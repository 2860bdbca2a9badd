import type { Migration } from "./migration.js";

export const outages: Migration = async ({ builder, text }) => {
  await builder
    .createTable("outages")
    .addColumn("network", text, (column) => column.primaryKey())
    .addColumn("cursor", "bigint", (column) => column.notNull())
    .addColumn("announced_at", "bigint", (column) => column.notNull())
    .execute();
};
