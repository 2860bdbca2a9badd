import type { Migration } from "./migration.js";

export const specs: Migration = async ({ createTable }) => {
  await createTable("contract_specs", {
    network: "key text",
    contract_id: "key text",
    wasm_hash: "optional text",
    ledger: "number",
    input: "text",
  });
};
