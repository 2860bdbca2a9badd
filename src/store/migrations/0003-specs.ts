import type { Migration } from "./migration.js";

export const specs: Migration = async ({ builder, text }) => {
  await builder
    .createTable("contract_specs")
    .addColumn("network", text, (column) => column.notNull())
    .addColumn("contract_id", text, (column) => column.notNull())
    .addColumn("wasm_hash", text)
    .addColumn("ledger", "bigint", (column) => column.notNull())
    .addColumn("input", text, (column) => column.notNull())
    .addPrimaryKeyConstraint("contract_specs_key", ["network", "contract_id"])
    .execute();
};
