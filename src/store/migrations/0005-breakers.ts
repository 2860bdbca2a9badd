import type { Migration } from "./migration.js";

export const breakers: Migration = async () => {};
