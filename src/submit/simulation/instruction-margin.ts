import { xdr } from "@stellar/stellar-sdk";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { XdrReader } from "../../chain/xdr/reader.js";
import type { ReadOptions } from "../channels/accounts.js";
import type { Fate } from "../submitter.js";
import type { Simulated, Simulation } from "./simulate.js";
import { declaredInstructions, withInstructions } from "./soroban-data.js";

/** Each shortfall after the first multiplies the leeway by this. */
const GROWTH = 4;
/** As a share of the usual instructions. Any less adds little to simulation's own margin of 4%. */
const NARROWEST_SHARE = 1 / 16;
/** For a node that does not serve the setting. The public networks allow more. */
const ASSUMED_MAX_INSTRUCTIONS = 100_000_000;

/**
 * Whether a call landed and used more than it had declared. The result does not say of what, and diagnostic events
 * may be off. A new simulation renews the byte counts, so the margin is spent on instructions.
 */
export function isShortfall(fate: Fate): boolean {
  return fate.kind === "landed" && fate.resultCode === "invokeHostFunctionResourceLimitExceeded";
}

/** The most instructions that the network lets one transaction declare. */
export async function readMaxInstructions(client: SorobanRpcClient, options: ReadOptions): Promise<number> {
  const configSettingId = xdr.ConfigSettingId.configSettingContractComputeV0;
  const key = xdr.LedgerKey.configSetting(new xdr.LedgerKeyConfigSetting({ configSettingId })).toXdr("base64");
  const [entry] = (await client.getLedgerEntries([key], options)).entries;
  if (!entry) return ASSUMED_MAX_INSTRUCTIONS;
  const reader = new XdrReader(Buffer.from(entry.xdr, "base64"));
  // The entry's type, the setting's id, and the limit for a whole ledger.
  reader.take(16);
  return Number(reader.int64());
}

export interface Widening {
  /** How often the call has fallen short. At least 1. */
  shortfalls: number;
  maxInstructions: number;
  /** The node adds the leeway to the instructions that it counts, and prices the sum. */
  simulate(instructionLeeway: number): Promise<Simulation>;
  canPay(minResourceFee: string): boolean;
}

/**
 * The leeways to try, widest first. With 10 million usual instructions that is 10, 5, 2.5… million after one
 * shortfall, and 40, 20, 10… million after two.
 */
function leeways(usual: number, { shortfalls, maxInstructions }: Widening): Set<number> {
  // The node's count is a little under the usual figure, so this is a little more than it takes to reach the limit.
  const enough = Math.max(0, maxInstructions - Math.floor(usual * 0.9));
  const found = new Set<number>();
  const widest = Math.min(GROWTH ** (shortfalls - 1), 2 ** 32);
  for (let share = widest; share >= NARROWEST_SHARE; share /= 2) found.add(Math.min(Math.ceil(usual * share), enough));
  return found;
}

/** Simulates a call again with the widest margin that its shortfalls call for and that can be paid. */
export async function widen(usual: Simulated, widening: Widening): Promise<Simulation> {
  if (!widening.canPay(usual.minResourceFee)) return usual;
  for (const leeway of leeways(declaredInstructions(usual.transactionData), widening)) {
    const wide = await widening.simulate(leeway);
    if (wide.status !== "ok") return wide;
    if (!widening.canPay(wide.minResourceFee)) continue;
    // A node does not hold its figure to the limit. The fee for what is cut off here is refunded.
    const instructions = Math.min(declaredInstructions(wide.transactionData), widening.maxInstructions);
    return { ...wide, transactionData: withInstructions(wide.transactionData, instructions) };
  }
  return usual;
}
