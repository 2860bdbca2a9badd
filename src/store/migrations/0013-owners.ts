import type { Migration } from "./migration.js";

export const owners: Migration = async ({ createTable }) => {
  await createTable("operator_leases", { holder: "key text", operator: "key text", lease_until: "number" });
  await createTable("declarations", { holder: "key text", digest: "text", lease_until: "number", body: "text" });
  await createTable("unmatched_monitors", { network: "key text", monitor: "key text", from_ledger: "number" });
};
