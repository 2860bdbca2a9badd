import { callKey } from "./settlement.js";
import type { OwedWindow } from "./window.js";

/** Windows that one simulation answers for. */
export type SameCalls = [OwedWindow, ...OwedWindow[]];

/** Groups the windows that `pick` gives by their operator's call, and stops at the first that would exceed `most` groups. */
export function groupByCall<Item>(
  items: Iterable<Item>,
  most: number,
  pick: (item: Item) => OwedWindow | undefined,
): SameCalls[] {
  const groups = new Map<string, SameCalls>();
  for (const item of items) {
    const window = pick(item);
    if (!window) continue;
    const key = `${window.operator} ${callKey(window)}`;
    const group = groups.get(key);
    if (group) group.push(window);
    else if (groups.size < most) groups.set(key, [window]);
    else break;
  }
  return [...groups.values()];
}
