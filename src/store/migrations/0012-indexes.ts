import { sql } from "kysely";
import type { Migration } from "./migration.js";

/** Each filter of a list that grows gets an index that gives its rows in the order of `seq`. */
const FILTERS: [table: string, name: string, column: string][] = [
  ["messages", "type", "type"],
  ["messages", "network", "network"],
  ["deliveries", "state", "state"],
  ["deliveries", "stream", "stream"],
  ["deliveries", "sink", "sink"],
  ["suspensions", "state", "state"],
  ["windows", "state_alone", "state"],
  ["window_verdicts", "network", "network"],
  ["window_verdicts", "operator", "operator"],
  ["interventions", "subscription", "subscription_id"],
  ["interventions", "worker", "worker_id"],
  ["gaps", "network", "network"],
];

/**
 * The daemon reads these by lane or by worker. Where its statistics say that a state is rare, PostgreSQL would take an
 * index of the state alone for that, and read a whole backlog. So these indexes have a condition that is true of every
 * row, and serve only the queries that repeat it.
 */
const FOR_LISTS_ONLY = ["deliveries", "windows"];

export const indexes: Migration = async ({ builder, createIndex }) => {
  for (const [table, name, column] of FILTERS) {
    const index = builder.createIndex(`${table}_by_${name}`).on(table).columns([column, "seq"]);
    await (FOR_LISTS_ONLY.includes(table) ? index.where(sql<boolean>`seq <> 0`) : index).execute();
  }
  await builder
    .createIndex("window_verdicts_for_scores")
    .on("window_verdicts")
    .columns(["network", "condition_ms desc", "window_id"])
    .execute();
  await createIndex("breaker_events", "operator", ["operator", "kind", "at_unix"]);
};
