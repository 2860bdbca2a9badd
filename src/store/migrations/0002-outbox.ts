import { sql } from "kysely";
import type { Migration } from "./migration.js";

export const outbox: Migration = async ({ builder, text, numbered }) => {
  await numbered("messages")
    .addColumn("id", text, (column) => column.notNull().unique())
    .addColumn("stream", text, (column) => column.notNull())
    .addColumn("type", text, (column) => column.notNull())
    .addColumn("network", text, (column) => column.notNull())
    .addColumn("body", text, (column) => column.notNull())
    .addColumn("created_at", "bigint", (column) => column.notNull())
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
    .addColumn("message_id", text, (column) => column.notNull())
    .addColumn("stream", text, (column) => column.notNull())
    .addColumn("sink", text, (column) => column.notNull())
    .addColumn("state", text, (column) => column.notNull())
    .addColumn("attempts", "bigint", (column) => column.notNull().defaultTo(0))
    .addColumn("error", text)
    .addColumn("updated_at", "bigint", (column) => column.notNull())
    .addUniqueConstraint("deliveries_once", ["message_id", "sink"])
    .execute();
  await builder
    .createIndex("deliveries_by_lane")
    .on("deliveries")
    .columns(["state", "stream", "sink", "seq"])
    .execute();

  await builder
    .createTable("lanes")
    .addColumn("stream", text, (column) => column.notNull())
    .addColumn("sink", text, (column) => column.notNull())
    .addColumn("pending", "bigint", (column) => column.notNull().defaultTo(0))
    .addColumn("dead", "bigint", (column) => column.notNull().defaultTo(0))
    .addColumn("holder", text)
    .addColumn("due_at", "bigint", (column) => column.notNull().defaultTo(0))
    .addPrimaryKeyConstraint("lanes_key", ["stream", "sink"])
    .execute();

  await numbered("suspensions")
    .addColumn("monitor", text, (column) => column.notNull())
    .addColumn("sink", text, (column) => column.notNull())
    .addColumn("network", text, (column) => column.notNull())
    .addColumn("from_ledger", "bigint", (column) => column.notNull())
    .addColumn("to_ledger", "bigint", (column) => column.notNull())
    .addColumn("state", text, (column) => column.notNull())
    .execute();
};
