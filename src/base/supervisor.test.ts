import { once } from "node:events";
import { expect, test, vi } from "vitest";
import { virtualClock } from "../../test/support/virtual-clock.js";
import { silentLogger } from "./logger.js";
import { Supervisor } from "./supervisor.js";

function setUp() {
  const stop = new AbortController();
  const clock = virtualClock(0);
  const logger = { ...silentLogger, error: vi.fn() };
  return { stop, clock, logger, supervisor: new Supervisor({ clock, logger, signal: stop.signal }) };
}

test("a loop that keeps throwing is restarted ever more slowly, up to 5 s, and logged once", async () => {
  const { stop, clock, logger, supervisor } = setUp();
  const starts = [];
  await supervisor.keep("the loop", () => {
    if (starts.push(clock.now()) === 9) stop.abort();
    throw new Error("broken");
  });
  expect(starts).toEqual([0, 100, 300, 700, 1_500, 3_100, 6_300, 11_300, 16_300]);
  expect(logger.error).toHaveBeenCalledOnce();
});

test("a loop that returns early is a problem until it has run for 10 s", async () => {
  const { stop, clock, supervisor } = setUp();
  let runs = 0;
  const kept = supervisor.keep("the loop", async (signal) => ++runs > 1 && once(signal, "abort"));
  await expect.poll(() => runs).toBe(2);
  expect(supervisor.problems()).toEqual(["the loop failed and is being restarted: It ended by itself"]);
  await clock.sleep(10_000);
  expect(supervisor.problems()).toEqual([]);
  stop.abort();
  await kept;
  expect(runs).toBe(2);
});

test("an error that comes of stopping is no failure", async () => {
  const { stop, logger, supervisor } = setUp();
  const kept = supervisor.keep("the loop", (signal) => once(signal, "abort").then(() => signal.throwIfAborted()));
  stop.abort();
  await kept;
  expect([supervisor.problems(), logger.error.mock.calls]).toEqual([[], []]);
});
