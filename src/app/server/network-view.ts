import { protocolWarning } from "../../chain/protocol.js";
import { DEFAULT_LOW_BALANCE_STROOPS } from "../../submit/channels/balances.js";
import type { NetworkEngine } from "../engine/network-engine.js";
import type { EndpointCalls } from "./endpoint-calls.js";
import type { Network } from "./schemas/networks.js";

/** From memory, so it answers while the store is away. */
export function networkView({ context, monitors, workers, protocol }: NetworkEngine, calls: EndpointCalls): Network {
  const { network: id, ...source } = monitors.source.status();
  const { passphrase, lowBalanceStroops = DEFAULT_LOW_BALANCE_STROOPS } = context.settings;
  const { latest } = context.tip;
  // A paused source stops reporting the tip, while the workers go on seeing it.
  const tip = Math.max(source.tip ?? 0, latest?.sequence ?? 0) || undefined;
  return {
    id,
    passphrase,
    ...source,
    protocolVersion: protocol.version,
    protocolWarning: protocolWarning(protocol.version),
    tip,
    tipCloseTime: latest?.closeTime,
    lag: tip === undefined || source.cursor === undefined ? undefined : Math.max(0, tip - source.cursor),
    endpoints: context.client.endpoints().map((endpoint) => ({ ...endpoint, ...calls.of(id, endpoint.name) })),
    operator: workers.submitter?.operator,
    balances: [...(workers.submitter?.balances ?? [])].map(([account, spendable]) => ({
      account,
      spendableStroops: String(spendable),
      low: spendable < lowBalanceStroops,
    })),
  };
}
