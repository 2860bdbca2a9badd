import type { Migration } from "./migration.js";

export const verdicts: Migration = async ({ createIndex, createTable }) => {
  await createTable("window_verdicts", {
    seq: "serial",
    window_id: "unique text",
    worker_id: "text",
    network: "text",
    operator: "text",
    status: "text",
    condition_ledger: "number",
    settled_ledger: "optional number",
    condition_ms: "number",
    verdict: "text",
  });
  await createIndex("window_verdicts", "worker", ["worker_id", "seq"]);
  await createIndex("window_verdicts", "status", ["status", "seq"]);
  await createIndex("window_verdicts", "time", ["condition_ms"]);

  await createTable("window_excuses", { window_id: "key text", ledger: "number", code: "number", reason: "text" });

  await createTable("window_checkpoints", {
    worker_id: "key text",
    network: "text",
    version: "number",
    through_ms: "number",
    checkpoint: "text",
  });
};
