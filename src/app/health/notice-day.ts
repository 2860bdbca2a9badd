import type { Clock } from "../../base/clock.js";

export const DAY_MS = 86_400_000;

/** The number of the UTC day. A notice that has it in its id is sent once a day. */
export function today(clock: Pick<Clock, "date">): number {
  return Math.floor(clock.date() / DAY_MS);
}
