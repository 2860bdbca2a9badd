import { InputError } from "../../base/errors.js";

/** The value is `price` / 10^`decimals`. */
export interface PriceReading {
  price: bigint;
  decimals: number;
  observedAtUnix: number;
  source: string;
}

export interface StalenessBound {
  maxAgeSeconds: number;
}

export interface DeviationBound {
  maxDivergenceBps: number;
}

export interface PriceGuardConfig {
  staleness: StalenessBound;
  deviation: DeviationBound;
}

export interface Stale {
  ok: false;
  reason: "stale";
  source: string;
  /** Negative for a reading from the future. */
  ageSeconds: number;
  bound: StalenessBound;
}

export interface Diverging {
  ok: false;
  reason: "diverging";
  /** With its fraction. Infinity when the readings cannot be compared, and `problem` then says why. */
  divergenceBps: number;
  problem?: "same-source" | "not-positive";
  bound: DeviationBound;
  readings: [PriceReading, PriceReading];
}

export type PriceGuardVerdict = { ok: true } | Stale | Diverging;

/** An i128 has 39 digits. The limit keeps an oracle from choosing the size of a power of ten. */
export const MAX_DECIMALS = 77;
/** Bounds are exact to this fraction of a basis point. */
const BPS_SCALE = 1_000_000_000;

function assertBound(name: string, value: number): void {
  if (Number.isFinite(value) && value >= 0 && value <= Number.MAX_SAFE_INTEGER) return;
  throw new InputError("invalid_guard", `${name} must be a number, 0 or more, not ${value}`);
}

/**
 * Fails a reading that is older than the bound, or from the future.
 *
 * @example
 * checkStaleness({ price: 5n, decimals: 0, observedAtUnix: 1000, source: "a" }, { maxAgeSeconds: 60 }, 1060); // ok
 */
export function checkStaleness(reading: PriceReading, bound: StalenessBound, nowUnix: number): { ok: true } | Stale {
  assertBound("maxAgeSeconds", bound.maxAgeSeconds);
  const ageSeconds = nowUnix - reading.observedAtUnix;
  if (ageSeconds >= 0 && ageSeconds <= bound.maxAgeSeconds) return { ok: true };
  return { ok: false, reason: "stale", source: reading.source, ageSeconds, bound };
}

/**
 * Fails two readings that differ by more than the bound, measured against the smaller. Their order does not matter.
 *
 * @example
 * checkDeviation(fromDex, fromExchanges, { maxDivergenceBps: 100 }); // 100.9 bps apart: diverging
 */
export function checkDeviation(a: PriceReading, b: PriceReading, bound: DeviationBound): { ok: true } | Diverging {
  assertBound("maxDivergenceBps", bound.maxDivergenceBps);
  for (const { price, decimals } of [a, b]) {
    if (typeof price === "bigint" && Number.isInteger(decimals) && decimals >= 0 && decimals <= MAX_DECIMALS) continue;
    throw new InputError("invalid_reading", `A price is a bigint, with 0 to ${MAX_DECIMALS} decimals`);
  }
  const diverging: Diverging = { ok: false, reason: "diverging", divergenceBps: Infinity, bound, readings: [a, b] };
  if (a.source === b.source) return { ...diverging, problem: "same-source" };
  if (a.price <= 0n || b.price <= 0n) return { ...diverging, problem: "not-positive" };

  const first = a.price * 10n ** BigInt(b.decimals);
  const second = b.price * 10n ** BigInt(a.decimals);
  const [low, high] = first < second ? [first, second] : [second, first];
  const spread = (high - low) * 10_000n * BigInt(BPS_SCALE);
  if (spread <= low * BigInt(Math.round(bound.maxDivergenceBps * BPS_SCALE))) return { ok: true };
  return { ...diverging, divergenceBps: Number((spread + low - 1n) / low) / BPS_SCALE };
}

/**
 * Checks the age of both readings, and only then compares them.
 *
 * @example
 * checkPriceGuard(a, b, { staleness: { maxAgeSeconds: 600 }, deviation: { maxDivergenceBps: 100 } }, nowUnix);
 */
export function checkPriceGuard(
  primary: PriceReading,
  secondary: PriceReading,
  config: PriceGuardConfig,
  nowUnix: number,
): PriceGuardVerdict {
  const ages = [primary, secondary].map((reading) => checkStaleness(reading, config.staleness, nowUnix));
  return ages.find((verdict) => !verdict.ok) ?? checkDeviation(primary, secondary, config.deviation);
}
