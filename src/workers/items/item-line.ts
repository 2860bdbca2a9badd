import { breathe } from "../../base/breathe.js";
import { queueOf } from "../windows/window.js";
import type { StoredWindow } from "../worker-store.js";
import { type Arming, armingOf, keyedAlike, recordOf } from "./arming.js";
import type { KeyChanges, KeyRecord, StoredKey } from "./item-keys.js";
import type { PolledWindow } from "./polled-window.js";

/** How many items that open no window are tried in one look at the list. */
const FAILURES_A_LOOK = 100;
/** How long until such an item is tried again. */
const RETRY_LEDGERS = 12;

export interface Look extends Arming {
  readonly keys: readonly StoredKey[];
  /** The open windows that polls have given the worker, as the store has them. */
  readonly open: readonly StoredWindow[];
  /** Those of them that a call has just settled, each with that call's ledger. */
  readonly settled: ReadonlyMap<string, number>;
  build(key: string): PolledWindow;
}

export interface ItemPlan {
  readonly opened: PolledWindow[];
  readonly changes: KeyChanges;
  /** The first window whose arguments could not be built. */
  readonly unbuildable?: PolledWindow;
}

/** What the keys that have had a window keep from opening. */
interface Standing {
  readonly records: Map<string, KeyRecord>;
  readonly unarmed: Set<string>;
  /** The calls that are owed, or have just been made, under keys from before an edit. */
  readonly queues: Set<string>;
}

const keyOf = ({ window }: { window: PolledWindow }) => window.key;

/** Whether a window has had its time and come to nothing. A guard or a limit stops all items alike. */
function isStuck({ window, tries, landed }: StoredWindow, ledger: number): boolean {
  if (landed || ledger < window.deadlineLedger) return false;
  return Object.values(tries).some(({ outcome }) => outcome === "contract_rejected" || outcome === "failed");
}

/** Decides which items of one worker's list get a window, and which windows lapse. */
export class ItemLine {
  /**
   * The armed keys that wait for a window, first come first, so that new items at the head of the list cannot keep the
   * rest waiting. Each has the ledger from which it may be tried. A restart loses only their order.
   */
  private readonly waiting = new Map<string, number>();

  async plan(look: Look): Promise<ItemPlan> {
    const { listing, ledger, open, settled } = look;
    const changes: KeyChanges = { put: [], drop: [], left: [], makeWay: [] };
    const standing = await this.standing(look, changes);
    this.queueUp(look, standing);

    const owed = open.filter(({ state, window }) => state === "owed" && !settled.has(window.windowId));
    const stuck: StoredWindow[] = [];
    for (const stored of owed) {
      if (!listing.items.has(keyOf(stored) ?? "")) changes.left.push(stored.window.windowId);
      else if (isStuck(stored, ledger)) stuck.push(stored);
    }

    // A window whose call has been signed cannot lapse, so a place is filled only once the store shows it free.
    const free = Math.max(0, listing.maxItems - owed.length);
    const { windows, unbuildable } = await this.next(look, standing, free + changes.left.length + stuck.length);
    const opened = windows.slice(0, free);
    const unplaced = Math.max(0, windows.length - free - changes.left.length);
    changes.makeWay.push(...stuck.slice(0, unplaced).map(({ window }) => window.windowId));
    for (const window of opened) {
      const { key = "" } = window;
      changes.put.push(recordOf(window, key, standing.records.get(key)));
    }
    return { opened, changes, unbuildable };
  }

  private async standing(look: Look, changes: KeyChanges): Promise<Standing> {
    const standing: Standing = { records: new Map(), unarmed: new Set(), queues: new Set() };
    const alike = keyedAlike(look);
    const stored = new Map(look.keys.map((each) => [each.record.key, each]));
    const keys = new Map(stored);
    for (const { window, queue } of look.open) {
      const key = keyOf({ window });
      if (key === undefined) {
        standing.queues.add(queue);
        continue;
      }
      // A person may have brought back a window that had ended.
      const known = stored.get(key)?.record;
      const isKnown = known?.windowId === window.windowId && known.endedLedger === undefined;
      const settledLedger = look.settled.get(window.windowId);
      const outcome = { kind: settledLedger === undefined ? "open" : "ended", settledLedger } as const;
      keys.set(key, { record: isKnown ? known : recordOf(window, key, known), outcome });
      if (settledLedger === undefined) standing.unarmed.add(key);
    }
    for (const [key, each] of keys) {
      const isKeyedAlike = alike.has(each.record.revision);
      const { record, isArmed } = armingOf(each, look, isKeyedAlike);
      if (!record) changes.drop.push(key);
      else if (record !== stored.get(key)?.record) changes.put.push(record);
      if (record) standing.records.set(key, record);
      if (!isArmed) standing.unarmed.add(key);
      if (!isArmed && !isKeyedAlike) standing.queues.add(each.record.queue);
      const pause = breathe();
      if (pause) await pause;
    }
    return standing;
  }

  /** Of the keys that join the line together, those that have had no window yet go first. */
  private queueUp({ listing: { items } }: Look, { records, unarmed }: Standing): void {
    const { waiting } = this;
    for (const key of waiting.keys()) if (!items.has(key) || unarmed.has(key)) waiting.delete(key);
    const endedAt = (key: string) => records.get(key)?.endedLedger ?? 0;
    const joining = [...items.keys()].filter((key) => !waiting.has(key) && !unarmed.has(key));
    for (const key of joining.sort((a, b) => endedAt(a) - endedAt(b))) waiting.set(key, 0);
  }

  /** Builds the windows of the first keys in the line. A key that gives none goes to the back, and waits. */
  private async next(look: Look, { queues }: Standing, count: number) {
    const { waiting } = this;
    const windows: PolledWindow[] = [];
    const failed: string[] = [];
    let unbuildable: PolledWindow | undefined;
    for (const [key, fromLedger] of waiting) {
      if (windows.length === count || failed.length === FAILURES_A_LOOK) break;
      if (fromLedger > look.ledger) continue;
      const window = look.build(key);
      if (window.problem !== undefined) unbuildable ??= window;
      if (window.problem !== undefined || queues.has(queueOf(window))) failed.push(key);
      else windows.push(window);
      await breathe();
    }
    for (const key of failed) {
      waiting.delete(key);
      waiting.set(key, look.ledger + RETRY_LEDGERS);
    }
    return { windows, unbuildable };
  }
}
