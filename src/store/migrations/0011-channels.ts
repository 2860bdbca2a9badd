import { type Migration, required } from "./migration.js";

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
