import { SiderealError } from "../../base/errors.js";
import { DeliveryError, type SinkContext } from "../sinks/sink.js";
import type { Answer } from "./http-failure.js";
import { HttpTarget } from "./http-target.js";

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

  async post(body: string | Buffer, signal: AbortSignal, extraHeaders: Record<string, string> = {}): Promise<Answer> {
    const headers = Object.assign({ "content-type": "application/json" }, extraHeaders);
    try {
      return await this.target.exchange({ method: "POST", headers, body, signal });
    } catch (error) {
      throw deliveryErrorOf(error);
    }
  }

  close(): Promise<void> {
    return this.target.close();
  }
}
