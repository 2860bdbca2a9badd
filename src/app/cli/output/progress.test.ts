import { expect, test } from "vitest";
import { openProgress } from "./progress.js";

function drawn(isTTY) {
  const writes = [];
  let now = 0;
  const stream = { isTTY, columns: 100, write: (text) => writes.push(text) };
  const progress = openProgress({ total: 4000, stream, clock: { now: () => now } });
  progress.update(1);
  now = 30_000;
  progress.update(1000, "7 matches");
  progress.update(1001);
  progress.clear();
  return writes;
}

test("shows the share done and the time left, then leaves the line empty", () => {
  expect(drawn(true)).toEqual([
    "\r██████░░░░░░░░░░░░░░░░░░  25%  1m 30s left  1,000/4,000 ledgers  7 matches\x1b[K",
    "\r\x1b[K",
  ]);
});

test("draws nothing into a pipe", () => expect(drawn(false)).toEqual([]));
