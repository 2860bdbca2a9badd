import { SiderealError } from "../../base/errors.js";
import { DeliveryError, type SinkContext } from "../sinks/sink.js";
import type { Answer } from "./http-failure.js";
import { HttpTarget, SEND_TIMEOUT_MS } from "./http-target.js";

const MAX_ANSWER_BYTES = 65_536;
/** A name that does not exist, or a certificate that is not trusted. */
const WRONG_TARGET = /ENOTFOUND|CERT|UNABLE_TO_VERIFY/;

function deliveryErrorOf(error: unknown): DeliveryError {
  if (error instanceof DeliveryError) return error;
  if (error instanceof SiderealError) return new DeliveryError(error.message);
  const { code = "connection failed" } = error as NodeJS.ErrnoException;
  return new DeliveryError(`no answer (${code})`, WRONG_TARGET.test(code) ? { hold: "probe" } : {});
}

/** Posts JSON to one URL. Its errors never hold the URL. */
export class Poster {
  private readonly target: HttpTarget;

  constructor(url: string, { publicOnly }: SinkContext) {
    this.target = new HttpTarget(new URL(url), { publicOnly, maxResponseSize: MAX_ANSWER_BYTES });
  }

  async post(body: string, signal: AbortSignal, extraHeaders: Record<string, string> = {}): Promise<Answer> {
    let timer: NodeJS.Timeout | undefined;
    try {
      const headers = { "content-type": "application/json", ...extraHeaders };
      const answer = await this.target.request({ method: "POST", headers, body, signal });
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

  close(): Promise<void> {
    return this.target.close();
  }
}
