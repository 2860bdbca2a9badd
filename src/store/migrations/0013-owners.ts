import { type Migration, required } from "./migration.js";

export const owners: Migration = async ({ builder, text }) => {
  await builder
    .createTable("operator_leases")
    .addColumn("holder", text, required)
    .addColumn("operator", text, required)
    .addColumn("lease_until", "bigint", required)
    .addPrimaryKeyConstraint("operator_leases_key", ["holder", "operator"])
    .execute();
  await builder
    .createTable("declarations")
    .addColumn("holder", text, (column) => column.primaryKey())
    .addColumn("digest", text, required)
    .addColumn("lease_until", "bigint", required)
    .addColumn("body", text, required)
    .execute();
  await builder
    .createTable("unmatched_monitors")
    .addColumn("network", text, required)
    .addColumn("monitor", text, required)
    .addColumn("from_ledger", "bigint", required)
    .addPrimaryKeyConstraint("unmatched_monitors_key", ["network", "monitor"])
    .execute();
};
