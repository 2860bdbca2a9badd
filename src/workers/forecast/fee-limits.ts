import { formatUnits } from "../../notify/format/amounts.js";
import { billedOperations } from "../../submit/fees/bidder.js";
import { BASE_FEE_STROOPS, type FeeConfig, feePolicy, LARGEST_FEE, roomyCap } from "../../submit/fees/fees.js";
import type { Worker } from "../definition/worker-schema.js";
import { DEFAULT_DAILY_FEE_STROOPS } from "../firing/retries.js";
import type { FeeForecast } from "./next-call.js";
import { CAUTION } from "./rent.js";

type Payer = Pick<Worker, "role" | "feeBump" | "limits">;

export interface FeeWarning {
  readonly message: string;
  readonly estimateStroops: number;
  readonly capStroops: number;
  /** A `maxFeeStroops` that would do, unless none would. */
  readonly suggestedStroops: number | undefined;
}

/** What a daemon holds the fee of a worker's call to. A backstop pays for itself, whatever the worker's `feeBump`. */
export function feeLimitsOf({ role, feeBump, limits }: Payer, config: FeeConfig) {
  const { feeMultiplier, maxFeeStroops: networkCap } = feePolicy(config);
  const bump = role === "run" ? feeBump : undefined;
  const bumpCap = bump?.maxFeeStroops ?? Infinity;
  return {
    feeMultiplier,
    networkCap,
    bumpCap,
    cap: Math.min(networkCap, bumpCap),
    budget: limits?.dailyFeeStroops ?? DEFAULT_DAILY_FEE_STROOPS,
    bid: BASE_FEE_STROOPS * billedOperations(1, bump !== undefined),
  };
}

/** To three figures, which is all that an estimate has. */
export const roughXlm = (stroops: number) =>
  `${formatUnits(BigInt(Math.round(Number(stroops.toPrecision(3)))), 7)} XLM`;

/** Such as `about 2.9 XLM, rent included`. */
export function describeForecast({ resourceFee, restores, whole }: FeeForecast): string {
  const counted = whole ? "rent included" : "counting rent for the contract's own instance and code";
  const restoring = restores ? ", and restoring entries that will have been archived" : "";
  return `about ${roughXlm(resourceFee)}, ${counted}${restoring}`;
}

/** Says what to raise, and to what, if a worker's limits are likely to keep its next call from being made. */
export function feeWarning(worker: Payer, forecast: FeeForecast, config: FeeConfig): FeeWarning | undefined {
  const { feeMultiplier, networkCap, bumpCap, cap, budget, bid } = feeLimitsOf(worker, config);
  const estimateStroops = forecast.resourceFee + bid;
  const offer = Math.min(cap, forecast.resourceFee * feeMultiplier + bid);
  const overCap = estimateStroops * CAUTION > cap;
  if (!overCap && offer <= budget) return undefined;

  const suggestedStroops = estimateStroops > LARGEST_FEE ? undefined : roomyCap(estimateStroops, feeMultiplier);
  const settings: [string, number][] = [
    ["the network's maxFeeStroops", networkCap],
    ["the worker's feeBump.maxFeeStroops", bumpCap],
    ["the worker's limits.dailyFeeStroops", budget],
  ];
  const tooLow = settings.filter(([, value]) => value < (suggestedStroops ?? 0)).map(([name]) => name);
  const advice =
    tooLow.length > 0 ? `Raise ${tooLow.join(" and ")} to ${suggestedStroops}` : "maxFeeStroops cannot go higher";
  // keepAlive goes by the network's cap, so it does not help a call under a fee account's lower one.
  const isKeepingUseful = !forecast.kept && estimateStroops * CAUTION > networkCap;
  const instead = isKeepingUseful ? ". Listing the contract under keepAlive pays its rent ahead, in slices" : "";
  const fit = overCap
    ? `${estimateStroops > cap ? "will" : "may"} not fit the cap of ${cap} stroops`
    : `will not fit the daily budget of ${budget} stroops`;
  const due = new Date(forecast.dueMs).toISOString();
  const message = `The call due ${due} is estimated to need ${describeForecast(forecast)}. That ${fit}. ${advice}${instead}`;
  return { message, estimateStroops, capStroops: cap, suggestedStroops };
}
