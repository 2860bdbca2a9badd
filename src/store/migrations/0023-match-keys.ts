import { reindexAll } from "../notify/search/match-index.js";
import type { Migration } from "./migration.js";

export const matchKeys: Migration = async ({ createTable, dialect, tables }) => {
  await createTable("match_keys", { block: "key number", key: "key number", members: "text" });
  await reindexAll({ dialect, tables });
};
