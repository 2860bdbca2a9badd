import { InputError, SiderealError } from "../../base/errors.js";

/** The least that the network takes for one operation, in stroops. */
export const BASE_FEE_STROOPS = 100;
const DEFAULT_FEE_MULTIPLIER = 1.5;
const MAX_FEE_MULTIPLIER = 10;
const DEFAULT_MAX_FEE_STROOPS = 10_000_000;
/** A transaction's fee is a uint32. */
export const LARGEST_FEE = 2 ** 32 - 1;
const MULTIPLIER_SCALE = 1_000_000_000n;
/** Replacing a queued transaction twice takes a hundred times its bid, for the two operations of a fee bump. */
const ROOM_FOR_BIDS = 200;

export interface FeeConfig {
  /** Scales simulation's resource fee: 1 to 10, default 1.5. What is not used is refunded. */
  feeMultiplier?: number;
  /** The most that one envelope may offer. Default 10,000,000, which is 1 XLM. */
  maxFeeStroops?: number;
}

export interface ResolvedFee {
  /** The resource fee and the inclusion bid together. */
  totalStroops: number;
  resourceFeeStroops: number;
  simulatedResourceFeeStroops: number;
  multiplier: number;
}

export class InvalidFeeConfigError extends InputError {
  constructor(message: string) {
    super("invalid_fee_config", message);
  }
}

export class FeeCapExceededError extends SiderealError {
  constructor(
    readonly requestedStroops: number,
    readonly maxFeeStroops: number,
  ) {
    super("fee_cap_exceeded", `A fee of ${requestedStroops} stroops is over the cap of ${maxFeeStroops}`, {
      retryable: true,
      hint: "Try again when fees have fallen, or raise maxFeeStroops.",
    });
  }
}

/** Fills in the defaults, and refuses values out of range. */
export function feePolicy(config: FeeConfig): Required<FeeConfig> {
  const { feeMultiplier = DEFAULT_FEE_MULTIPLIER, maxFeeStroops = DEFAULT_MAX_FEE_STROOPS } = config;
  if (!Number.isFinite(feeMultiplier) || feeMultiplier < 1 || feeMultiplier > MAX_FEE_MULTIPLIER) {
    throw new InvalidFeeConfigError(`feeMultiplier must be from 1 to ${MAX_FEE_MULTIPLIER}, not ${feeMultiplier}`);
  }
  if (!Number.isInteger(maxFeeStroops) || maxFeeStroops < 1) {
    throw new InvalidFeeConfigError(`maxFeeStroops must be a whole number above 0, not ${maxFeeStroops}`);
  }
  return { feeMultiplier, maxFeeStroops: Math.min(maxFeeStroops, LARGEST_FEE) };
}

/**
 * Prices a transaction from simulation's `minResourceFee`. Throws FeeCapExceededError over the cap.
 *
 * @example
 * resolveFee("1001"); // { resourceFeeStroops: 1502, totalStroops: 1602, … }
 */
export function resolveFee(
  minResourceFee: string | number | bigint,
  config: FeeConfig = {},
  inclusionStroops = BASE_FEE_STROOPS,
): ResolvedFee {
  const { feeMultiplier, maxFeeStroops } = feePolicy(config);
  const fee = padFee(minResourceFee, feeMultiplier, inclusionStroops);
  if (fee.totalStroops > maxFeeStroops) throw new FeeCapExceededError(fee.totalStroops, maxFeeStroops);
  return fee;
}

/**
 * As `resolveFee`, but padding that the cap has no room for is left out, and so is enough to raise the bid later.
 * Throws only if simulation's own fee and the bid are over the cap.
 */
export function fitFee(minResourceFee: string, config: FeeConfig, inclusionStroops: number): ResolvedFee {
  const { feeMultiplier, maxFeeStroops } = feePolicy(config);
  const padded = padFee(minResourceFee, feeMultiplier, inclusionStroops);
  const simulated = padded.simulatedResourceFeeStroops;
  const least = simulated + inclusionStroops;
  const spare = maxFeeStroops - least;
  if (spare < 0) {
    const error = new FeeCapExceededError(least, maxFeeStroops);
    // A submission's outcome keeps only the message.
    if (least <= LARGEST_FEE) error.message += `: raise maxFeeStroops to ${roomyCap(least, feeMultiplier)}`;
    throw error;
  }
  const forBids = Math.min(Math.floor(spare / 2), inclusionStroops * ROOM_FOR_BIDS);
  const resourceFeeStroops = simulated + spare - forBids;
  if (resourceFeeStroops >= padded.resourceFeeStroops) return padded;
  const totalStroops = resourceFeeStroops + inclusionStroops;
  return { ...padded, resourceFeeStroops, totalStroops, multiplier: resourceFeeStroops / simulated };
}

/** A cap with room for a fee and its padding, rounded up to two figures: 44,000,000 for 28,900,000. */
export function roomyCap(stroops: number, feeMultiplier: number): number {
  const padded = Math.ceil(stroops * Math.max(feeMultiplier, DEFAULT_FEE_MULTIPLIER));
  const step = 10 ** Math.max(0, String(padded).length - 2);
  return Math.min(Math.ceil(padded / step) * step, LARGEST_FEE);
}

function padFee(
  minResourceFee: string | number | bigint,
  feeMultiplier: number,
  inclusionStroops: number,
): ResolvedFee {
  if (!/^\d{1,19}$/.test(String(minResourceFee))) {
    throw new InvalidFeeConfigError("minResourceFee must be a whole number of stroops, 0 or more");
  }
  // In floating point 100 × 1.1 is a little over 110, and would round up to 111.
  const scaled = BigInt(minResourceFee) * BigInt(Math.round(feeMultiplier * Number(MULTIPLIER_SCALE)));
  const resourceFeeStroops = Number((scaled + MULTIPLIER_SCALE - 1n) / MULTIPLIER_SCALE);
  return {
    totalStroops: resourceFeeStroops + inclusionStroops,
    resourceFeeStroops,
    simulatedResourceFeeStroops: Number(minResourceFee),
    multiplier: feeMultiplier,
  };
}
