import { expect, test } from "vitest";
import { FeeCapExceededError, InvalidFeeConfigError, resolveFee } from "./fees.js";

test("scales the resource fee by 1.5, rounds up, and adds a bid of 100", () => {
  expect(resolveFee("1001")).toEqual({
    resourceFeeStroops: 1502,
    totalStroops: 1602,
    simulatedResourceFeeStroops: 1001,
    multiplier: 1.5,
  });
});

test.each([
  [100, 1.1, 110],
  [101, 1.1, 112],
  [0, 10, 0],
  [7n, 1, 7],
])("%s times %s is %s", (simulated, feeMultiplier, expected) => {
  expect(resolveFee(simulated, { feeMultiplier }).resourceFeeStroops).toBe(expected);
});

test("allows a total at the cap, and none over it", () => {
  expect(resolveFee(6_666_600).totalStroops).toBe(10_000_000);
  expect(() => resolveFee(6_666_601)).toThrow(FeeCapExceededError);
  expect(() => resolveFee(1000, { maxFeeStroops: 1599 })).toThrow("1600 stroops is over the cap of 1599");
  expect(() => resolveFee(2 ** 32, { maxFeeStroops: 2 ** 40 })).toThrow("cap of 4294967295");
});

test.each([
  { feeMultiplier: 0.99 },
  { feeMultiplier: 10.01 },
  { feeMultiplier: NaN },
  { maxFeeStroops: 0 },
  { maxFeeStroops: 1.5 },
])("refuses %o", (config) => expect(() => resolveFee(1, config)).toThrow(InvalidFeeConfigError));

test.each(["", "-1", "1.5", "abc", NaN])("refuses a simulated fee of %j", (fee) => {
  expect(() => resolveFee(fee)).toThrow(InvalidFeeConfigError);
});
