import type { Migration } from "./migration.js";

/** A log starts empty. The daemon fills it from the revisions that the store has. */
export const anchors: Migration = async ({ createTable }) => {
  await createTable("anchor_logs", {
    network: "key text",
    operator: "key text",
    own: "number",
    changes: "counter",
    version: "number",
    body: "text",
  });
};
