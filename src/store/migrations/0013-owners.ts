import type { Migration } from "./migration.js";

export const owners: Migration = async () => {};
