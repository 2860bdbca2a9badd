import type { OwedWindow } from "../windows/window.js";
import { SHELVED_STATES, type StoredWindow } from "../worker-store.js";
import type { Cancellable } from "./cancellation.js";

/** Strangers can make any number of them. The cancellation of an older one is found when a person gives it back. */
export const MOST_SHELVED = 1_024;

/** A worker's newest unbuildable and given-up windows, which are kept in mind only so that they can be cancelled. */
export class Shelf {
  private readonly windows = new Map<string, OwedWindow>();

  /** Takes a window as the store now has it, and keeps a book's `cancellable` in step. */
  put({ window, state }: StoredWindow, cancellable?: Cancellable): void {
    this.drop(window.windowId, cancellable);
    if (window.cancelKey === undefined || !SHELVED_STATES.includes(state)) return;
    this.windows.set(window.windowId, window);
    cancellable?.set(window);
    const [oldest = ""] = this.windows.keys();
    if (this.windows.size > MOST_SHELVED) this.drop(oldest, cancellable);
  }

  [Symbol.iterator](): Iterator<OwedWindow> {
    return this.windows.values();
  }

  private drop(windowId: string, cancellable?: Cancellable): void {
    const window = this.windows.get(windowId);
    if (window) cancellable?.delete(window);
    this.windows.delete(windowId);
  }
}
