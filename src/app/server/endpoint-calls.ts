import type { RpcCall } from "../../chain/rpc/client.js";
import type { Endpoint } from "./schemas/networks.js";

type Tally = Pick<Endpoint, "calls" | "errors" | "latencyMs">;

const NEWEST_WEIGHT = 0.2;

/** How each endpoint has been doing, for people who have no Prometheus. */
export class EndpointCalls {
  private readonly tallies = new Map<string, Tally>();

  record(network: string, { endpoint, durationMs, error }: RpcCall): void {
    const { calls, errors, latencyMs } = this.of(network, endpoint);
    const average = durationMs * NEWEST_WEIGHT + (latencyMs ?? durationMs) * (1 - NEWEST_WEIGHT);
    this.tallies.set(`${network}/${endpoint}`, {
      calls: calls + 1,
      errors: errors + (error ? 1 : 0),
      latencyMs: error ? latencyMs : Math.round(average * 10) / 10,
    });
  }

  of(network: string, endpoint: string): Tally {
    return this.tallies.get(`${network}/${endpoint}`) ?? { calls: 0, errors: 0 };
  }
}
