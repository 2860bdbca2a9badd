import { expect, test } from "vitest";
import { wholeNumber } from "./whole-number.js";

test("a number may be grouped, but must be whole and in range", () => {
  const parse = wholeNumber(1, 2 ** 32 - 1);
  expect(["63092982", "63,092,982", " 63_092_982 "].map(parse)).toEqual([63092982, 63092982, 63092982]);
  for (const text of ["", "-1", "1.5", "1,2", "0x10", "0", "4294967296"]) {
    expect(() => parse(text)).toThrow("Give a whole number from 1 to 4294967295.");
  }
});
