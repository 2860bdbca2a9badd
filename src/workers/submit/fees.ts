import { InputError, SiderealError } from "../../errors.js";

/** The least that the network takes for one operation, in stroops. */
export const BASE_FEE_STROOPS = 100;
export const DEFAULT_FEE_MULTIPLIER = 1.5;
export const MAX_FEE_MULTIPLIER = 10;
export const DEFAULT_MAX_FEE_STROOPS = 10_000_000;
/** A transaction's fee is a uint32. */
const LARGEST_FEE = 2 ** 32 - 1;
const MULTIPLIER_SCALE = 1_000_000_000n;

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
  if (!/^\d{1,19}$/.test(String(minResourceFee))) {
    throw new InvalidFeeConfigError("minResourceFee must be a whole number of stroops, 0 or more");
  }
  // In floating point 100 × 1.1 is a little over 110, and would round up to 111.
  const scaled = BigInt(minResourceFee) * BigInt(Math.round(feeMultiplier * Number(MULTIPLIER_SCALE)));
  const resourceFeeStroops = Number((scaled + MULTIPLIER_SCALE - 1n) / MULTIPLIER_SCALE);
  const totalStroops = resourceFeeStroops + inclusionStroops;
  if (totalStroops > maxFeeStroops) throw new FeeCapExceededError(totalStroops, maxFeeStroops);
  return {
    totalStroops,
    resourceFeeStroops,
    simulatedResourceFeeStroops: Number(minResourceFee),
    multiplier: feeMultiplier,
  };
}
