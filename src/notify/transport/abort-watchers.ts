import { getEventListeners } from "node:events";

const watchers = new WeakMap<AbortSignal, Set<() => void>>();

function tellWatchers(this: AbortSignal): void {
  for (const watcher of watchers.get(this) ?? []) watcher();
}

/**
 * Those who are called if the signal aborts: add a function, and delete it when the work is over. For a signal that
 * outlives thousands of sends a second, since Node is slow to add and remove a listener. They share one, which stays.
 */
export function watchersOf(signal: AbortSignal): Set<() => void> {
  let own = watchers.get(signal);
  if (!own) {
    own = new Set();
    watchers.set(signal, own);
    signal.addEventListener("abort", tellWatchers, { once: true });
  }
  return own;
}

/** Whether nobody would hear if the signal aborted. */
export function isUnwatched(signal: AbortSignal): boolean {
  return !watchers.get(signal)?.size && getEventListeners(signal, "abort").every((other) => other === tellWatchers);
}
