import { listens, revisionAt } from "../../workers/definition/revision.js";
import type { StepOneFacts } from "../../workers/firing/claims.js";
import type { OwedWindow } from "../../workers/windows/window.js";
import type { Database } from "../database/database.js";
import { sourceStore } from "../watch/source-store.js";
import { readWindow, windowFrom, windowsOf, workerFrom, workerTables } from "./worker-tables.js";

/** Undefined for a worker that is not stored. */
export async function stepOneFacts(
  database: Database,
  leaderId: string,
  { windowId, workerId, conditionLedger }: OwedWindow,
): Promise<StepOneFacts | undefined> {
  // How far it is known is read before its windows, so that they are at least as new.
  const rows = workerTables(database).selectFrom("workers").selectAll().where("worker_id", "=", leaderId);
  const row = await rows.executeTakeFirst();
  if (!row) return undefined;
  const { network, revisions, position } = workerFrom(row);
  const revision = revisionAt(revisions, conditionLedger);
  const source = revision && listens(revision) ? await sourceStore(database).get(network) : undefined;
  const known = {
    readThrough: position.through.sequence,
    eventsThrough: source?.cursor ?? Infinity,
    activeUntil: revisions.length === 0 ? 0 : (revisions.at(-1)?.activeUntil ?? Infinity),
  };

  // After its worker's id, a window's id names its cause: the due time, the event, or the ledger.
  const twin = await readWindow(database, leaderId + windowId.slice(workerId.length));
  if (twin) return { ...known, windows: [twin], hasSameCause: true };

  const all = windowsOf(database, leaderId).where("network", "=", network);
  const ledgers = all.select("condition_ledger").limit(1);
  const nearest =
    (await ledgers
      .where("condition_ledger", "<=", conditionLedger)
      .orderBy("condition_ledger", "desc")
      .executeTakeFirst()) ?? (await ledgers.orderBy("condition_ledger").executeTakeFirst());
  const found = nearest ? await all.selectAll().where("condition_ledger", "=", nearest.condition_ledger).execute() : [];
  return { ...known, windows: found.map(windowFrom), hasSameCause: false };
}
