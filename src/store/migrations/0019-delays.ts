import type { Migration } from "./migration.js";

export const delays: Migration = async () => {};
