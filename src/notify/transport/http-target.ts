import { Agent, type Dispatcher } from "undici";
import { ProxiedRequest, proxyAgent } from "../../base/http/proxied-request.js";
import { type HttpProxy, proxyFor } from "../../base/http/proxy-settings.js";
import { namesPrivateHost, privateAddressError, publicLookup, publicOrigin } from "./public-address.js";

export const SEND_TIMEOUT_MS = 10_000;

interface Limits {
  /** Refuses an address that is not on the public internet. */
  readonly publicOnly?: boolean | undefined;
  readonly maxResponseSize: number;
}

interface Connector {
  readonly agent: Dispatcher;
  readonly proxy?: HttpProxy;
}

function connectorFor(url: URL, { publicOnly, maxResponseSize }: Limits): Connector {
  const limits = { headersTimeout: SEND_TIMEOUT_MS, maxResponseSize };
  const proxy = proxyFor(url);
  // Only in a tunnel can the address differ from the name that the receiver is told.
  if (proxy) return { proxy, agent: proxyAgent(proxy, { limits, alwaysTunnel: publicOnly }) };
  const connect = { timeout: SEND_TIMEOUT_MS, ...(publicOnly && { lookup: publicLookup }) };
  return { agent: new Agent({ ...limits, connect }) };
}

/** One URL that a user has named, reached over kept connections. It follows no redirect. */
export class HttpTarget {
  /** Made for the first request, so that a malformed proxy variable fails requests and nothing else. */
  private connector: Connector | undefined;

  constructor(
    private readonly url: URL,
    private readonly limits: Limits,
  ) {}

  async request(request: { method: string; headers: Record<string, string>; body?: string; signal: AbortSignal }) {
    const { url, limits } = this;
    if (limits.publicOnly && namesPrivateHost(url.hostname)) throw privateAddressError();
    this.connector ??= connectorFor(url, limits);
    const { agent, proxy } = this.connector;
    const headers = { "user-agent": "sidereal", ...request.headers };
    const options = { ...request, origin: url.origin, path: url.pathname + url.search, headers };
    if (!proxy) return agent.request(options);

    const origin = limits.publicOnly ? await publicOrigin(url) : url.origin;
    const proxied = new ProxiedRequest(proxy, agent);
    // undici takes the name for TLS from the Host header.
    return proxied.dispatcher
      .request({ ...options, origin, headers: { host: url.host, ...headers } })
      .catch((error) => {
        throw proxied.explain(error);
      });
  }

  async close(): Promise<void> {
    await this.connector?.agent.close();
  }
}
