import { sql } from "kysely";
import { type Migration, required } from "./migration.js";

export const outbox: Migration = async ({ builder, text, numbered }) => {
  await numbered("messages")
    .addColumn("id", text, (column) => column.notNull().unique())
    .addColumn("stream", text, required)
    .addColumn("type", text, required)
    .addColumn("network", text, required)
    .addColumn("body", text, required)
    .addColumn("created_at", "bigint", required)
    .execute();
  await builder.createIndex("messages_by_stream").on("messages").columns(["stream", "seq"]).execute();
  await builder.createIndex("messages_by_age").on("messages").column("created_at").execute();
  await builder
    .createIndex("messages_notices")
    .on("messages")
    .column("seq")
    .where(sql.ref("type"), "<>", "monitor.match")
    .execute();

  await numbered("deliveries")
    .addColumn("message_id", text, required)
    .addColumn("stream", text, required)
    .addColumn("sink", text, required)
    .addColumn("state", text, required)
    .addColumn("attempts", "bigint", (column) => column.notNull().defaultTo(0))
    .addColumn("error", text)
    .addColumn("updated_at", "bigint", required)
    .addUniqueConstraint("deliveries_once", ["message_id", "sink"])
    .execute();
  await builder
    .createIndex("deliveries_by_lane")
    .on("deliveries")
    .columns(["state", "stream", "sink", "seq"])
    .execute();

  await builder
    .createTable("lanes")
    .addColumn("stream", text, required)
    .addColumn("sink", text, required)
    .addColumn("pending", "bigint", (column) => column.notNull().defaultTo(0))
    .addColumn("dead", "bigint", (column) => column.notNull().defaultTo(0))
    .addColumn("holder", text)
    .addColumn("due_at", "bigint", (column) => column.notNull().defaultTo(0))
    .addPrimaryKeyConstraint("lanes_key", ["stream", "sink"])
    .execute();

  await numbered("suspensions")
    .addColumn("monitor", text, required)
    .addColumn("sink", text, required)
    .addColumn("network", text, required)
    .addColumn("from_ledger", "bigint", required)
    .addColumn("to_ledger", "bigint", required)
    .addColumn("state", text, required)
    .execute();
};
