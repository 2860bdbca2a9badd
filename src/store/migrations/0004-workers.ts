import type { Migration } from "./migration.js";

export const workers: Migration = async () => {};
