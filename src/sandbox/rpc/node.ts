import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { InputError, messageOf } from "../../base/errors.js";
import { untilAborted } from "../../base/until-aborted.js";
import type { Chain } from "../ledger/chain.js";
import { corsHeaders, isPreflight } from "./cors.js";
import type { Faults, NodeFaults, RpcRequest } from "./faults.js";
import { friendbot, type GiveLumens } from "./friendbot.js";
import { answer, callSchema, INVALID_CALL, jsonReply, plainReply, proxyReply, type Reply } from "./json-rpc.js";
import { NodeView } from "./node-view.js";
import { timeoutOf } from "./slow-reads.js";

const MAX_BODY_BYTES = 512 * 1024;
const LOGGED_REQUESTS = 10_000;

/** What `fetch` rejects with when a connection breaks. */
const connectionReset = () =>
  new TypeError("fetch failed", { cause: Object.assign(new Error("socket hang up"), { code: "ECONNRESET" }) });

/** One endpoint of a sandbox, with its own URL, faults and request log. */
export class SandboxNode {
  url = "";
  /** The latest requests, oldest first: at least the last 10,000. */
  readonly requests: RpcRequest[] = [];
  private readonly counts = new Map<string, number>();
  private readonly planned: { faults: Faults; method?: string; times: number }[] = [];
  private readonly stopping = new AbortController();
  private readonly stopped = once(this.stopping.signal, "abort");
  private readonly server = createServer((request, response) => void this.serve(request, response));

  constructor(
    private readonly chain: Chain,
    /** May be changed or replaced at any time. */
    public faults: NodeFaults,
    private readonly giveLumens: GiveLumens,
  ) {}

  async listen(port: number): Promise<void> {
    try {
      await once(this.server.listen(port, "127.0.0.1"), "listening");
    } catch (cause) {
      throw new InputError("port_unavailable", `The sandbox cannot listen on port ${port}: ${messageOf(cause)}`, {
        hint: "Choose another port, or 0 for any free one.",
        cause,
      });
    }
    // A client that is busy for a while must not find its idle connection closed under it.
    this.server.keepAliveTimeout = 120_000;
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** How many requests have come, of one method or of all. */
  count(method?: string): number {
    return method ? (this.counts.get(method) ?? 0) : [...this.counts.values()].reduce((sum, count) => sum + count, 0);
  }

  /**
   * Adds faults to the next request only, or to the next `times` of one method.
   *
   * @example
   * node.failNext({ loseAnswer: true }, { method: "sendTransaction" });
   */
  failNext(faults: Faults, { method, times = 1 }: { method?: string; times?: number } = {}): void {
    if (times > 0) this.planned.push({ faults, method, times });
  }

  /** Answers a request body without a socket. Rejects where a connection would break, or when the signal aborts. */
  async handle(body: string, signal?: AbortSignal): Promise<Reply> {
    signal?.throwIfAborted();
    if (this.stopping.signal.aborted) throw connectionReset();
    if (Buffer.byteLength(body) > MAX_BODY_BYTES) return plainReply(500, "http: request body too large\n");
    let parsed: unknown;
    try {
      parsed = JSON.parse(body);
    } catch {
      return plainReply(500, "[-32700] invalid request value\n");
    }
    const answers: object[] = [];
    let isLost = false;
    let status = 200;
    for (const member of Array.isArray(parsed) ? parsed : [parsed]) {
      const call = callSchema.safeParse(member).data;
      if (!call) {
        answers.push(INVALID_CALL);
        continue;
      }
      const faults = await this.receive({ method: call.method, params: call.params });
      if (faults.down) throw connectionReset();
      if (faults.hang) {
        await untilAborted(this.stopped, signal);
        throw connectionReset();
      }
      const refusal = proxyReply(faults, call.id);
      if (refusal) return refusal;
      const outcome = await answer(new NodeView(this.chain, faults, this.url), call);
      if (call.id != null) answers.push({ jsonrpc: "2.0", id: call.id, ...outcome });
      if ("error" in outcome) status = faults.errorStatus ?? status;
      isLost ||= faults.loseAnswer === true;
    }
    if (isLost) throw connectionReset();
    if (answers.length === 0) return { status: 204, headers: {}, body: "" };
    return jsonReply(status, Array.isArray(parsed) ? answers : answers[0]);
  }

  /** `handle` in the shape of the global `fetch`. The URL is ignored. */
  readonly fetch = async (_url: unknown, init?: { body?: unknown; signal?: AbortSignal | null }): Promise<Response> => {
    const sent = typeof init?.body === "string" ? init.body : "";
    const { status, headers, body } = await this.handle(sent, init?.signal ?? undefined);
    return new Response(body || null, { status, headers });
  };

  /** Closes the port and every connection. */
  async stop(): Promise<void> {
    this.stopping.abort();
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
  }

  private async receive(request: RpcRequest): Promise<Faults> {
    this.counts.set(request.method, this.count(request.method) + 1);
    if (this.requests.push(request) > 2 * LOGGED_REQUESTS) this.requests.splice(0, LOGGED_REQUESTS);
    const plan = this.planned.find(({ method = request.method }) => method === request.method);
    if (plan && --plan.times <= 0) this.planned.splice(this.planned.indexOf(plan), 1);
    const turn = this.count() - 1;
    const scripted = await this.faults.onRequest?.(request);
    const faults = { ...this.faults, ...plan?.faults, ...(scripted ?? {}) };
    const lag = faults.balancer?.[turn % faults.balancer.length] ?? faults.lag;
    return { ...faults, lag, ...timeoutOf(faults, request) };
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      const { status, headers, body } = await this.route(request, response);
      response.writeHead(status, { ...corsHeaders(request), ...headers }).end(body);
    } catch {
      response.destroy();
    }
  }

  private async route(request: IncomingMessage, response: ServerResponse): Promise<Reply> {
    const { pathname, searchParams } = new URL(request.url ?? "/", this.url);
    if (isPreflight(request)) return { status: 204, headers: {}, body: "" };
    if (pathname === "/friendbot") return friendbot(searchParams.get("addr") ?? "", this.giveLumens);
    if (request.method !== "POST") return plainReply(405, "", { allow: "POST" });
    if (!/^application\/json\s*(;|$)/i.test(request.headers["content-type"] ?? "")) return plainReply(415, "");
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of request as AsyncIterable<Buffer>) {
      if (size <= MAX_BODY_BYTES) chunks.push(chunk);
      size += chunk.length;
    }
    const gone = new AbortController();
    response.once("close", () => response.writableFinished || gone.abort());
    return this.handle(Buffer.concat(chunks).toString(), gone.signal);
  }
}
