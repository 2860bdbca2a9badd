import type { OwedWindow } from "./window.js";

/** Roughly the bytes that one worker's waiting windows may take. */
const MOST_WEIGHT = 64 * 2 ** 20;
const LEAST_WEIGHT = 1024;
/** A window that keeps its event is tested against each cancellation, so there is room for only 1,024 of them. */
const TESTED_WEIGHT = 64 * 1024;

function weightOf({ args, packedEvent }: OwedWindow): number {
  const weight = args.reduce((sum, arg) => sum + arg.length, LEAST_WEIGHT);
  return packedEvent === undefined ? weight : Math.max(TESTED_WEIGHT, weight + packedEvent.length);
}

function bySoonest(a: OwedWindow, b: OwedWindow): number {
  return (a.dueMs ?? 0) - (b.dueMs ?? 0) || Number(a.windowId > b.windowId) - Number(a.windowId < b.windowId);
}

/** A worker's windows whose time has not come, soonest first. A ledger in which none is due costs nothing. */
export class Waiting implements Iterable<OwedWindow> {
  private readonly windows: OwedWindow[];
  private weight: number;

  constructor(windows: readonly OwedWindow[] = []) {
    this.windows = windows.toSorted(bySoonest);
    this.weight = windows.reduce((sum, window) => sum + weightOf(window), 0);
  }

  get size(): number {
    return this.windows.length;
  }

  get nextDueMs(): number | undefined {
    return this.windows[0]?.dueMs;
  }

  [Symbol.iterator](): Iterator<OwedWindow> {
    return this.windows.values();
  }

  /** The waiting window with this one's id and due time. */
  find(window: OwedWindow): OwedWindow | undefined {
    const found = this.windows[this.placeOf(window)];
    return found?.windowId === window.windowId ? found : undefined;
  }

  /** Adds a window, or replaces it. */
  set(window: OwedWindow): void {
    const known = this.find(window);
    this.windows.splice(this.placeOf(window), known ? 1 : 0, window);
    if (!known) this.weight += weightOf(window);
  }

  delete(window: OwedWindow): void {
    if (this.find(window)) this.take(this.placeOf(window), 1);
  }

  /** Those whose time has come by an instant, in Unix milliseconds. */
  due(closeMs: number): OwedWindow[] {
    const later = this.windows.findIndex(({ dueMs = 0 }) => dueMs > closeMs);
    return this.windows.slice(0, later < 0 ? this.size : later);
  }

  takeDue(closeMs: number): OwedWindow[] {
    return this.take(0, this.due(closeMs).length);
  }

  /** Takes out those that are due last, until the rest fit. */
  takeExcess(): OwedWindow[] {
    const excess: OwedWindow[] = [];
    while (this.weight > MOST_WEIGHT) excess.push(...this.take(this.size - 1, 1));
    return excess;
  }

  private take(from: number, count: number): OwedWindow[] {
    const taken = this.windows.splice(from, count);
    for (const window of taken) this.weight -= weightOf(window);
    return taken;
  }

  private placeOf(window: OwedWindow): number {
    let [low, high] = [0, this.size];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (bySoonest(this.windows[middle] as OwedWindow, window) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
