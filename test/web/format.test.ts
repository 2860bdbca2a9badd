import { expect, it } from "vitest";
import { formatBalance, formatLumens, withGroupedNumbers } from "../../web/src/format/amount.js";
import { clip } from "../../web/src/format/text.js";
import { formatDuration } from "../../web/src/format/time.js";

it("writes a fee exactly, and never rounds a balance up", () => {
  expect([0, 1, 100_000_000, 12_345_000_000].map(formatLumens)).toEqual([
    "0 XLM",
    "0.0000001 XLM",
    "10 XLM",
    "1,234.5 XLM",
  ]);
  expect(["99", "19999999", "9223372036854775807"].map(formatBalance)).toEqual([
    "0.0000099 XLM",
    "1.99 XLM",
    "922,337,203,685.47 XLM",
  ]);
});

it.each([
  [0, "0 s"],
  [0.2, "1 ms"],
  [59_600, "1 min"],
  [125_000, "2 min 5 s"],
  [3_601_000, "1 h"],
  [90_000_000, "1 d 1 h"],
])("writes %d ms as %s", (ms, text) => {
  expect(formatDuration(ms)).toBe(text);
});

it("cuts text without leaving half a character", () => {
  expect(clip("ab😀", 3).isWellFormed()).toBe(true);
  expect(clip("a\nbcd", 3)).toBe("a\\u000ab…");
});

it("groups a message's long numbers, but not one that the reader is to copy", () => {
  expect(withGroupedNumbers("A fee of 120000 stroops for job:t:1767225600000: raise maxFeeStroops to 140000")).toBe(
    "A fee of 120,000 stroops for job:t:1767225600000: raise maxFeeStroops to 140000",
  );
});
