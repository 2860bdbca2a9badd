import type { Migration } from "./migration.js";

export const items: Migration = async ({ createTable }) => {
  await createTable("item_keys", {
    worker_id: "key text",
    item_key: "key text",
    window_id: "optional text",
    body: "text",
  });
};
