import type { Migration } from "./migration.js";

export const sinks: Migration = async () => {};
