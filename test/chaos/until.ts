import { setTimeout as delay } from "node:timers/promises";

/** Looks until it finds something. Gives undefined once the time is up. */
export async function until<T>(look: () => T | Promise<T>, limitMs: number, everyMs = 25): Promise<T | undefined> {
  for (const end = Date.now() + limitMs; ; await delay(everyMs)) {
    const found = await look();
    if (found) return found;
    if (Date.now() > end) return undefined;
  }
}
