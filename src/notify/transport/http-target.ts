import { Agent, type Dispatcher } from "undici";
import { ProxiedRequest, proxyAgent } from "../../base/http/proxied-request.js";
import { type HttpProxy, proxyFor } from "../../base/http/proxy-settings.js";
import { exchange } from "./exchange.js";
import type { Answer } from "./http-failure.js";
import { namesPrivateHost, privateAddressError, publicLookup, publicOrigin } from "./public-address.js";

export const SEND_TIMEOUT_MS = 10_000;

interface Limits {
  /** Refuses an address that is not on the public internet. */
  readonly publicOnly?: boolean | undefined;
  readonly maxResponseSize: number;
}

interface Request {
  readonly method: string;
  readonly headers: Record<string, string>;
  readonly body?: string | Buffer;
  readonly signal: AbortSignal;
}

type Send<T> = (dispatcher: Dispatcher, options: Dispatcher.DispatchOptions) => Promise<T>;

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

  /** Gives the answer's body as a stream. */
  request(request: Request): Promise<Dispatcher.ResponseData> {
    return this.reach(request, (dispatcher, options) => dispatcher.request({ ...options, signal: request.signal }));
  }

  /** Gives the answer once its body has been read, or cut off. */
  exchange(request: Request): Promise<Answer> {
    return this.reach(request, (dispatcher, options) => exchange(dispatcher, options, request.signal, SEND_TIMEOUT_MS));
  }

  private async reach<T>({ method, headers: given, body }: Request, send: Send<T>): Promise<T> {
    const { url, limits } = this;
    if (limits.publicOnly && namesPrivateHost(url.hostname)) throw privateAddressError();
    this.connector ??= connectorFor(url, limits);
    const { agent, proxy } = this.connector;
    const headers = Object.assign({ "user-agent": "sidereal" }, given);
    const options = { method, origin: url.origin, path: url.pathname + url.search, headers, body };
    if (!proxy) return send(agent, options);

    const origin = limits.publicOnly ? await publicOrigin(url) : url.origin;
    const proxied = new ProxiedRequest(proxy, agent);
    // undici takes the name for TLS from the Host header.
    return send(proxied.dispatcher, { ...options, origin, headers: { host: url.host, ...headers } }).catch((error) => {
      throw proxied.explain(error);
    });
  }

  async close(): Promise<void> {
    await this.connector?.agent.close();
  }
}
