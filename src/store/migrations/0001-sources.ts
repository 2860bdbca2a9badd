import type { Migration } from "./migration.js";

export const sources: Migration = async () => {};
