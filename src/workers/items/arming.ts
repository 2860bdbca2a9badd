import { hashOf, type Revision } from "../definition/revision.js";
import type { Listing } from "../triggers/trigger-kind.js";
import { queueOf } from "../windows/window.js";
import type { KeyRecord, Outcome, StoredKey } from "./item-keys.js";
import type { PolledWindow } from "./polled-window.js";

/** About a day. */
const LONGEST_PAUSE_LEDGERS = 17_280;

export interface Arming {
  readonly listing: Listing;
  /** Every call up to this ledger has been read. */
  readonly ledger: number;
  /** The revision in force, and all of the worker's. */
  readonly revision: Revision;
  readonly revisions: readonly Revision[];
}

export function recordOf(window: PolledWindow, key: string, previous: KeyRecord | undefined): KeyRecord {
  const { windowId, conditionLedger, revision } = window;
  return { key, windowId, conditionLedger, revision, queue: queueOf(window), madeWay: previous?.madeWay ?? 0 };
}

/** Equal for revisions that give each item the same key. */
function keyingOf({ trigger }: Revision): string {
  if (trigger.kind !== "computation") return "";
  return hashOf([trigger.contractId, trigger.functionName, trigger.args, trigger.forEach, trigger.key]);
}

/** The hashes of the revisions whose keys mean what the present one's do. */
export function keyedAlike({ revision, revisions }: Arming): Set<string> {
  const keying = keyingOf(revision);
  return new Set(revisions.filter((each) => keyingOf(each) === keying).map(({ hash }) => hash));
}

/** The record once its window has ended. Undefined if it ended with nothing to wait for. */
function ended(record: KeyRecord, outcome: Outcome | undefined, ledger: number): KeyRecord | undefined {
  if (outcome?.kind === "made-way") return { ...record, endedLedger: ledger, madeWay: record.madeWay + 1 };
  if (outcome?.kind === "lapsed") return undefined;
  return { ...record, endedLedger: outcome?.settledLedger ?? ledger, madeWay: 0 };
}

/** How long a key that stays in the list waits after its window has ended. */
function pauseOf({ madeWay, revision }: KeyRecord, arming: Arming): number {
  const { cooldownLedgers } = arming.listing;
  if (madeWay === 0) return cooldownLedgers;
  // An edit may be what the contract was waiting for.
  if (revision !== arming.revision.hash) return 0;
  return Math.min(cooldownLedgers * 2 ** (madeWay - 1), LONGEST_PAUSE_LEDGERS);
}

/** Gives a key's record as it now stands, if one is still needed, and whether the key may open a window. It is pure. */
export function armingOf(
  { record, outcome }: StoredKey,
  arming: Arming,
  isKeyedAlike: boolean,
): { record?: KeyRecord; isArmed: boolean } {
  const { listing, ledger } = arming;
  // A second window in the same ledger would have the same id.
  if (outcome?.kind === "open" || ledger <= record.conditionLedger) {
    return { record, isArmed: false };
  }
  const now = record.endedLedger === undefined ? ended(record, outcome, ledger) : record;
  if (now?.endedLedger === undefined) return { isArmed: true };
  const hasCooled = ledger >= now.endedLedger + pauseOf(now, arming);
  // After an edit of the keys, that an old one is not in the list says nothing of its item.
  if (!isKeyedAlike) return hasCooled ? { isArmed: true } : { record: now, isArmed: false };
  const isAbsent = !listing.items.has(now.key) && !listing.unreadable.has(now.key);
  if (isAbsent && listing.seenInLedger >= now.endedLedger) return { isArmed: true };
  return { record: now, isArmed: hasCooled };
}
