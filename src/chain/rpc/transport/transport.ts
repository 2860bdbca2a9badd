import { unescape } from "node:querystring";
import { z } from "zod";
import type { Clock } from "../../../base/clock.js";
import { InputError } from "../../../base/errors.js";
import { ProxyError } from "../../../base/http/proxy-settings.js";
import { printable } from "../../../base/printable.js";
import { readPast } from "../../read-past.js";
import { type Answer, answers, type Method } from "../methods.js";
import { RpcError } from "../rpc-error.js";
import { EndpointSecrets } from "./endpoint-secrets.js";
import { classify, type Refusal } from "./refusal.js";
import { errorIn, MAX_REFUSAL_BYTES, wordsIn } from "./refusal-body.js";
import { scrubAnswer } from "./scrub-answer.js";

export interface Endpoint {
  /** Stands for the endpoint in errors, logs and metrics. */
  readonly name: string;
  readonly url: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly requestsPerSecond?: number;
  /** Default 30,000. */
  readonly timeoutMs?: number;
}

export interface RpcRequest<M extends Method = Method> {
  readonly method: M;
  readonly params?: object;
  /** The ledger at which a paged read starts. */
  readonly firstLedger?: number;
}

export interface TransportOptions {
  readonly clock: Clock;
  readonly fetch: typeof fetch;
  readonly maxAnswerBytes: number;
}

export const TIMEOUT_MS = 30_000;
/** A node answers these from memory, and a longer wait would only put off the failover. */
const QUICK_METHODS: readonly Method[] = ["getHealth", "getNetwork"];
const QUICK_TIMEOUT_MS = 5_000;
const MAX_RETRY_AFTER_MS = 300_000;
/** Requests that follow one another take turns on this many. */
const KEPT_CONNECTIONS = 2;
const UNTRUSTED = /CERT|UNABLE_TO_VERIFY/;
const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;
const FETCH_TIMED_OUT = /^UND_ERR_(HEADERS|BODY)_TIMEOUT$/;

const success = z.object({ result: z.unknown() });
const systemError = z.object({ cause: z.object({ code: z.string().regex(/^[A-Z0-9_]+$/) }) });

interface Reply extends Pick<Refusal, "status" | "retryAfterMs"> {
  readonly body: string;
}

/** One JSON-RPC exchange with one endpoint. The only code that sees its URL and headers. */
export class Transport {
  // Fields of this kind stay out of console.log and JSON.stringify.
  readonly #url: string;
  readonly #headers: Headers;
  readonly #secrets: EndpointSecrets;
  private readonly name: string;
  private readonly timeoutMs: number;
  private connectionsToClose = 0;

  constructor(
    { name, url: text, headers = {}, timeoutMs = TIMEOUT_MS }: Endpoint,
    private readonly options: TransportOptions,
  ) {
    this.name = name;
    this.timeoutMs = timeoutMs;
    const url = URL.canParse(text) ? new URL(text) : undefined;
    if (url?.protocol !== "http:" && url?.protocol !== "https:") {
      throw new InputError("invalid_endpoint", `The URL of endpoint "${name}" is not an http:// or https:// URL`);
    }
    try {
      this.#headers = new Headers(headers);
    } catch {
      throw new InputError("invalid_endpoint", `A header of endpoint "${name}" has a character that HTTP forbids`);
    }
    const login = [url.username, url.password].map(unescape);
    if (url.username || url.password) {
      this.#headers.set("authorization", `Basic ${Buffer.from(login.join(":")).toString("base64")}`);
      url.username = url.password = "";
    }
    this.#secrets = new EndpointSecrets(url, login, this.#headers);
    this.#headers.set("content-type", "application/json");
    this.#url = url.href;
  }

