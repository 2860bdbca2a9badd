import { expect, test, vi } from "vitest";
import { getOrAdd } from "./get-or-add.js";

test.each([0, "", false, null])("a key's value is made once, even if it is %j", (value) => {
  const map = new Map();
  const make = vi.fn(() => value);
  expect([getOrAdd(map, "a", make), getOrAdd(map, "a", make)]).toEqual([value, value]);
  expect(make.mock.calls).toEqual([["a"]]);
});
