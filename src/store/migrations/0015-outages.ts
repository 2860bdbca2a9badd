import { type Migration, required } from "./migration.js";

export const outages: Migration = async ({ builder, text }) => {
  await builder
    .createTable("outages")
    .addColumn("network", text, (column) => column.primaryKey())
    .addColumn("cursor", "bigint", required)
    .addColumn("announced_at", "bigint", required)
    .execute();
};
