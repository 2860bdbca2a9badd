import { expect, test } from "vitest";
import { Conflicts } from "./conflicts.js";

const failedAfter = (at: number) => ({ tries: { G: { paid: 1, at, retryAt: at + 2 } } });

test("calls go alone for 100 after a conflict, for 1,000 if it recurs at once, and for 100 if it recurs much later", () => {
  const conflicts = new Conflicts("G");
  let tip = 10;
  const spell = () => {
    const stuck = [failedAfter(tip++)];
    conflicts.observe(stuck, tip, tip);
    const from = tip;
    while (conflicts.goesAlone) conflicts.observe(stuck, ++tip, tip);
    return tip - from;
  };
  expect([spell(), spell()]).toEqual([100, 1000]);
  for (let calls = 0; calls < 100; calls++) conflicts.observe([], ++tip, tip);
  expect(spell()).toBe(100);
});

test("a call that failed with no other beside it is no conflict, whatever lands later", () => {
  const conflicts = new Conflicts("G");
  const leads = [failedAfter(10)];
  conflicts.observe(leads, 10, 12);
  conflicts.observe(leads, 13, 13);
  expect(conflicts.goesAlone).toBe(false);
});
