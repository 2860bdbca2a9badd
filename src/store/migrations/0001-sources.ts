import type { Migration } from "./migration.js";

export const sources: Migration = async ({ createTable }) => {
  await createTable("sources", {
    network: "key text",
    passphrase: "text",
    cursor: "number",
    tip: "number",
    problem: "optional text",
    paused: "counter",
    commands: "counter",
    gaps: "counter",
    holder: "optional text",
    fence: "counter",
    lease_until: "counter",
  });
  await createTable("gaps", {
    seq: "serial",
    network: "text",
    from_ledger: "number",
    to_ledger: "number",
    reason: "text",
    recorded_at: "number",
  });
};
