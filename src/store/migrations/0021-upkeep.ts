import type { Migration } from "./migration.js";

export const upkeep: Migration = async ({ addColumn, createTable }) => {
  await addColumn("submissions", "contract_id", "optional text");
  await createTable("kept_contracts", { network: "key text", contract_id: "key text", own_ledgers: "number" });
};
