import { Address, StrKey, xdr } from "@stellar/stellar-sdk";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { takeScVal } from "../../chain/xdr/scval.js";
import { readOrSkip } from "../../submit/read-or-skip.js";
import { simulateCall } from "../../submit/simulation/simulate.js";
import type { OracleFeed } from "../definition/definition.js";
import { MAX_DECIMALS, type PriceReading } from "./price-guard.js";

export type OracleAnswer =
  | { kind: "price"; reading: PriceReading; ledger: number }
  /** The oracle's fault. */
  | { kind: "no-price"; message: string }
  /** The node's fault, which says nothing about the price. */
  | { kind: "unreachable"; message: string };

export interface OracleOptions {
  /** Any G address, for the simulation. */
  source: string;
  minLedger?: number;
  signal?: AbortSignal;
}

export function assetArgument(asset: string): string {
  const variant = StrKey.isValidContract(asset)
    ? [xdr.ScVal.scvSymbol("Stellar"), new Address(asset).toScVal()]
    : [xdr.ScVal.scvSymbol("Other"), xdr.ScVal.scvSymbol(asset)];
  return xdr.ScVal.scvVec(variant).toXdr("base64");
}

/**
 * Reads an asset's last price from a SEP-40 oracle, by simulation.
 *
 * @example
 * const answer = await readOracle(client, { contractId, asset: "BTC" }, { source: operator });
 */
export async function readOracle(
  client: SorobanRpcClient,
  { contractId, asset }: OracleFeed,
  options: OracleOptions,
): Promise<OracleAnswer> {
  const noPrice = (why: string): OracleAnswer => ({ kind: "no-price", message: `The oracle ${contractId} ${why}` });
  const call = (functionName: string, encodedArgs: string[]) =>
    simulateCall(client, { ...options, contractId, functionName, encodedArgs });
  // The decimals are read every time, since an upgrade that changed them would shift the price by powers of ten.
  const [last, scale] = await Promise.all([call("lastprice", [assetArgument(asset)]), call("decimals", [])]);
  if (last.status !== "ok" || scale.status !== "ok") {
    const [fault] = [last, scale].filter((simulation) => simulation.status !== "ok");
    if (fault?.status !== "failed" || !fault.retryable) return noPrice(`cannot be read. ${fault?.reason}`);
    return { kind: "unreachable", message: `No node would read the oracle ${contractId}: ${fault.reason}` };
  }

  // What cannot be read is undefined, and is refused below like any other answer of the wrong type.
  const [data, decimals] = [last, scale].map(({ result }) => readOrSkip(result.toString("base64"), takeScVal));
  if (data === null) return noPrice(`has no price for ${asset}`);
  const { price, timestamp } = typeof data === "object" && "price" in data ? data : { price: null, timestamp: null };
  if (typeof price !== "bigint" || typeof timestamp !== "bigint") return noPrice("does not answer as SEP-40 says");
  if (typeof decimals !== "number" || decimals < 0 || decimals > MAX_DECIMALS) {
    return noPrice(`does not give a number of decimals from 0 to ${MAX_DECIMALS}`);
  }
  const reading = { price, decimals, observedAtUnix: Number(timestamp), source: contractId };
  return { kind: "price", reading, ledger: last.latestLedger };
}
