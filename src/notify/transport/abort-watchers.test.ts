import { getEventListeners } from "node:events";
import { expect, test, vi } from "vitest";
import { isUnwatched, watchersOf } from "./abort-watchers.js";

test("an abort reaches those who still watch that signal, through one listener", () => {
  const [stop, other] = [new AbortController(), new AbortController()];
  const [gone, first, second, elsewhere] = [vi.fn(), vi.fn(), vi.fn(), vi.fn()];
  watchersOf(stop.signal).add(gone).delete(gone);
  expect(isUnwatched(stop.signal)).toBe(true);
  for (const watcher of [first, second]) watchersOf(stop.signal).add(watcher);
  watchersOf(other.signal).add(elsewhere);
  expect([isUnwatched(stop.signal), getEventListeners(stop.signal, "abort").length]).toEqual([false, 1]);
  stop.abort();
  expect([gone, first, second, elsewhere].map(({ mock }) => mock.calls.length)).toEqual([0, 1, 1, 0]);
});
