import { expect, test } from "vitest";
import { FeeCapExceededError, fitFee, InvalidFeeConfigError, resolveFee } from "./fees.js";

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

test("fitting a fee leaves the padding whole where the cap has room", () => {
  expect(fitFee("1001", {}, 100)).toMatchObject({ resourceFeeStroops: 1502, totalStroops: 1602, multiplier: 1.5 });
});

test("fitting a fee trims the padding, and leaves room to replace the transaction twice", () => {
  const { resourceFeeStroops, totalStroops } = fitFee("6760000", {}, 100);
  expect(totalStroops).toBe(9_980_000);
  // The second replacement bids 10,000 for each of a fee bump's two operations.
  expect(resourceFeeStroops + 2 * 10_000).toBeLessThanOrEqual(10_000_000);
});

test("fitting a fee never offers less than simulation's, and names a cap that would do", () => {
  expect(fitFee("9999900", {}, 100)).toMatchObject({ resourceFeeStroops: 9_999_900, totalStroops: 10_000_000 });
  expect(() => fitFee("9999901", {}, 100)).toThrow(
    "A fee of 10000001 stroops is over the cap of 10000000: raise maxFeeStroops to 16000000",
  );
});
