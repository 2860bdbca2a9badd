import type { Migration } from "./migration.js";

export const outages: Migration = async ({ createTable }) => {
  await createTable("outages", { network: "key text", cursor: "number", announced_at: "number" });
};
