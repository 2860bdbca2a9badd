import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export interface Received {
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
  json: any;
  status: number;
}

type Answer = number | { status: number; headers?: Record<string, string>; body?: string };

/** A loopback server that records what is posted to it. */
export async function startReceiver(answer: (request: Omit<Received, "status">) => Answer = () => 200) {
  const requests: Received[] = [];
  const server = createServer((request, response) => {
    text(request).then(
      (body) => {
        const seen = { path: request.url ?? "", headers: request.headers, body, json: JSON.parse(body) };
        const given = answer(seen);
        const reply = typeof given === "number" ? { status: given } : given;
        requests.push({ ...seen, status: reply.status });
        response.writeHead(reply.status, reply.headers).end(reply.body);
      },
      // The sender was killed halfway.
      () => {},
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const accepted = () => requests.filter(({ status }) => status < 300);
  return { url, requests, accepted, stop: () => server.close().closeAllConnections() };
}

export async function testReceiver(answer?: Parameters<typeof startReceiver>[0]) {
  const receiver = await startReceiver(answer);
  onTestFinished(receiver.stop);
  return receiver;
}
