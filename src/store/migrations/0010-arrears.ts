import type { ColumnDefinitionBuilder } from "kysely";
import { type Migration, required } from "./migration.js";

interface Tables {
  window_checkpoints: { worker_id: string; checkpoint: string };
  window_cases: { window_id: string; worker_id: string; body: string };
}

interface Format9Checkpoint {
  checkpoint: { book: { unsettled: { windowId: string }[] }; cases: { windowId: string }[] };
}

const counter = (column: ColumnDefinitionBuilder) => column.notNull().defaultTo(0);

export const arrears: Migration = async ({ builder, tables, text }) => {
  await builder.alterTable("workers").addColumn("changes", "bigint", counter).execute();
  const windows = builder.alterTable("windows");
  await windows.addColumn("changed_at", "bigint", counter).execute();
  await windows.addColumn("refused_ledger", "bigint").execute();
  await windows.addColumn("called_ledger", "bigint").execute();
  await windows.addColumn("reason", text).execute();
  await windows.addColumn("approved", text).execute();
  await builder.createIndex("windows_by_change").on("windows").columns(["worker_id", "changed_at"]).execute();

  await builder
    .createTable("window_cases")
    .addColumn("window_id", text, (column) => column.primaryKey())
    .addColumn("worker_id", text, required)
    .addColumn("body", text, required)
    .execute();
  await builder.createIndex("window_cases_by_worker").on("window_cases").column("worker_id").execute();

  // A checkpoint's unsettled windows become rows, so that a change to one does not write them all.
  const query = tables<Tables>();
  for (const row of await query.selectFrom("window_checkpoints").select(["worker_id", "checkpoint"]).execute()) {
    const stored: Format9Checkpoint = JSON.parse(row.checkpoint);
    const { checkpoint } = stored;
    if (checkpoint.book.unsettled.length === 0) continue;
    const cases = new Map(checkpoint.cases.map((open) => [open.windowId, open]));
    for (const window of checkpoint.book.unsettled) {
      const body = JSON.stringify({ window, open: cases.get(window.windowId) });
      await query
        .insertInto("window_cases")
        .values({ window_id: window.windowId, worker_id: row.worker_id, body })
        .execute();
    }
    const emptied = { ...checkpoint, book: { ...checkpoint.book, unsettled: [] }, cases: [] };
    await query
      .updateTable("window_checkpoints")
      .set({ checkpoint: JSON.stringify({ ...stored, checkpoint: emptied }) })
      .where("worker_id", "=", row.worker_id)
      .execute();
  }
};
