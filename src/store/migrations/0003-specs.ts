import type { Migration } from "./migration.js";

export const specs: Migration = async () => {};
