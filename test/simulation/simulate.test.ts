import { expect, test } from "vitest";
import { simulate } from "./simulate.js";

test("three runners and a backstop land every window once, through crashes, strangers and edits", async () => {
  const { findings, faults, strangers, held, edits, byBackstop, honestWhileUp } = await simulate({
    seed: 1,
    ledgers: 64,
  });
  expect(findings).toEqual([]);
  const happened = { ...faults, ...strangers, ...held, edits, byBackstop, honestWhileUp };
  expect(Object.entries(happened).filter(([, count]) => count === 0)).toEqual([]);
}, 180_000);

test.each([
  ["claims", "window called twice"],
  ["routed", "verdict wrong"],
] as const)("without the safeguard %s the simulation finds a %s", async (without, kind) => {
  const { findings } = await simulate({ seed: 1, ledgers: 16, without });
  expect(findings.map((finding) => finding.kind)).toContain(kind);
});
