import { type Migration, required } from "./migration.js";

export const specs: Migration = async ({ builder, text }) => {
  await builder
    .createTable("contract_specs")
    .addColumn("network", text, required)
    .addColumn("contract_id", text, required)
    .addColumn("wasm_hash", text)
    .addColumn("ledger", "bigint", required)
    .addColumn("input", text, required)
    .addPrimaryKeyConstraint("contract_specs_key", ["network", "contract_id"])
    .execute();
};
