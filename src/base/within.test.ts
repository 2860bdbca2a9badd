import { expect, test, vi } from "vitest";
import { virtualClock } from "../../test/support/virtual-clock.js";
import { within } from "./within.js";

test("work that takes too long gives nothing, and goes on", async () => {
  const clock = virtualClock(0);
  const work = clock.sleep(500).then(() => "done");
  expect([await within(100, work, clock), clock.now()]).toEqual([undefined, 100]);
  expect(await work).toBe("done");
});

test("work that ends in time gives its result or its error, and leaves no timer", async () => {
  const clock = virtualClock(0);
  const sleep = vi.spyOn(clock, "sleep");
  expect(await within(100, Promise.resolve("done"), clock)).toBe("done");
  await expect(within(100, Promise.reject(new Error("broken")), clock)).rejects.toThrow("broken");
  expect(sleep.mock.calls.map(([, signal]) => signal.aborted)).toEqual([true, true]);
});
