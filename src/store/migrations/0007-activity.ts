import type { Migration } from "./migration.js";

export const activity: Migration = async ({ createTable }) => {
  await createTable("activity_verdicts", {
    network: "key text",
    start_ledger: "key number",
    end_ledger: "key number",
    subject: "key text",
    read_start: "key number",
    read_end: "key number",
    verdict: "text",
  });

  await createTable("backfill_checkpoints", {
    run: "key text",
    key: "key text",
    start_ledger: "number",
    end_ledger: "number",
    last_ledger: "number",
    hash: "optional text",
  });

  await createTable("backfill_machines", { holder: "key text", alive_until: "number" });
};
