import type { Migration } from "./migration.js";

export const channels: Migration = async ({ createTable }) => {
  await createTable("channels", {
    network: "key text",
    account: "key text",
    operator: "text",
    state: "text",
    ledger: "number",
  });
};
