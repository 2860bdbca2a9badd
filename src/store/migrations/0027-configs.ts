import type { Migration } from "./migration.js";

export const configs: Migration = async ({ createTable }) => {
  await createTable("config_runs", { holder: "key text", body: "text" });
};
