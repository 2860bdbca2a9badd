import { expect, test } from "vitest";
import { rentRate } from "./rent-settings.js";

const curve = { targetBytes: 3e9, low: -17_000, high: 10_000, growth: 5000 };

test.each([
  ["stays at the floor while state is small", 1e9, 1000],
  ["climbs in a line towards the target", 2.5e9, 5500],
  ["is the high rate at the target", 3e9, 10_000],
  ["climbs 5,000 times as fast beyond it", 3.001e9, 55_000],
])("the rate of rent %s", (_name, stateBytes, rate) => expect(rentRate(curve, stateBytes)).toBe(rate));
