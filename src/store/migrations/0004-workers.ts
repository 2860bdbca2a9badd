import type { Migration } from "./migration.js";

export const workers: Migration = async ({ createIndex, createTable }) => {
  await createTable("workers", {
    worker_id: "key text",
    network: "text",
    owned: "number",
    version: "number",
    revisions: "text",
    position: "text",
    landed_ledger: "number",
    cleared_ledger: "number",
    swept_ledger: "number",
  });

  await createTable("windows", {
    seq: "serial",
    window_id: "unique text",
    worker_id: "text",
    network: "text",
    lane: "text",
    condition_ledger: "number",
    body: "text",
    state: "text",
    doubted: "number",
    tries: "text",
    landed: "optional text",
    excused: "optional number",
    settled_ledger: "optional number",
    settlement: "optional text",
    resolution: "optional text",
    created_at: "number",
  });

  await createTable("claims", {
    seq: "serial",
    network: "text",
    worker_id: "text",
    lane: "text",
    window_id: "text",
    operator: "text",
    source_account: "text",
    subscription_id: "optional text",
    lease_until: "number",
    submission: "optional number",
    claims_one_a_lane: { unique: ["worker_id", "lane"] },
    claims_one_an_account: { unique: ["network", "source_account"] },
  });

  await createTable("submissions", {
    seq: "serial",
    network: "text",
    worker_id: "text",
    window_id: "text",
    operator: "text",
    source_account: "text",
    subscription_id: "optional text",
    attempts: "text",
    status: "text",
    hash: "text",
    ledger: "optional number",
    fee: "number",
    cost: "number",
    day: "number",
    created_at: "number",
  });

  await createTable("backstops", {
    seq: "serial",
    subscription_id: "unique text",
    worker_id: "text",
    grace_ledgers: "number",
    created_at: "number",
    cancelled_at: "optional number",
  });

  await createTable("interventions", {
    seq: "serial",
    subscription_id: "text",
    window_id: "text",
    worker_id: "text",
    body: "text",
    created_at: "number",
    interventions_one_a_window: { unique: ["subscription_id", "window_id"] },
  });

  await createIndex("windows", "state", ["state", "network", "worker_id"]);
  await createIndex("windows", "worker_state", ["worker_id", "state", "lane"]);
  await createIndex("windows", "worker", ["worker_id", "seq"]);
  await createIndex("windows", "settlement", ["worker_id", "settled_ledger"]);
  await createIndex("submissions", "worker", ["worker_id", "seq"]);
  await createIndex("submissions", "day", ["worker_id", "day", "operator", "cost"]);
  await createIndex("submissions", "window", ["window_id"]);
  await createIndex("submissions", "account", ["network", "source_account", "ledger"]);
};
