import { request } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { ConfigInput } from "../../src/app/config/config-schema.js";
import type { RunOptions } from "../../src/app/engine/run.js";
import type { Sandbox } from "../../src/sandbox/index.js";
import { testDaemon } from "./daemon.js";
import { storeLocation } from "./database.js";

interface Sent {
  /** JSON, unless it is text or bytes already. */
  body?: unknown;
  headers?: Record<string, string>;
}

/** On node:http, since fetch would not send another Host or an odd path as given. */
export function apiClient(url: string, defaults: Record<string, string> = {}) {
  const send = (method: string, path: string, { body, headers }: Sent = {}) =>
    new Promise<{ status: number; headers: any; text: string; body: any }>((resolve, reject) => {
      const payload = typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body);
      const type = body === undefined ? {} : { "content-type": "application/json" };
      request(url, { method, path, headers: { ...type, ...defaults, ...headers } }, (response) => {
        text(response).then((answer) => {
          const json = answer && response.headers["content-type"]?.includes("json") ? JSON.parse(answer) : undefined;
          resolve({ status: response.statusCode!, headers: response.headers, text: answer, body: json });
        }, reject);
      })
        .on("error", reject)
        .end(payload);
    });
  return {
    send,
    get: (path: string, headers?: Sent["headers"]) => send("GET", path, { headers }),
    items: async (path: string) => (await send("GET", path)).body.items,
    post: (path: string, body?: unknown) => send("POST", path, { body }),
    put: (path: string, body: unknown) => send("PUT", path, { body }),
    delete: (path: string) => send("DELETE", path),
  };
}

/** A daemon that serves on a port of its own, and a client for it that has its token. */
export async function testApi(sandbox: Sandbox, input: ConfigInput = {}, options?: RunOptions) {
  const server = { port: 0, requestsPerMinute: 1e6, ...input.server };
  const engine = await testDaemon(sandbox, { store: await storeLocation(), ...input, server }, options);
  const token: Record<string, string> = "token" in server ? { authorization: `Bearer ${server.token}` } : {};
  return { ...engine, url: engine.url!, ...apiClient(engine.url!, token) };
}

/** An answer as [status, code], for comparing refusals. */
export async function refusal(answer: Promise<{ status: number; body: any }>) {
  const { status, body } = await answer;
  return [status, body?.error?.code];
}

/** Opens the live stream and collects its events. */
export async function openStream(url: string, query = "", headers: Record<string, string> = {}) {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const response = await fetch(`${url}/v1/stream${query}`, { headers, signal: stop.signal });
  const events: { event: string; id: number; data: any }[] = [];
  const read = async () => {
    let rest = "";
    for await (const chunk of response.body!.pipeThrough(new TextDecoderStream())) {
      const frames = (rest + chunk).split("\n\n");
      rest = frames.pop()!;
      for (const frame of frames) {
        const [, event, id, data] = /^event: (.*)\nid: (.*)\ndata: (.*)$/.exec(frame)!;
        events.push({ event: event!, id: Number(id), data: JSON.parse(data!) });
      }
    }
  };
  const ended = read().catch(() => "dropped");
  const amounts = () =>
    events.filter(({ event }) => event === "match").map(({ data }) => data.data.occurrence.args.amount);
  return { status: response.status, events, amounts, ended, close: () => stop.abort() };
}

export const transfers = { id: "transfers", network: "local", spec: "stellar-asset", select: { events: ["transfer"] } };

/** One payment a ledger. */
export async function payEach(sandbox: Sandbox, ...amounts: number[]) {
  const [from, to] = [sandbox.createAccount(), sandbox.createAccount()];
  for (const amount of amounts) await sandbox.confirm(await sandbox.pay(from, to.publicKey(), BigInt(amount)));
}
