import fc from "fast-check";
import { expect, test } from "vitest";
import { SiderealError } from "../../base/errors.js";
import { firstLedgerAtOrAfter } from "./search.js";

function history(
  first: number,
  last: number,
  closeTime: (sequence: number) => number,
  missing?: (sequence: number) => boolean,
) {
  const at = (sequence) => ({ sequence, closeTime: closeTime(sequence) });
  const fake = {
    reads: 0,
    bounds: async () => ({ oldest: at(first), latest: at(last) }),
    async stamp(sequence) {
      fake.reads++;
      if (sequence < first || sequence > last || missing?.(sequence))
        throw new SiderealError("ledger_missing", "missing");
      return at(sequence);
    },
  };
  return fake;
}

test("finds what a walk through every ledger finds, with or without a hint", async () => {
  const steps = fc.array(fc.oneof(fc.integer({ min: 0, max: 7 }), fc.constant(0), fc.constant(90_000)), {
    minLength: 1,
    maxLength: 200,
    size: "max",
  });
  await fc.assert(
    fc.asyncProperty(
      steps,
      fc.nat(),
      fc.integer({ min: -2_000, max: 2_000 }),
      fc.option(fc.nat()),
      async (gaps, near, offset, hint) => {
        let closeTime = 1_000;
        const stamps = gaps.map((gap, index) => ({ sequence: index + 2, closeTime: (closeTime += gap) }));
        const ms = stamps[near % stamps.length].closeTime * 1000 + offset;
        const chain = history(2, stamps.length + 1, (sequence) => stamps[sequence - 2].closeTime);
        const after = hint === null ? undefined : stamps[hint % stamps.length];
        expect(await firstLedgerAtOrAfter(chain, ms, { after })).toEqual(
          stamps.find((stamp) => stamp.closeTime * 1000 >= ms),
        );
        expect(chain.reads).toBeLessThan(24);
      },
    ),
    { seed: 3, numRuns: 300 },
  );
});

test("ninety days of a daily worker take a few reads each, though the pace of ledgers wanders", async () => {
  const closeTime = (sequence) =>
    Math.round(sequence * 5.6 + 9_000 * Math.sin(sequence / 20_000) + 1.5 * Math.sin(sequence * 1.7));
  const chain = history(2, 63_000_000, closeTime);
  for (let day = 0; day < 90; day++) {
    const time = closeTime(61_000_000) + day * 86_400;
    const found = await firstLedgerAtOrAfter(chain, time * 1000);
    expect([closeTime(found.sequence - 1) < time, closeTime(found.sequence) >= time]).toEqual([true, true]);
  }
  expect(chain.reads).toBeLessThan(90 * 8);
});

test("a history that starts after the time cannot tell, unless the ledger before it is known", async () => {
  const chain = history(100, 200, (sequence) => sequence * 5);
  await expect(firstLedgerAtOrAfter(chain, 498_000)).rejects.toMatchObject({ code: "ledger_missing" });
  expect((await firstLedgerAtOrAfter(chain, 498_000, { after: { sequence: 99, closeTime: 495 } })).sequence).toBe(100);
  // Ledger 99 may have closed in the same second as ledger 100.
  await expect(firstLedgerAtOrAfter(chain, 500_000)).rejects.toMatchObject({ code: "ledger_missing" });
});

test("a hole matters only where it hides the answer", async () => {
  const chain = history(
    2,
    1_000,
    (sequence) => sequence ** 2,
    (sequence) => sequence >= 100 && sequence < 450,
  );
  expect((await firstLedgerAtOrAfter(chain, (460 ** 2 - 1) * 1000)).sequence).toBe(460);
  await expect(firstLedgerAtOrAfter(chain, 300 ** 2 * 1000)).rejects.toMatchObject({ code: "ledger_missing" });
});
