import { sql } from "kysely";
import type { Migration } from "./migration.js";

export const outbox: Migration = async ({ builder, createIndex, createTable }) => {
  await createTable("messages", {
    seq: "serial",
    id: "unique text",
    stream: "text",
    type: "text",
    network: "text",
    body: "text",
    created_at: "number",
  });
  await createIndex("messages", "stream", ["stream", "seq"]);
  await createIndex("messages", "age", ["created_at"]);
  await builder
    .createIndex("messages_notices")
    .on("messages")
    .column("seq")
    .where(sql.ref("type"), "<>", "monitor.match")
    .execute();

  await createTable("deliveries", {
    seq: "serial",
    message_id: "text",
    stream: "text",
    sink: "text",
    state: "text",
    attempts: "counter",
    error: "optional text",
    updated_at: "number",
    deliveries_once: { unique: ["message_id", "sink"] },
  });
  await createIndex("deliveries", "lane", ["state", "stream", "sink", "seq"]);

  await createTable("lanes", {
    stream: "key text",
    sink: "key text",
    pending: "counter",
    dead: "counter",
    holder: "optional text",
    due_at: "counter",
  });

  await createTable("suspensions", {
    seq: "serial",
    monitor: "text",
    sink: "text",
    network: "text",
    from_ledger: "number",
    to_ledger: "number",
    state: "text",
  });
};
