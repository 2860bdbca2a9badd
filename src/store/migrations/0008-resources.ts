import { type Migration, required } from "./migration.js";

export const resources: Migration = async ({ numbered, text }) => {
  await numbered("resources")
    .addColumn("kind", text, required)
    .addColumn("id", text, required)
    .addColumn("body", text, required)
    .addUniqueConstraint("resources_key", ["kind", "id"])
    .execute();
};
