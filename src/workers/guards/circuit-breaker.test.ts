import { expect, test } from "vitest";
import { CircuitBreaker, CircuitBreakerNotOpenError } from "./circuit-breaker.js";

const trip = (occurredAtUnix: number) => ({ workerId: "w", occurredAtUnix, reason: "stale" });

test("opens on consecutive trips only, and is open by the time that onTrip hears of the last", () => {
  const heard: boolean[] = [];
  const breaker: CircuitBreaker = new CircuitBreaker({ maxConsecutiveTrips: 2 }, () => heard.push(breaker.isOpen));
  breaker.recordTrip(trip(1));
  breaker.recordSuccess();
  breaker.recordTrip(trip(2));
  expect(breaker.recordTrip(trip(3))).toEqual({ status: "open", trippedAtUnix: 3, trippingTrips: [trip(2), trip(3)] });
  expect(heard).toEqual([false, false, true]);
});

test("only a person who says who and why closes it, and its history stays", () => {
  const breaker = new CircuitBreaker({ maxConsecutiveTrips: 1 });
  expect(() => breaker.manualReenable("ops", 0, "early")).toThrow(CircuitBreakerNotOpenError);
  breaker.recordTrip(trip(1));
  breaker.recordSuccess();
  expect(() => breaker.manualReenable("ops", 2, " ")).toThrow("who and why");
  expect(() => breaker.manualReenable("", 2, "mended")).toThrow("who and why");
  expect(breaker.isOpen).toBe(true);

  expect(breaker.manualReenable("ops", 2, "mended")).toEqual({ status: "closed", consecutiveTrips: 0 });
  expect(breaker.getTrips()).toEqual([trip(1)]);
  expect(breaker.getReenables()).toEqual([{ reenabledBy: "ops", reenabledAtUnix: 2, rationale: "mended" }]);
});

test.each([0, 1.5, NaN])("refuses a limit of %s", (maxConsecutiveTrips) => {
  expect(() => new CircuitBreaker({ maxConsecutiveTrips })).toThrow("maxConsecutiveTrips");
});
