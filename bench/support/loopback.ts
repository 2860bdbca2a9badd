import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

type Answer = string | Buffer | void;

/** An HTTP server that does as little as it can, since it shares the machine with what is measured. */
export async function serve(answer: (body: string) => Answer | Promise<Answer>) {
  const server = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
    let body = "";
    request.setEncoding("utf8").on("data", (chunk) => (body += chunk));
    const reply = (content: Answer) => response.setHeader("content-type", "application/json").end(content ?? undefined);
    request.on("end", () => void Promise.resolve(answer(body)).then(reply));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, stop: () => server.close().closeAllConnections() };
}

/** A webhook that accepts everything. */
export const receive = (note: (body: string) => unknown) => serve((body) => void note(body));

export async function until(
  what: string,
  holds: () => boolean | Promise<boolean>,
  everyMs = 10,
  minutes = 3,
): Promise<void> {
  const deadline = Date.now() + minutes * 60_000;
  while (!(await holds())) {
    assert(Date.now() < deadline, `Waited ${minutes} minutes for ${what}`);
    await sleep(everyMs);
  }
}
