import { expect, test } from "vitest";
import { lengthOfRun } from "./find-end.js";

test("a run of any length is measured, and nothing is asked twice or beyond the limit", async () => {
  for (let most = 0; most <= 20; most++) {
    for (let length = 0; length <= 22; length++) {
      const asked: number[] = [];
      expect(await lengthOfRun(most, async (steps) => asked.push(steps) > 0 && steps <= length)).toBe(
        Math.min(most, length),
      );
      expect(asked).toEqual([...new Set(asked)].filter((steps) => steps >= 1 && steps <= most));
    }
  }
});
