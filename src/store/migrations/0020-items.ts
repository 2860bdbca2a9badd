import type { Migration } from "./migration.js";

export const items: Migration = async () => {};
