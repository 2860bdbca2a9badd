import type { Migration } from "./migration.js";

export const resources: Migration = async () => {};
