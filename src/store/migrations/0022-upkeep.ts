import type { Migration } from "./migration.js";

export const upkeep: Migration = async () => {};
