import type { Migration } from "./migration.js";

export const probes: Migration = async ({ builder, text }) => {
  await builder.createTable("write_probes").addColumn("padding", text).execute();
};
