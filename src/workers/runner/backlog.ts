import type { OwedWindow } from "../windows/window.js";
import { byAge } from "../windows/window.js";
import { OPEN_STATES, type StoredWindow } from "../worker-store.js";

type Entry = { -readonly [Key in keyof StoredWindow]: StoredWindow[Key] };

/** Owed windows that one call could be taken for, oldest first. */
export type Queue = readonly [StoredWindow, ...StoredWindow[]];

export function newestOf(queue: Queue): StoredWindow {
  return queue.at(-1) ?? queue[0];
}

/** The window whose arguments the queue's next call takes, and which keeps its tries. */
export function leadOf(queue: Queue): StoredWindow {
  return queue[0].window.catchUp === "fire-all" ? queue[0] : newestOf(queue);
}

/** Whether two readings of a window differ in no more than what its tries and simulations have left. */
function standsAlike(a: StoredWindow, b: StoredWindow): boolean {
  return (
    a.state === b.state &&
    a.queue === b.queue &&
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
  private readonly byQueue = new Map<string, [Entry, ...Entry[]]>();

  get(windowId: string): StoredWindow | undefined {
    return this.entries.get(windowId);
  }

  windows(): Iterable<StoredWindow> {
    return this.entries.values();
  }

  /** The windows that wait for a call, and for which none is known to have landed. */
  *uncalled(): Generator<OwedWindow> {
    for (const { window, state, landed } of this.entries.values()) {
      if (!landed && (state === "owed" || state === "unknown")) yield window;
    }
  }

  queues(): Iterable<Queue> {
    return this.byQueue.values();
  }

  queue(key: string): Queue | undefined {
    return this.byQueue.get(key);
  }

  /** Takes a window as the store now has it. */
  put(stored: StoredWindow): void {
    const { windowId } = stored.window;
    const known = this.entries.get(windowId);
    if (!known || !standsAlike(known, stored)) this.edition++;
    if (known?.state === stored.state && known.queue === stored.queue) return void Object.assign(known, stored);
    if (known?.state === "owed") this.leaveQueue(known);
    this.entries.delete(windowId);
    if (!OPEN_STATES.includes(stored.state)) return;
    const entry = { ...stored };
    this.entries.set(windowId, entry);
    if (entry.state !== "owed") return;
    const queue = this.byQueue.get(entry.queue);
    if (queue) queue.splice(queue.findLastIndex((other) => byAge(other.window, entry.window) < 0) + 1, 0, entry);
    else this.byQueue.set(entry.queue, [entry]);
  }

  private leaveQueue(entry: Entry): void {
    const queue = this.byQueue.get(entry.queue);
    if (queue?.length === 1) this.byQueue.delete(entry.queue);
    else queue?.splice(queue.indexOf(entry), 1);
  }
}
