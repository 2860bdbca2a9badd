import { formatUnits } from "../../notify/format/amounts.js";
import { DEFAULT_LOW_BALANCE_STROOPS } from "../../submit/channels/balances.js";
import { CHANNEL_FEE_STROOPS, DEFAULT_CHANNEL_BALANCE_STROOPS } from "../../submit/channels/channels.js";
import type { Crowding, Demand } from "./demand.js";
import type { Survey } from "./survey.js";

const MAX_MADE_CHANNELS = 20;
const STROOPS_A_CHANNEL = DEFAULT_CHANNEL_BALANCE_STROOPS + BigInt(CHANNEL_FEE_STROOPS);

/** Fewer accounts than the workers need. */
export interface Shortfall {
  readonly accounts: number;
  readonly needed: number;
  readonly cause: "list" | "limit" | "balance" | "failure";
  /** The worst moment, if any window would pass its deadline. */
  readonly late: Crowding | undefined;
  /** What happens to the windows, and what to do. */
  readonly message: string;
}

export interface ChannelPlan {
  /** How many channels to make. */
  readonly make: number;
  /** What is still missing once they are made. */
  readonly shortfall: Shortfall | undefined;
}

export const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const xlm = (stroops: bigint) => `${formatUnits(stroops, 7)} XLM`;

/** What this many new channels take from the operator's account. */
export function lockedBy(channels: number): string {
  return xlm(BigInt(channels) * DEFAULT_CHANNEL_BALANCE_STROOPS);
}

/** How many channels can be made, fees included, and leave the operator's account at its threshold. */
export function affordable(spendable: bigint, lowBalanceStroops = DEFAULT_LOW_BALANCE_STROOPS): number {
  return Math.max(0, Number((spendable - BigInt(lowBalanceStroops)) / STROOPS_A_CHANNEL));
}

function crowdOf({ atMs, windows, unscheduled }: Crowding): string {
  if (atMs === undefined) return `${windows} windows that can come due together`;
  return `${windows} windows that ${unscheduled > 0 ? "can " : ""}wait at ${new Date(atMs).toISOString()}`;
}

/** What becomes of the windows with too few accounts. */
export function shortfallOf(demand: Demand, accounts: number, cause: Shortfall["cause"], advice: string): Shortfall {
  const late = demand.crowding(accounts, "whole");
  const worst = late ?? demand.crowding(accounts, "half");
  const fate = late ? "be late" : "take more than half their bound";
  const effect = worst ? `${worst.over} of ${crowdOf(worst)} would ${fate}` : "windows would queue up without end";
  const needed = demand.accounts;
  const message = `The workers need ${needed} accounts to send from. With ${accounts}, ${effect}. ${advice}`;
  return { accounts, needed, cause, late, message };
}

/** A config's own list is used as it is, and an empty one leaves the operator's account. */
export function planForList(demand: Demand, channels: readonly string[]): ChannelPlan {
  const accounts = Math.max(1, channels.length);
  if (accounts >= demand.accounts) return { make: 0, shortfall: undefined };
  const byHand = `add ${demand.accounts - channels.length} from \`sidereal channels create\``;
  const advice =
    demand.accounts <= MAX_MADE_CHANNELS + 1
      ? `Remove \`channels\` from the config for the daemon to make them, or ${byHand} to it`
      : `Spread the schedules, raise \`latencyBoundLedgers\`, or ${byHand} to \`channels\``;
  return { make: 0, shortfall: shortfallOf(demand, accounts, "list", advice) };
}

/** The operator's own account sends beside the channels that the daemon makes, so those are one fewer than the need. */
export function planToMake(
  demand: Demand,
  { usable, unusable, spendable }: Pick<Survey, "usable" | "unusable" | "spendable">,
  lowBalanceStroops = DEFAULT_LOW_BALANCE_STROOPS,
): ChannelPlan {
  const missing = Math.max(0, demand.accounts - 1 - usable.length);
  const allowed = Math.min(missing, Math.max(0, MAX_MADE_CHANNELS - usable.length - unusable.length));
  const make = Math.min(allowed, affordable(spendable, lowBalanceStroops));
  if (make === missing) return { make, shortfall: undefined };

  const accounts = 1 + usable.length + make;
  if (make < allowed) {
    const lacking = BigInt(lowBalanceStroops) + BigInt(allowed) * STROOPS_A_CHANNEL - spendable;
    const advice = `More channels would take the operator below \`lowBalanceStroops\`: send it ${xlm(lacking)}`;
    return { make, shortfall: shortfallOf(demand, accounts, "balance", advice) };
  }
  const advice =
    `The daemon makes at most ${MAX_MADE_CHANNELS} channels. Spread the schedules, raise \`latencyBoundLedgers\`, ` +
    `or list ${demand.accounts} under \`channels\`, from \`sidereal channels create\``;
  return { make, shortfall: shortfallOf(demand, accounts, "limit", advice) };
}
