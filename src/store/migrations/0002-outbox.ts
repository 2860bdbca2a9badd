import type { Migration } from "./migration.js";

export const outbox: Migration = async () => {};
