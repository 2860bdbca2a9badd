import { type Dispatcher, Pool, ProxyAgent } from "undici";
import { type HttpProxy, ProxyError } from "./proxy-settings.js";

/** As long as undici waits for a direct connection. */
const TUNNEL_TIMEOUT_MS = 10_000;
/** undici tells the status of a proxy's refusal only in the words of its error. */
const REFUSAL = /^Proxy .*\((\d{3})\)/;

interface AgentOptions {
  /** Otherwise a request for an http:// URL is handed to the proxy, since many open tunnels to port 443 only. */
  alwaysTunnel?: boolean;
  limits?: Pick<Pool.Options, "headersTimeout" | "maxResponseSize">;
}

export function proxyAgent(proxy: HttpProxy, { alwaysTunnel = false, limits }: AgentOptions = {}): Dispatcher {
  return new ProxyAgent({
    uri: proxy.origin,
    token: proxy.authorization,
    proxyTunnel: alwaysTunnel,
    clientFactory: (origin, options) => new Pool(origin, { ...options, headersTimeout: TUNNEL_TIMEOUT_MS }),
    factory: (origin, options: Pool.Options) => new Pool(origin, { ...options, ...limits }),
  });
}

/** One request through a proxy. It notes when writing begins, for after that a failure may be the target's. */
export class ProxiedRequest {
  readonly dispatcher: Dispatcher;
  private written = false;

  constructor(
    private readonly proxy: HttpProxy,
    agent: Dispatcher,
  ) {
    this.dispatcher = agent.compose((dispatch) => (options, handler) => {
      const start = handler.onRequestStart?.bind(handler);
      handler.onRequestStart = (controller, context) => {
        this.written = true;
        start?.(controller, context);
      };
      return dispatch(options, handler);
    });
  }

  /** Gives a `ProxyError` if the request cannot have reached its target, and otherwise the error itself. */
  explain(error: unknown): unknown {
    let origin = error;
    while (origin instanceof Error && origin.cause instanceof Error) origin = origin.cause;
    const { message = "", code } = (origin ?? {}) as { message?: string; code?: unknown };
    const status = REFUSAL.exec(message)?.[1];
    if (status) return new ProxyError(this.proxy, `HTTP ${status}`);
    if (this.written) return error;
    const silent = typeof code !== "string" || code.endsWith("_TIMEOUT");
    return new ProxyError(this.proxy, silent ? "no answer" : code);
  }
}
