import type { Migration } from "./migration.js";

export const resources: Migration = async ({ createTable }) => {
  await createTable("resources", {
    seq: "serial",
    kind: "text",
    id: "text",
    body: "text",
    resources_key: { unique: ["kind", "id"] },
  });
};
