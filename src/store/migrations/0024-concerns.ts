import { sql } from "kysely";
import type { Migration } from "./migration.js";

export const concerns: Migration = async ({ builder, createTable }) => {
  await createTable("concerns", { id: "key text", holder: "optional text", found_at: "number", body: "text" });
  await createTable("incidents", { concern_id: "key text", incident_key: "key text", body: "text" });
  await createTable("acknowledgements", { concern_id: "key text", mark: "number" });
  // A backlog can have a million owed windows, of which only the few that were tried in vain say what is wrong.
  await builder
    .createIndex("windows_tried")
    .on("windows")
    .columns(["worker_id", "seq"])
    .where(sql<boolean>`(state || '') = 'owed' and tries <> '{}' and tries not like '%"notDue":true%'`)
    .execute();
};
