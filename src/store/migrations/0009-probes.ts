import type { Migration } from "./migration.js";

export const probes: Migration = async ({ createTable }) => {
  await createTable("write_probes", { padding: "optional text" });
};
