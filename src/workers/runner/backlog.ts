import { byAge } from "../windows/window.js";
import { OPEN_STATES, type StoredWindow } from "../worker-store.js";

type Entry = { -readonly [Key in keyof StoredWindow]: StoredWindow[Key] };

/** Owed windows that one call could be taken for, oldest first. */
export type Lane = readonly [StoredWindow, ...StoredWindow[]];

export function newestOf(lane: Lane): StoredWindow {
  return lane.at(-1) ?? lane[0];
}

/** The window whose arguments the lane's next call takes, and which keeps its tries. */
export function leadOf(lane: Lane): StoredWindow {
  return lane[0].window.catchUp === "fire-all" ? lane[0] : newestOf(lane);
}

/** Whether two readings of a window differ in no more than what its tries and simulations have left. */
function standsAlike(a: StoredWindow, b: StoredWindow): boolean {
  return (
    a.state === b.state &&
    a.lane === b.lane &&
    a.approved === b.approved &&
    a.landed?.txHash === b.landed?.txHash &&
    a.window.revision === b.window.revision &&
    a.window.doubted === b.window.doubted &&
    (a.refusedLedger === undefined) === (b.refusedLedger === undefined)
  );
}

/** A copy of one worker's open windows, which is kept up to date from the rows that have changed. */
export class Backlog {
  /** The worker's count of changes, as of which this is whole. */
  changes: number | undefined;
  /** Rises with every change but a try, so that what is worked out from all the windows can be kept until then. */
  edition = 0;
  private readonly entries = new Map<string, Entry>();
  private readonly byLane = new Map<string, [Entry, ...Entry[]]>();

  get(windowId: string): StoredWindow | undefined {
    return this.entries.get(windowId);
  }

  windows(): Iterable<StoredWindow> {
    return this.entries.values();
  }

  lanes(): Iterable<Lane> {
    return this.byLane.values();
  }

  lane(key: string): Lane | undefined {
    return this.byLane.get(key);
  }

  /** Takes a window as the store now has it. */
  put(stored: StoredWindow): void {
    const { windowId } = stored.window;
    const known = this.entries.get(windowId);
    if (!known || !standsAlike(known, stored)) this.edition++;
    if (known?.state === stored.state && known.lane === stored.lane) return void Object.assign(known, stored);
    if (known?.state === "owed") this.leaveLane(known);
    this.entries.delete(windowId);
    if (!OPEN_STATES.includes(stored.state)) return;
    const entry = { ...stored };
    this.entries.set(windowId, entry);
    if (entry.state !== "owed") return;
    const lane = this.byLane.get(entry.lane);
    if (lane) lane.splice(lane.findLastIndex((other) => byAge(other.window, entry.window) < 0) + 1, 0, entry);
    else this.byLane.set(entry.lane, [entry]);
  }

  private leaveLane(entry: Entry): void {
    const lane = this.byLane.get(entry.lane);
    if (lane?.length === 1) this.byLane.delete(entry.lane);
    else lane?.splice(lane.indexOf(entry), 1);
  }
}
