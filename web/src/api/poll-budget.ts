/**
 * The daemon allows an address 1,200 requests a minute by default. Five tabs that each poll this often, and ask for the
 * status beside it, leave a fifth of that for what their user does.
 */
const POLLS_A_MINUTE = 150;

/** Each mounted query's wish, in requests a minute. */
const wishes = new Map<object, number>();

/** Counts a query against the tab's budget, until the result is called. */
export function joinPolls(everyMs: number): () => void {
  const query = {};
  wishes.set(query, 60_000 / everyMs);
  return () => void wishes.delete(query);
}

/** A query's pause, stretched evenly with all the others' if together they would ask too often. */
export function pauseFor(everyMs: number): number {
  const wished = [...wishes.values()].reduce((sum, rate) => sum + rate, 0);
  return everyMs * Math.max(1, wished / POLLS_A_MINUTE);
}
