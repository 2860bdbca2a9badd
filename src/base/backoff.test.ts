import { expect, test } from "vitest";
import { backoff } from "./backoff.js";

test("the pause doubles up to its limit, and stays there however long the failures last", () => {
  const pauses = [1, 2, 3, 4, 5, 5000].map((failures) => backoff({ first: 100, most: 1000 }, failures));
  expect(pauses).toEqual([100, 200, 400, 800, 1000, 1000]);
});
