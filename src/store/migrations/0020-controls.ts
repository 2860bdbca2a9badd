import type { Migration } from "./migration.js";

export const controls: Migration = async ({ createTable, createIndex }) => {
  await createTable("worker_controls", {
    worker_id: "key text",
    paused: "optional text",
    ended: "optional text",
    starts: "counter",
  });
  // It begins with the network so that the planner does not take it for the queries that go by state.
  await createIndex("windows", "step", ["network", "worker_id", "condition_ledger"]);
};
