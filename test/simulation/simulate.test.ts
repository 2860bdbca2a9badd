import { expect, test } from "vitest";
import { simulate } from "./simulate.js";

test("three runners and a backstop land every window once, through crashes and faulty nodes", async () => {
  const result = await simulate({ seed: 1, windows: 120 });
  expect(result).toMatchObject({ windows: 120, repeated: [], unfired: [] });
  expect(result.byBackstop).toBeGreaterThan(0);
  expect(Object.entries(result.faults).filter(([, count]) => count === 0)).toEqual([]);
});

test("the simulation finds the repeats of runners that share no claims", async () => {
  const result = await simulate({ seed: 1, windows: 16, separateStores: true });
  expect(result.repeated).not.toEqual([]);
});
