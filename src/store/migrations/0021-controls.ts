import type { Migration } from "./migration.js";

export const controls: Migration = async () => {};
