import fc from "fast-check";
import { expect, test } from "vitest";
import { RecentTexts } from "./recent-texts.js";

const hex = (bytes: Buffer, at: number, size: number) => bytes.toString("hex", at, at + size);

test("never gives the text of other bytes, however alike they are", () => {
  const recent = new RecentTexts(hex);
  const bytes = Buffer.alloc(88);
  const change = fc.tuple(fc.nat(87), fc.nat(1), fc.nat(4), fc.constantFrom(0, 1, 3, 4, 31, 32, 69, 72, 73, 80));
  for (const [place, byte, at, size] of fc.sample(change, { seed: 1, numRuns: 20_000 })) {
    bytes[place] = byte;
    expect(recent.of(bytes, at, size)).toBe(hex(bytes, at, size));
  }
});

test("makes a text once while its bytes keep coming", () => {
  let made = 0;
  const recent = new RecentTexts(() => `text ${++made}`);
  expect(recent.of(Buffer.from("transfer"), 0, 8)).toBe("text 1");
  expect(recent.of(Buffer.from("....transfer"), 4, 8)).toBe("text 1");
});
