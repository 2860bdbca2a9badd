import { listens, revisionAt } from "../../workers/definition/revision.js";
import type { StepOneFacts } from "../../workers/firing/claims.js";
import type { OwedWindow } from "../../workers/windows/window.js";
import type { WindowState } from "../../workers/worker-store.js";
import { type Database, unindexed } from "../database/database.js";
import { sourceStore } from "../watch/source-store.js";
import { readWindow, windowFrom, windowsOf, workerFrom, workerTables } from "./worker-tables.js";

/** Such a window turned out to need no call, which says nothing of those before or after it. */
const WITHDRAWN: readonly WindowState[] = ["cancelled", "lapsed"];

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
  const nearestOf = async (windows: typeof all) => {
    const ledgers = windows.select("condition_ledger").limit(1);
    const nearest =
      (await ledgers
        .where("condition_ledger", "<=", conditionLedger)
        .orderBy("condition_ledger", "desc")
        .executeTakeFirst()) ?? (await ledgers.orderBy("condition_ledger").executeTakeFirst());
    if (!nearest) return [];
    return (await windows.selectAll().where("condition_ledger", "=", nearest.condition_ledger).execute()).map(
      windowFrom,
    );
  };
  const facts = (windows: StepOneFacts["windows"]) => ({ ...known, windows, hasSameCause: false });
  const found = await nearestOf(all);
  const standing = found.filter(({ state }) => !WITHDRAWN.includes(state));
  const [any] = found;
  if (!any || standing.length > 0) return facts(standing);

  // A withdrawn window is step one only for the first window that followed it.
  const earlier = await windowsOf(database, workerId)
    .select("seq")
    .where("network", "=", network)
    .where("condition_ledger", ">=", any.window.conditionLedger)
    .where("condition_ledger", "<", conditionLedger)
    .limit(1)
    .executeTakeFirst();
  return facts(earlier ? await nearestOf(all.where(unindexed("state"), "not in", WITHDRAWN)) : found);
}
