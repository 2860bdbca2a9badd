// Giving windows up, and giving them back.
import { sql } from "kysely";
import { breathe } from "../../base/breathe.js";
import { getOrAdd } from "../../base/get-or-add.js";
import { hasCooldown, isOneAtATime } from "../../workers/definition/revision.js";
import { triesAfresh } from "../../workers/firing/retries.js";
import { kindOf } from "../../workers/triggers/kinds.js";
import { rewoundTo } from "../../workers/windows/position.js";
import type { OwedWindow } from "../../workers/windows/window.js";
import type { StoredWindow, WorkerRecord } from "../../workers/worker-store.js";
import { type Database, unindexed } from "../database/database.js";
import { keepTries, setWindows, underLock } from "./window-moves.js";
import {
  claimedQueues,
  claimsOf,
  inBatches,
  setWorker,
  updateWindows,
  windowFrom,
  windowsOf,
  workerFrom,
} from "./worker-tables.js";

/** `refused_ledger` keeps the last ledger that was read for them, as it does for a queue that rests. */
export function giveUp(database: Database, windows: readonly OwedWindow[], reason: string, readThrough: number) {
  return underLock(database, windows, async (transaction, row) => {
    const { workerId, revisions, position } = workerFrom(row);
    const { sequence: ledger, closeTime } = position.through;
    // The reason can quote a contract's spec, and PostgreSQL's text has no room for a zero byte.
    const text = reason.replaceAll("\0", "\ufffd");
    // Another process may have rewound the worker since the caller read it.
    const set = { state: "given-up", reason: text, refused_ledger: Math.min(readThrough, ledger) } as const;
    let count = 0n;
    for (const batch of inBatches(windows.map(({ windowId }) => windowId))) {
      const { numUpdatedRows } = await updateWindows(transaction, set)
        .where("window_id", "in", batch)
        .where(unindexed("state"), "=", "owed")
        .where("landed", "is", null)
        .where("refused_ledger", "is", null)
        .where("queue", "not in", claimsOf(transaction, workerId).select("queue"))
        .executeTakeFirstOrThrow();
      count += numUpdatedRows;
      await breathe();
    }
    const [window] = windows;
    if (!window || count === 0n || !isOneAtATime(revisions.at(-1))) return;
    // A schedule or condition that counts from the last call would otherwise open the next window at once.
    const lastCall = { contractId: window.contractId, functionName: window.functionName, ledger, closeTime };
    await setWorker(transaction, workerId, { position: JSON.stringify({ ...position, lastCall }) });
  });
}

export interface Retried {
  /** Owed windows that are tried from the next ledger, those that are given back included. */
  readonly owed: number;
  readonly givenBack: number;
  /** Given up, and left so, because a later window has taken over their work. */
  readonly superseded: number;
  /** Left alone, because a call that could settle them is under way. */
  readonly underWay: number;
}

/** Whether a later window does the work of one that was given up, so that a call for both would be one too many. */
async function isSuperseded(
  transaction: Database,
  { network, revisions }: WorkerRecord,
  { window, queue }: StoredWindow,
) {
  const isCooldown = hasCooldown(revisions.find(({ hash }) => hash === window.revision));
  if (window.catchUp === "fire-all" && !isCooldown && !kindOf(window).poller) return false;
  const later = windowsOf(transaction, window.workerId)
    .select("seq")
    .where("network", "=", network)
    .where("condition_ledger", ">", window.conditionLedger)
    .where(unindexed("state"), "not in", ["lapsed", "cancelled", "unbuildable", "pending"]);
  // An item's window has an id that ends in its key, and a later one for that key may have other arguments.
  const key = kindOf(window).poller && /^[^:]+:c:\d+(:.+)$/.exec(window.windowId)?.[1];
  const sameKey = key ? [sql<boolean>`substr(window_id, length(window_id) - ${sql.lit(key.length - 1)}) = ${key}`] : [];
  const heirs = isCooldown ? later : later.where((row) => row.or([row("queue", "=", queue), ...sameKey]));
  return (await heirs.limit(1).executeTakeFirst()) !== undefined;
}

/**
 * Ends every wait of a worker's windows, or of those named. The worker is rewound to the last ledger that was read for
 * them, so a call that someone has made since settles its window before any is claimed. Call it under the worker's lock.
 */
export async function retryWindows(
  transaction: Database,
  record: WorkerRecord,
  only?: ReadonlySet<string>,
): Promise<Retried> {
  const { workerId } = record;
  const rows = await windowsOf(transaction, workerId).selectAll().where("state", "in", ["owed", "given-up"]).execute();
  const all = rows.map(windowFrom);
  const landed = all.filter((stored) => stored.landed).map(({ queue }) => queue);
  const busy = new Set([...landed, ...(await claimedQueues(transaction, workerId))]);
  const counts = { owed: 0, givenBack: 0, superseded: 0, underWay: 0 };
  const byTries = new Map<string, OwedWindow[]>();
  let { position } = record;
  for (const stored of all) {
    const { window, state, refusedLedger = Infinity } = stored;
    if (only && !only.has(window.windowId)) continue;
    if (state === "given-up" && (await isSuperseded(transaction, record, stored))) counts.superseded++;
    else if (busy.has(stored.queue)) counts.underWay++;
    else {
      counts.owed++;
      if (state === "given-up") counts.givenBack++;
      position = rewoundTo(position, refusedLedger);
      getOrAdd(byTries, JSON.stringify(triesAfresh(stored.tries)), () => []).push(window);
    }
  }
  for (const [tries, windows] of byTries) {
    await keepTries(transaction, windows);
    await setWindows(transaction, windows, { state: "owed", tries, refused_ledger: null, reason: null });
  }
  await setWorker(transaction, workerId, { position: JSON.stringify(position) });
  return counts;
}
