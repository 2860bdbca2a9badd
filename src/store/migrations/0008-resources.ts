import type { Migration } from "./migration.js";

export const resources: Migration = async ({ numbered, text }) => {
  await numbered("resources")
    .addColumn("kind", text, (column) => column.notNull())
    .addColumn("id", text, (column) => column.notNull())
    .addColumn("body", text, (column) => column.notNull())
    .addUniqueConstraint("resources_key", ["kind", "id"])
    .execute();
};
