import type { Migration } from "./migration.js";

export const indexes: Migration = async () => {};
