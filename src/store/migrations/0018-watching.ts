import type { Migration } from "./migration.js";

export const watching: Migration = async ({ createIndex, createTable }) => {
  await createTable("list_changes", { seq: "serial", list: "text", removes: "number", entries: "text" });
  await createIndex("list_changes", "list", ["list", "seq"]);
  await createTable("lists", {
    id: "key text",
    first: "number",
    last: "number",
    rows: "number",
    size: "number",
    file: "optional text",
  });

  await createTable("conditions", {
    network: "key text",
    book: "key text",
    monitor: "key text",
    slot: "key text",
    body: "text",
  });

  await createTable("replays", {
    seq: "serial",
    network: "text",
    monitor: "text",
    sink: "optional text",
    from_ledger: "number",
    to_ledger: "optional number",
    next_ledger: "number",
    held_from: "optional number",
    state: "text",
    matches: "counter",
    problem: "optional text",
  });
  await createIndex("replays", "state", ["network", "state"]);
  await createTable("monitor_marks", { network: "key text", mark: "key text", monitor: "key text", ledger: "number" });
};
