import type { Migration } from "./migration.js";

export const verdicts: Migration = async () => {};
