import { type Migration, required } from "./migration.js";

export const sources: Migration = async ({ builder, text, numbered }) => {
  await builder
    .createTable("sources")
    .addColumn("network", text, (column) => column.primaryKey())
    .addColumn("passphrase", text, required)
    .addColumn("cursor", "bigint", required)
    .addColumn("tip", "bigint", required)
    .addColumn("problem", text)
    .addColumn("paused", "bigint", (column) => column.notNull().defaultTo(0))
    .addColumn("commands", "bigint", (column) => column.notNull().defaultTo(0))
    .addColumn("gaps", "bigint", (column) => column.notNull().defaultTo(0))
    .addColumn("holder", text)
    .addColumn("fence", "bigint", (column) => column.notNull().defaultTo(0))
    .addColumn("lease_until", "bigint", (column) => column.notNull().defaultTo(0))
    .execute();
  await numbered("gaps")
    .addColumn("network", text, required)
    .addColumn("from_ledger", "bigint", required)
    .addColumn("to_ledger", "bigint", required)
    .addColumn("reason", text, required)
    .addColumn("recorded_at", "bigint", required)
    .execute();
};
