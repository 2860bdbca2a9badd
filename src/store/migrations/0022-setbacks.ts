import type { Migration } from "./migration.js";

/** What held a window up outlasts the order that ends it, so that a miss can still be explained. */
export const setbacks: Migration = async ({ addColumn }) => {
  await addColumn("windows", "earlier_tries", "optional text");
  await addColumn("windows", "paused_until", "optional number");
};
