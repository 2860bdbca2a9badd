import { backoff } from "../../../base/backoff.js";
import { type Clock, systemClock } from "../../../base/clock.js";
import { messageOf, SiderealError } from "../../../base/errors.js";
import { outboundFetch } from "../../../base/http/outbound-fetch.js";
import { ProxyError } from "../../../base/http/proxy-settings.js";
import { readPast } from "../../read-past.js";
import { MAX_OBJECT_BYTES, objectTooLarge } from "../source.js";
import type { Bucket } from "./batch-store.js";

/** How to ask one kind of server for a key. */
export interface Endpoint {
  /** Without credentials, and without a slash at the end. */
  readonly name: string;
  readonly deniedHint?: string;
  request(key: string, headers: Record<string, string>): Promise<Request>;
  /** A request whose answer names some of the store's batches. */
  listing?(): Promise<Request>;
  /** True if this refusal told the endpoint how to ask better. */
  learnFrom?(response: Response, body: string): boolean;
}

export interface HttpOptions {
  fetch?: typeof fetch;
  clock?: Clock;
}

const ATTEMPTS = 5;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 30_000;
/** For the answer to start, and then between its chunks. */
const SILENCE_MS = 30_000;

/** Objects behind a URL, fetched with retries. */
export class HttpBucket implements Bucket {
  readonly readAhead = 16;
  readonly mayLieFlat = false;
  private hasServed = false;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly options: HttpOptions = {},
  ) {}

  nameOf(key: string): string {
    return `${this.endpoint.name}/${key}`;
  }

  get(key: string, signal?: AbortSignal): Promise<Buffer | undefined> {
    return this.load(this.nameOf(key), () => this.endpoint.request(key, {}), signal);
  }

  /** Asks for one byte, not for the headers alone, since S3 puts the reason for a refusal in the body. */
  async has(key: string, signal?: AbortSignal): Promise<boolean> {
    const request = () => this.endpoint.request(key, { range: "bytes=0-0" });
    return (await this.load(this.nameOf(key), request, signal)) !== undefined;
  }

  /** The start of the bucket's listing, where the server gives one. */
  async listing(signal?: AbortSignal): Promise<string> {
    const request = this.endpoint.listing?.bind(this.endpoint);
    return (request && (await this.load(this.endpoint.name, request, signal))?.toString()) ?? "";
  }

  private async load(name: string, request: () => Promise<Request>, signal?: AbortSignal) {
    for (let attempt = 1; ; attempt++) {
      let pauseMs = backoff({ first: FIRST_PAUSE_MS, most: LONGEST_PAUSE_MS }, attempt);
      let reason: string;
      const answer = await this.exchange(name, await request(), signal);
      if (typeof answer === "string") {
        reason = answer;
      } else {
        const { response, body } = answer;
        const { status } = response;
        // 416 is the answer to asking an empty object for its first byte.
        if (response.ok || status === 416) {
          this.hasServed = true;
          return body;
        }
        const text = body.toString("utf8", 0, 4096);
        const code = /<Code>(\w{1,64})<\/Code>/.exec(text)?.[1];
        // To those who may read but not list, S3 denies what does not exist.
        if ((status === 404 && code !== "NoSuchBucket") || (code === "AccessDenied" && this.hasServed))
          return undefined;
        reason = `HTTP ${status}${code ? ` ${code}` : ""}`;
        if (attempt < ATTEMPTS && this.endpoint.learnFrom?.(response, text)) continue;
        if (status === 401 || status === 403) {
          throw new SiderealError("export_denied", `Cannot read ${name}: ${reason}`, {
            hint: this.endpoint.deniedHint,
          });
        }
        if (status < 500 && status !== 408 && status !== 429) {
          throw new SiderealError("export_unavailable", `Cannot read ${name}: ${reason}`);
        }
        pauseMs = Math.max(pauseMs, Number(response.headers.get("retry-after")) * 1000 || 0);
      }
      if (attempt === ATTEMPTS) {
        const message = `Cannot read ${name} after ${ATTEMPTS} attempts: ${reason}`;
        throw new SiderealError("export_unavailable", message, { retryable: true });
      }
      await (this.options.clock ?? systemClock).sleep(Math.min(pauseMs, LONGEST_PAUSE_MS), signal);
    }
  }

  /** A whole answer, or why there was none. */
  private async exchange(name: string, request: Request, signal?: AbortSignal) {
    const silence = new AbortController();
    const timer = setTimeout(() => silence.abort(new Error(`no answer for ${SILENCE_MS / 1000} s`)), SILENCE_MS);
    try {
      const response = await (this.options.fetch ?? outboundFetch)(request, {
        signal: signal ? AbortSignal.any([signal, silence.signal]) : silence.signal,
      });
      if (Number(response.headers.get("content-length")) > MAX_OBJECT_BYTES) throw objectTooLarge(name);
      const body = await readPast(MAX_OBJECT_BYTES, response, () => timer.refresh());
      if (body.length > MAX_OBJECT_BYTES) throw objectTooLarge(name);
      return { response, body };
    } catch (error) {
      silence.abort();
      signal?.throwIfAborted();
      if (error instanceof ProxyError) return error.message;
      if (error instanceof SiderealError) throw error;
      // fetch says only "fetch failed", and keeps the reason in the cause.
      return (error instanceof Error && messageOf(error.cause ?? "")) || messageOf(error);
    } finally {
      clearTimeout(timer);
    }
  }
}
