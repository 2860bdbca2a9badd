import { once } from "node:events";
import { createServer } from "node:http";
import { Agent } from "undici";
import { expect, onTestFinished, test } from "vitest";
import { isUnwatched } from "./abort-watchers.js";
import { exchange } from "./exchange.js";

async function exchangeWith(answer, { signal = new AbortController().signal, bodyLimitMs = 60_000 } = {}) {
  const server = createServer((_request, response) => answer(response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const request = { origin: `http://127.0.0.1:${server.address().port}`, path: "/", method: "POST", body: "{}" };
  return exchange(new Agent(), request, signal, bodyLimitMs);
}

test("an answer is read whole, past an interim one and a character split in two, and leaves no watcher", async () => {
  const { signal } = new AbortController();
  const bytes = Buffer.from("é!");
  const answer = (response) => {
    response.writeEarlyHints({ link: "</a>; rel=preload" });
    response.writeHead(429, { "retry-after": ["7", "9"] }).write(bytes.subarray(0, 1));
    response.end(bytes.subarray(1));
  };
  expect(await exchangeWith(answer, { signal })).toEqual({ status: 429, retryAfter: "7", body: "é!" });
  expect(isUnwatched(signal)).toBe(true);
});

test("a body that never ends is cut off, and its status stands", async () => {
  const answer = (response) => response.writeHead(202).write("still");
  expect(await exchangeWith(answer, { bodyLimitMs: 1 })).toEqual({ status: 202, body: "" });
});

test("an interim answer alone is no answer", async () => {
  const answer = (response) => response.writeEarlyHints({ link: "</a>; rel=preload" }, () => response.destroy());
  await expect(exchangeWith(answer)).rejects.toMatchObject({ code: "UND_ERR_SOCKET" });
});

test("a signal ends a request that waits, and keeps a later one from being sent", async () => {
  const stop = new AbortController();
  let requests = 0;
  const answer = () => stop.abort(new Error(`stopped at ${++requests}`));
  await expect(exchangeWith(answer, stop)).rejects.toThrow("stopped at 1");
  await expect(exchangeWith(answer, stop)).rejects.toThrow("stopped at 1");
  expect(requests).toBe(1);
});
