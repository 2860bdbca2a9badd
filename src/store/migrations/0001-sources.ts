import type { Migration } from "./migration.js";

export const sources: Migration = async ({ builder, text, numbered }) => {
  await builder
    .createTable("sources")
    .addColumn("network", text, (column) => column.primaryKey())
    .addColumn("passphrase", text, (column) => column.notNull())
    .addColumn("cursor", "bigint", (column) => column.notNull())
    .addColumn("tip", "bigint", (column) => column.notNull())
    .addColumn("problem", text)
    .addColumn("paused", "bigint", (column) => column.notNull().defaultTo(0))
    .addColumn("commands", "bigint", (column) => column.notNull().defaultTo(0))
    .addColumn("gaps", "bigint", (column) => column.notNull().defaultTo(0))
    .addColumn("holder", text)
    .addColumn("fence", "bigint", (column) => column.notNull().defaultTo(0))
    .addColumn("lease_until", "bigint", (column) => column.notNull().defaultTo(0))
    .execute();
  await numbered("gaps")
    .addColumn("network", text, (column) => column.notNull())
    .addColumn("from_ledger", "bigint", (column) => column.notNull())
    .addColumn("to_ledger", "bigint", (column) => column.notNull())
    .addColumn("reason", text, (column) => column.notNull())
    .addColumn("recorded_at", "bigint", (column) => column.notNull())
    .execute();
};
