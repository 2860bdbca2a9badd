import type { SorobanRpcClient } from "../../../chain/rpc/client.js";
import { ScType } from "../../../chain/xdr/scval.js";
import type { AskDecimals } from "../../../notify/format/token-decimals.js";
import { NOBODY, simulateCall } from "../../../submit/simulation/simulate.js";

/** Simulates SEP-41's `decimals()`. */
export function askDecimals(clientOf: (network: string) => SorobanRpcClient | undefined): AskDecimals {
  return async (network, contractId, signal) => {
    const client = clientOf(network);
    const call = { source: NOBODY, contractId, functionName: "decimals", encodedArgs: [], signal };
    const simulation = client && (await simulateCall(client, call));
    if (simulation?.status !== "ok") return undefined;
    const { result } = simulation;
    return result.length === 8 && result.readInt32BE(0) === ScType.u32 ? result.readUInt32BE(4) : undefined;
  };
}