  async send<M extends Method>(request: RpcRequest<M>, signal?: AbortSignal): Promise<Answer<M>> {
    const { method } = request;
    const reply = await this.post(request, signal);
    const json = parseJson(reply.body);
    const result = success.safeParse(json).data?.result;
    const error = result == null ? errorIn(json) : undefined;
    if (error || json === undefined || reply.status >= 300) {
      // JSON can spell a secret with escapes, which would get past the scrubbing.
      const body = error || json === undefined ? reply.body : JSON.stringify(json);
      throw this.refused(request, { ...reply, body }, error);
    }
    const answer = answers[method].safeParse(result);
    if (answer.success) {
      scrubAnswer(method, answer.data, this.#secrets);
      return answer.data as Answer<M>;
    }
    const member = ["result", ...(answer.error.issues[0]?.path ?? [])].join(".");
    throw new RpcError("rpc_unavailable", this.say(method, `the answer's ${member} is missing or malformed`));
  }

  /** A balancer may keep each connection on one node. This has the connections in use closed after their next request. */
  reconnect(): void {
    this.connectionsToClose = KEPT_CONNECTIONS;
  }

  say(method: Method, problem: string): string {
    return `${method} on endpoint "${this.name}": ${problem}`;
  }

  /** Providers quote the key that they refuse. */
  private scrub(text: string): string {
    return printable(this.#secrets.outOfRefusal(text).slice(0, 300));
  }

  private async post({ method, params }: RpcRequest, signal?: AbortSignal): Promise<Reply> {
    signal?.throwIfAborted();
    const limitMs = QUICK_METHODS.includes(method) ? Math.min(this.timeoutMs, QUICK_TIMEOUT_MS) : this.timeoutMs;
    const exchange = new AbortController();
    const abort = () => exchange.abort();
    const timer = setTimeout(abort, limitMs);
    signal?.addEventListener("abort", abort);
    try {
      const response = await this.options.fetch(this.#url, {
        method: "POST",
        headers: this.nextHeaders(),
        body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
        // Following a redirect would hand the headers to another host.
        redirect: "manual",
        signal: exchange.signal,
      });
      const body = response.ok ? await this.readAnswer(method, response) : await readErrorPage(response);
      signal?.throwIfAborted();
      return { status: response.status, retryAfterMs: this.retryAfterMs(response), body };
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof RpcError || error instanceof InputError) throw error;
      if (error instanceof ProxyError) {
        throw new RpcError("rpc_unavailable", this.say(method, error.message), {
          reached: false,
          hint: certificateHint(error.message),
        });
      }
      if (exchange.signal.aborted) {
        throw new RpcError("rpc_unavailable", this.say(method, `no answer in ${limitMs} ms`), { timedOut: true });
      }
      const code = systemError.safeParse(error).data?.cause.code;
      const problem = code ? `the connection failed (${code})` : "the connection failed";
      throw new RpcError("rpc_unavailable", this.say(method, problem), {
        reached: !NEVER_CONNECTED.test(code ?? ""),
        timedOut: FETCH_TIMED_OUT.test(code ?? ""),
        hint: certificateHint(problem),
      });
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  }

  private async readAnswer(method: Method, response: Response): Promise<string> {
    const { maxAnswerBytes } = this.options;
    const bytes = await readPast(maxAnswerBytes, response);
    if (bytes.length <= maxAnswerBytes) return new TextDecoder().decode(bytes);
    throw new RpcError("rpc_too_large", this.say(method, `the answer is over ${maxAnswerBytes} bytes`));
  }

  private nextHeaders(): Headers {
    if (this.connectionsToClose === 0) return this.#headers;
    this.connectionsToClose--;
    return new Headers([...this.#headers, ["connection", "close"]]);
  }

  private retryAfterMs({ headers }: Response): number | undefined {
    const after = headers.get("retry-after") ?? "";
    const waitMs = /^\d+(\.\d+)?$/.test(after) ? Number(after) * 1000 : Date.parse(after) - this.options.clock.date();
    return waitMs >= 0 ? Math.min(waitMs, MAX_RETRY_AFTER_MS) : undefined;
  }

  private refused(
    { method, firstLedger }: RpcRequest,
    { body, ...http }: Reply,
    error: Pick<Refusal, "code" | "text"> | undefined,
  ): RpcError {
    const isOk = http.status < 300;
    // An answer that broke off holds ledger data, which says nothing about the endpoint.
    const isBrokenAnswer = isOk && /^\s*[{[]/.test(body);
    const { code, text } = error ?? { code: undefined, text: isBrokenAnswer ? "" : wordsIn(body) };
    const lead = isOk ? !error && "the answer is not JSON" : `HTTP ${http.status}`;
    const said = code === undefined ? this.scrub(text) : `${this.scrub(text)} (${code})`;
    const shown = this.say(method, [lead, said].filter(Boolean).join(": "));
    return classify({ ...http, code, text }, shown, firstLedger);
  }
}

function certificateHint(problem: string): string | undefined {
  return UNTRUSTED.test(problem)
    ? "A certificate was refused. If it is from a private CA, set NODE_EXTRA_CA_CERTS."
    : undefined;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Empty for a page that breaks off, whose status still counts, and for a redirect, which quotes another URL. */
async function readErrorPage(response: Response): Promise<string> {
  const page = await readPast(MAX_REFUSAL_BYTES, response).catch(() => "");
  return response.status < 400 ? "" : page.toString();
}
