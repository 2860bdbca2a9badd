import type { Migration } from "./migration.js";

export const closings: Migration = async ({ addColumn }) => {
  await addColumn("windows", "closed_at", "optional number");
};
