import type { Migration } from "./migration.js";

export const activity: Migration = async () => {};
