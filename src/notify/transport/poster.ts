import { Agent, type Dispatcher } from "undici";
import { SiderealError } from "../../base/errors.js";
import { ProxiedRequest, proxyAgent } from "../../base/http/proxied-request.js";
import { type HttpProxy, proxyFor } from "../../base/http/proxy-settings.js";
import { DeliveryError, type SinkContext } from "../sinks/sink.js";
import type { Answer } from "./http-failure.js";
import { namesPrivateHost, privateAddressError, publicLookup, publicOrigin } from "./public-address.js";

export const SEND_TIMEOUT_MS = 10_000;
const MAX_ANSWER_BYTES = 65_536;
/** A name that does not exist, or a certificate that is not trusted. */
const WRONG_TARGET = /ENOTFOUND|CERT|UNABLE_TO_VERIFY/;

interface Connector {
  readonly agent: Dispatcher;
  readonly proxy?: HttpProxy;
}

function connectorFor(url: URL, { publicOnly }: SinkContext): Connector {
  const limits = { headersTimeout: SEND_TIMEOUT_MS, maxResponseSize: MAX_ANSWER_BYTES };
  const proxy = proxyFor(url);
  // Only in a tunnel can the address differ from the name that the receiver is told.
  if (proxy) return { proxy, agent: proxyAgent(proxy, { limits, alwaysTunnel: publicOnly }) };
  const connect = { timeout: SEND_TIMEOUT_MS, ...(publicOnly && { lookup: publicLookup }) };
  return { agent: new Agent({ ...limits, connect }) };
}

function deliveryErrorOf(error: unknown): DeliveryError {
  if (error instanceof DeliveryError) return error;
  if (error instanceof SiderealError) return new DeliveryError(error.message);
  const { code = "connection failed" } = error as NodeJS.ErrnoException;
  return new DeliveryError(`no answer (${code})`, WRONG_TARGET.test(code) ? { hold: "probe" } : {});
}

/** Posts JSON to one URL over kept connections. It follows no redirect, and its errors never hold the URL. */
export class Poster {
  private readonly url: URL;
  /** Made for the first post, so that a malformed proxy variable fails deliveries, which wait, and nothing else. */
  private connector: Connector | undefined;

  constructor(
    url: string,
    private readonly context: SinkContext,
  ) {
    this.url = new URL(url);
  }

  async post(body: string, signal: AbortSignal, headers: Record<string, string> = {}): Promise<Answer> {
    if (this.context.publicOnly && namesPrivateHost(this.url.hostname)) throw privateAddressError();
    let timer: NodeJS.Timeout | undefined;
    try {
      const answer = await this.request(body, signal, headers);
      // The status decides. A body that is long or trickles in is cut off.
      timer = setTimeout(() => answer.body.destroy(), SEND_TIMEOUT_MS);
      const text = await answer.body.text().catch(() => "");
      const [retryAfter] = [answer.headers["retry-after"]].flat();
      return { status: answer.statusCode, retryAfter, body: text };
    } catch (error) {
      throw deliveryErrorOf(error);
    } finally {
      clearTimeout(timer);
    }
  }

  async close(): Promise<void> {
    await this.connector?.agent.close();
  }

  private async request(body: string, signal: AbortSignal, extraHeaders: Record<string, string>) {
    const { url, context } = this;
    this.connector ??= connectorFor(url, context);
    const { agent, proxy } = this.connector;
    const headers = { "content-type": "application/json", "user-agent": "sidereal", ...extraHeaders };
    const options = { origin: url.origin, path: url.pathname + url.search, method: "POST", headers, body, signal };
    if (!proxy) return agent.request(options);

    const origin = context.publicOnly ? await publicOrigin(url) : url.origin;
    const proxied = new ProxiedRequest(proxy, agent);
    // undici takes the name for TLS from the Host header.
    return proxied.dispatcher
      .request({ ...options, origin, headers: { host: url.host, ...headers } })
      .catch((error) => {
        throw proxied.explain(error);
      });
  }
}
