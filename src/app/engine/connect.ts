import type { Clock } from "../../base/clock.js";
import { openExport } from "../../chain/exports/open-export.js";
import type { LedgerHistory } from "../../chain/ledger/history.js";
import { type RpcCall, SorobanRpcClient } from "../../chain/rpc/client.js";
import type { NetworkConfig } from "../config/config-schema.js";
import { configError } from "../config/document.js";

/** A network's client and archive. Nothing is asked of the network yet. */
export async function connect(
  network: string,
  { rpc, passphrase: networkPassphrase, archive }: NetworkConfig,
  options: { onCall?: (call: RpcCall) => void; clock?: Clock } = {},
): Promise<{ client: SorobanRpcClient; archive: LedgerHistory | undefined }> {
  if (rpc.length === 0) {
    const message = "needs an endpoint, such as [{ name: primary, url: https://… }]";
    throw configError([{ path: ["networks", network, "rpc"], message }]);
  }
  return {
    client: new SorobanRpcClient({ endpoints: rpc, networkPassphrase, ...options }),
    archive: archive === undefined ? undefined : await openExport([archive], { networkPassphrase }),
  };
}
