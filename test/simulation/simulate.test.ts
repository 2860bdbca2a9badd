import { expect, test } from "vitest";
import { simulate } from "./simulate.js";

test("three runners and a backstop land every window once, through crashes, strangers and edits", async () => {
  const { findings, faults, strangers, held, edits, byBackstop, honestWhileUp, proposals, items } = await simulate({
    seed: 1,
    ledgers: 64,
  });
  expect(findings).toEqual([]);
  const happened = { ...faults, ...strangers, ...held, ...proposals, ...items, edits, byBackstop, honestWhileUp };
  expect(Object.entries(happened).filter(([, count]) => count === 0)).toEqual([]);
}, 180_000);

test.each([
  // The safeguards of one run guard different workers, so each finding has one cause.
  [
    ["claims", "delays"],
    ["window called twice", "proposal executed early"],
  ],
  [
    ["routed", "cancellations", "arming", "pause"],
    [
      "verdict wrong",
      "cancelled proposal executed",
      "proposal's verdict wrong",
      "item called twice",
      "journalled while paused",
    ],
  ],
] as const)("without the safeguards %j the simulation finds %j", async (without, kinds) => {
  const { findings } = await simulate({ seed: 1, ledgers: 16, without });
  expect(findings.map((finding) => finding.kind)).toEqual(expect.arrayContaining([...kinds]));
});
