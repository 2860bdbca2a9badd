import { Agent, type Dispatcher } from "undici";
import { namesPrivateHost, privateAddressError, publicLookup } from "./public-address.js";
import { DeliveryError, type SinkContext } from "./sink.js";

export const SEND_TIMEOUT_MS = 10_000;
const MAX_ANSWER_BYTES = 65_536;
/** These speak of the message; any other failure speaks of the receiver, and the next message would meet it too. */
const REJECTIONS = new Set([400, 413, 422]);

/** Discord and Telegram give the pause in the body, in seconds. */
function retryAfterMs(headers: Dispatcher.ResponseData["headers"], body: string): number {
  const stated = /"retry_after":\s*([\d.]+)/.exec(body)?.[1] ?? String(headers["retry-after"]);
  return Number(stated) * 1000 || Math.max(Date.parse(stated) - Date.now(), 0) || 0;
}

/** Posts JSON to one URL over kept connections. It follows no redirect, and its errors never hold the URL. */
export class Poster {
  private readonly url: URL;
  private readonly agent: Agent;

  constructor(
    url: string,
    private readonly context: SinkContext,
  ) {
    this.url = new URL(url);
    this.agent = new Agent({
      connect: { timeout: SEND_TIMEOUT_MS, ...(context.publicOnly && { lookup: publicLookup }) },
      headersTimeout: SEND_TIMEOUT_MS,
      maxResponseSize: MAX_ANSWER_BYTES,
    });
  }

  async post(body: string, signal: AbortSignal, headers: Record<string, string> = {}): Promise<void> {
    const { origin, pathname, search, hostname } = this.url;
    if (this.context.publicOnly && namesPrivateHost(hostname)) throw privateAddressError();
    let timer: NodeJS.Timeout | undefined;
    try {
      const answer = await this.agent.request({
        origin,
        path: pathname + search,
        method: "POST",
        headers: { "content-type": "application/json", "user-agent": "sidereal", ...headers },
        body,
        signal,
      });
      // The status decides. A body that is long or trickles in is cut off.
      timer = setTimeout(() => answer.body.destroy(), SEND_TIMEOUT_MS);
      const status = answer.statusCode;
      const text = await answer.body.text().catch(() => "");
      if (status === 429) throw new DeliveryError("HTTP 429", { retryAfterMs: retryAfterMs(answer.headers, text) });
      if (status >= 300) throw new DeliveryError(`HTTP ${status}`, { retryable: !REJECTIONS.has(status) });
    } catch (error) {
      if (error instanceof DeliveryError) throw error;
      throw new DeliveryError(`no answer (${(error as NodeJS.ErrnoException).code ?? "connection failed"})`);
    } finally {
      clearTimeout(timer);
    }
  }

  close(): Promise<void> {
    return this.agent.close();
  }
}
