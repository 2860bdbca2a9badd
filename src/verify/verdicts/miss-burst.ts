import type { Notice } from "../../notify/notice.js";
import { graceEnd, type OwedWindow } from "../../workers/windows/window.js";
import { mergeVerdicts, type WindowVerdict } from "./window-verdict.js";

/** A worker's misses that have not been announced yet. Plain JSON. */
export interface MissBurst {
  readonly first: WindowVerdict;
  readonly lastWindowId: string;
  readonly count: number;
  /** The tip when the first was found. */
  readonly since: number;
  /** It takes no more, so every replica and every restart announces the same. */
  readonly closed?: true;
}

/** A miss this soon after another belongs to the same burst. */
const NEAR_LEDGERS = 3;
/** About five minutes, after which a burst is announced although it goes on. */
const LONGEST_LEDGERS = 60;

export function withMisses(burst: MissBurst | undefined, found: readonly WindowVerdict[], tip: number) {
  const misses = mergeVerdicts(found);
  const [first] = misses;
  if (!first) return burst;
  const lastWindowId = (misses.at(-1) ?? first).windowId;
  return { first, since: tip, ...burst, lastWindowId, count: (burst?.count ?? 0) + misses.length };
}

export function isOver(burst: MissBurst, pending: Iterable<OwedWindow>, through: number, tip: number): boolean {
  if (tip - burst.since >= LONGEST_LEDGERS) return true;
  return through >= tip && ![...pending].some((window) => graceEnd(window) <= tip + NEAR_LEDGERS);
}

export function missNotice({ first, lastWindowId, count }: MissBurst): Notice {
  const { windowId, workerId, conditionLedger, deadlineLedger, settlement, reason } = first;
  const end = reason === "cancelled" ? "it was cancelled, after its deadline" : "its grace ended";
  const why = reason === "settled-by-other" ? `${settlement?.by} had to make the call` : `no call came before ${end}`;
  const what =
    count === 1
      ? `window ${windowId}, due by ledger ${deadlineLedger}: ${why}`
      : `${count} windows, from ${windowId}, due by ledger ${deadlineLedger}, to ${lastWindowId}`;
  return {
    id: `worker.missed:${windowId}`,
    type: "worker.missed",
    workerId,
    message: `Worker ${workerId} missed ${what}`,
    data: { windowId, conditionLedger, deadlineLedger, misses: count, lastWindowId },
  };
}
