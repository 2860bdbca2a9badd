import { breathe } from "../../base/breathe.js";
import { getOrAdd } from "../../base/get-or-add.js";
import type { OpenCase } from "../../verify/verdicts/judge.js";
import type { WindowCheckpoint } from "../../verify/verdicts/verification.js";
import { byAge, isWaiting, type OwedWindow } from "../../workers/windows/window.js";
import type { Database } from "../database/database.js";
import { inBatches } from "../workers/worker-tables.js";

// A checkpoint's unsettled and waiting windows have a row each, so that a save writes only those that changed.

interface Tables {
  window_cases: { window_id: string; worker_id: string; body: string };
}

export interface CaseRow {
  readonly window: OwedWindow;
  readonly open?: OpenCase;
}

export function withoutCases(checkpoint: WindowCheckpoint): WindowCheckpoint {
  return withCases(checkpoint, []);
}

export function withCases(checkpoint: WindowCheckpoint, rows: readonly CaseRow[]): WindowCheckpoint {
  const sorted = rows.toSorted((a, b) => byAge(a.window, b.window));
  const windows = sorted.map(({ window }) => window);
  const { waiting: _waiting, ...position } = checkpoint.book;
  const waiting = windows.filter(isWaiting);
  const unsettled = windows.filter((window) => !isWaiting(window));
  const book = { ...position, unsettled, ...(waiting.length > 0 && { waiting }) };
  return { ...checkpoint, book, cases: sorted.flatMap(({ open }) => open ?? []) };
}

/** By worker: one's, or everyone's. */
export async function caseRows(database: Database, workerId?: string): Promise<Map<string, CaseRow[]>> {
  const all = database.tables<Tables>().selectFrom("window_cases").select(["worker_id", "body"]);
  const byWorker = new Map<string, CaseRow[]>();
  await breathe();
  for (const row of await (workerId === undefined ? all : all.where("worker_id", "=", workerId)).execute()) {
    getOrAdd(byWorker, row.worker_id, () => []).push(JSON.parse(row.body));
    await breathe();
  }
  return byWorker;
}

/** Without `touched`, every row of the worker is written anew. */
export async function saveCases(transaction: Database, checkpoint: WindowCheckpoint, touched?: ReadonlySet<string>) {
  const { workerId, book, cases } = checkpoint;
  const query = transaction.tables<Tables>();
  if (!touched) await query.deleteFrom("window_cases").where("worker_id", "=", workerId).execute();
  for (const batch of inBatches([...(touched ?? [])])) {
    await query.deleteFrom("window_cases").where("window_id", "in", batch).execute();
    await breathe();
  }
  const isTouched = ({ windowId }: { windowId: string }) => touched?.has(windowId) ?? true;
  const open = new Map(cases.filter(isTouched).map((each) => [each.windowId, each]));
  for (const batch of inBatches([...book.unsettled, ...(book.waiting ?? [])].filter(isTouched))) {
    const values = batch.map((window) => ({
      window_id: window.windowId,
      worker_id: workerId,
      body: JSON.stringify({ window, open: open.get(window.windowId) }),
    }));
    await query.insertInto("window_cases").values(values).execute();
    await breathe();
  }
}
