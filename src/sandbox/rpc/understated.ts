import { xdr } from "@stellar/stellar-sdk";
import type { Chain } from "../ledger/chain.js";
import { declaredInstructions, INSTRUCTION_MARGIN } from "../ledger/operations/soroban-resources.js";

/** A count that is within every host's limit, and large enough to show the rate. */
const SAMPLE_INSTRUCTIONS = 10_000_000;

function withInstructions(data: xdr.SorobanTransactionData, instructions: number, resourceFee = data.resourceFee) {
  const { footprint, diskReadBytes, writeBytes } = data.resources;
  const resources = new xdr.SorobanResources({ footprint, instructions, diskReadBytes, writeBytes });
  return new xdr.SorobanTransactionData({ ext: data.ext, resources, resourceFee });
}

async function stroopsPerInstruction(chain: Chain, data: xdr.SorobanTransactionData): Promise<number> {
  const feeFor = async (instructions: number) =>
    Number((await chain.inTurn(() => chain.host.nonRefundableFee(withInstructions(data, instructions), 0))) ?? 0n);
  return ((await feeFor(SAMPLE_INSTRUCTIONS)) - (await feeFor(0))) / SAMPLE_INSTRUCTIONS;
}

/**
 * What simulation would have declared and charged had it counted only `share` of the call's instructions. `data` is
 * from a simulation without leeway. As on a real node, a leeway can take the result over the network's limit.
 */
export async function understated(chain: Chain, data: xdr.SorobanTransactionData, share: number, leeway: number) {
  const honest = data.resources.instructions;
  const counted = Math.min(honest / INSTRUCTION_MARGIN.factor, honest - INSTRUCTION_MARGIN.leastLeeway);
  const instructions = declaredInstructions(share * counted, leeway);
  const feeChange = Math.ceil((instructions - honest) * (await stroopsPerInstruction(chain, data)));
  return withInstructions(data, instructions, data.resourceFee + BigInt(feeChange));
}
