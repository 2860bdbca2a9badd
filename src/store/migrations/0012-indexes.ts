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

export const indexes: Migration = async ({ builder }) => {
  for (const [table, name, column] of FILTERS) {
    await builder.createIndex(`${table}_by_${name}`).on(table).columns([column, "seq"]).execute();
  }
  await builder
    .createIndex("window_verdicts_for_scores")
    .on("window_verdicts")
    .columns(["network", "condition_ms desc", "window_id"])
    .execute();
  await builder
    .createIndex("breaker_events_by_operator")
    .on("breaker_events")
    .columns(["operator", "kind", "at_unix"])
    .execute();
};
