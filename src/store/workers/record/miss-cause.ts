import type { StoredVerdict } from "../../../verify/verdicts/verdict-store.js";
import { graceEnd, type OwedWindow } from "../../../workers/windows/window.js";
import type { Tries } from "../../../workers/worker-store.js";
import type { Database } from "../../database/database.js";
import { readControl } from "../control-rows.js";
import { windowsOf, workerTables } from "../worker-tables.js";
import { latestTry } from "./tries.js";

export const MISS_CAUSES = [
  "paused",
  "contract_rejected",
  "failed",
  "guarded",
  "over_budget",
  "set-aside",
  "not-tried",
  "elsewhere",
] as const;

export interface MissCause {
  readonly kind: (typeof MISS_CAUSES)[number];
  readonly reason?: string;
  /** The older window whose call was tried in this one's place. */
  readonly behind?: string;
}

/** How far back to look for the window that leads a queue, which is the one that has its tries. */
const WINDOWS_BACK = 5_000;

type TriesColumns = { tries: string; earlier_tries: string | null };

/** Tries from before a person asked for more come first, since they are the ones that were made in time. */
const triesIn = (row: TriesColumns) => [latestTry(row.earlier_tries), latestTry(row.tries)].flatMap((one) => one ?? []);

const causeIn = ({ outcome, reason }: Tries): MissCause => ({ kind: outcome, reason });

async function causeInQueue(database: Database, window: OwedWindow, queue: string, seq: number) {
  const older = windowsOf(database, window.workerId)
    .select(["seq", "window_id", "queue", "tries", "earlier_tries"])
    .where("seq", "<", seq)
    .orderBy("seq", "desc")
    .limit(WINDOWS_BACK);
  const lead = await workerTables(database)
    .selectFrom(older.as("older"))
    .selectAll()
    .where("queue", "=", queue)
    .where((row) => row.or([row("tries", "!=", "{}"), row("earlier_tries", "is not", null)]))
    .orderBy("seq", "desc")
    .limit(1)
    .executeTakeFirst();
  const tries = lead && triesIn(lead).find(({ at = 0 }) => at >= window.conditionLedger);
  return lead && tries && { ...causeIn(tries), behind: lead.window_id };
}

/** Why a missed window had no call in time, as far as this store knows. The ledger shows only that it had none. */
export async function missCauseOf(database: Database, verdict: StoredVerdict): Promise<MissCause> {
  const { workerId, windowId, excused } = verdict;
  const refused: MissCause | undefined = excused && { kind: "contract_rejected", reason: excused.reason };
  const row = await windowsOf(database, workerId).selectAll().where("window_id", "=", windowId).executeTakeFirst();
  const worker = workerTables(database).selectFrom("workers").select("owned").where("worker_id", "=", workerId);
  // What a backstop tried after the grace says nothing of why the operator did not call.
  if (!(await worker.executeTakeFirst())?.owned) return refused ?? { kind: "elsewhere" };
  if (!row) return refused ?? { kind: "not-tried" };

  const window: OwedWindow = JSON.parse(row.body);
  const inGrace = triesIn(row).find(({ count, afterGrace }) => count > afterGrace);
  if (inGrace) return causeIn(inGrace);
  const { paused, ended } = await readControl(database, workerId);
  const isStoppedSince = ((paused ?? ended)?.at ?? Infinity) <= row.created_at;
  if (isStoppedSince || (row.paused_until ?? 0) >= graceEnd(window)) return { kind: "paused" };
  const setAside = window.problem ?? (row.state === "lapsed" ? null : row.reason);
  if (setAside) return { kind: "set-aside", reason: setAside };
  return (await causeInQueue(database, window, row.queue, row.seq)) ?? refused ?? { kind: "not-tried" };
}
