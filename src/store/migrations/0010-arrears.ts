import type { Migration } from "./migration.js";

interface Tables {
  window_checkpoints: { worker_id: string; checkpoint: string };
  window_cases: { window_id: string; worker_id: string; body: string };
}

interface Format9Checkpoint {
  checkpoint: { book: { unsettled: { windowId: string }[] }; cases: { windowId: string }[] };
}

export const arrears: Migration = async ({ addColumn, createIndex, createTable, tables }) => {
  await addColumn("workers", "changes", "counter");
  await addColumn("windows", "changed_at", "counter");
  await addColumn("windows", "refused_ledger", "optional number");
  await addColumn("windows", "called_ledger", "optional number");
  await addColumn("windows", "reason", "optional text");
  await addColumn("windows", "approved", "optional text");
  await createIndex("windows", "change", ["worker_id", "changed_at"]);

  await createTable("window_cases", { window_id: "key text", worker_id: "text", body: "text" });
  await createIndex("window_cases", "worker", ["worker_id"]);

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
