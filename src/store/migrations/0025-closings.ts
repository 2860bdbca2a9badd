import type { Migration } from "./migration.js";

export const closings: Migration = async ({ addColumn, createIndex }) => {
  await addColumn("windows", "closed_ledger", "optional number");
  await addColumn("workers", "closed_ledger", "counter");
  await addColumn("workers", "closings_due", "counter");
  await createIndex("workers", "closings", ["closings_due"]);
};
