import type { Notice } from "../../../notify/notice.js";
import type { Database } from "../../../store/database/database.js";
import { SqlVerdictStore } from "../../../store/verify/verdict-store.js";
import { missCauseOf } from "../../../store/workers/record/miss-cause.js";
import { explainMiss } from "../../../store/workers/record/miss-words.js";

/** The verifier knows only that no call came. This adds to its notice of a miss what the store knows of why. */
export async function withMissCause(database: Database, notice: Notice): Promise<Notice> {
  const { windowId, misses } = notice.data ?? {};
  if (notice.type !== "worker.missed" || typeof windowId !== "string") return notice;
  const verdict = await new SqlVerdictStore(database).get(windowId);
  const cause = verdict && (await missCauseOf(database, verdict));
  if (!cause || cause.kind === "elsewhere") return notice;
  const lead = misses === 1 ? "Cause" : "Cause of the first";
  return {
    ...notice,
    message: `${notice.message}. ${lead}: ${explainMiss({ kind: cause.kind, reason: cause.reason })}`,
  };
}
