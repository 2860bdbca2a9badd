import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { inspect } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { corpusPath, hasCorpus } from "../../../test/support/corpus.js";
import { virtualClock } from "../../../test/support/virtual-clock.js";
import { SorobanRpcClient } from "./client.js";
import { answers } from "./methods.js";
import { mayBeInFlight } from "./rpc-error.js";

const range = (latest = 100, oldest = 10) => ({
  latestLedger: latest,
  latestLedgerCloseTime: String(latest * 5),
  oldestLedger: oldest,
  oldestLedgerCloseTime: String(oldest * 5),
});
const result = (value) => Response.json({ jsonrpc: "2.0", id: 1, result: value });
const refusal = (code, message) => Response.json({ jsonrpc: "2.0", id: 1, error: { code, message } });
const http = (status, headers = {}) => new Response("<html>", { status, headers });
const healthy = (latest = 100) => result({ status: "healthy", ...range(latest) });
const pending = () => result({ status: "PENDING", hash: "a".repeat(64), ...range() });
const network = (passphrase) => result({ passphrase, protocolVersion: 26 });
const tooOld = (oldest) => refusal(-32600, `startLedger must be within the ledger range: ${oldest} - 100`);
const refused = () => Promise.reject(new TypeError("fetch failed", { cause: { code: "ECONNREFUSED" } }));

/** Each node is a table of methods, which a test may change at any time. `all` answers whatever is asked. */
function pool(nodes, { endpoint = {}, ...options } = {}) {
  const clock = virtualClock();
  const calls: { name: string; method: string; at: number }[] = [];
  const fetch = async (url, init) => {
    const name = new URL(url).hostname.split(".")[0];
    const { method } = JSON.parse(init.body);
    calls.push({ name, method, at: clock.now() });
    const node = { getNetwork: () => network("Test"), getHealth: () => healthy(), ...nodes[name] };
    return (node.all ?? node[method])(init);
  };
  const endpoints = Object.keys(nodes).map((name) => ({ name, url: `https://${name}.invalid/`, ...endpoint }));
  const client = new SorobanRpcClient({ endpoints, clock, fetch, ...options });
  const asked = (method) => calls.filter((call) => call.method === method);
  return { client, clock, asked, states: () => client.endpoints().map(({ state }) => state) };
}

const hang = ({ signal }) => new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));

describe("failover", () => {
  test.each([
    ["an HTTP error", () => http(502)],
    ["a refused connection", refused],
    ["a page that is not JSON", () => http(200)],
    ["an answer of the wrong shape", () => result({ status: "healthy", latestLedger: "soon" })],
    ["a crash in the node", () => refusal(-32003, "request failed to process due to internal issue")],
    ["a stale node", () => refusal(-32603, "latency (45s) since last known ledger closed is too high (>30s)")],
    ["a timeout", hang],
  ])("goes to the next endpoint after %s, and stays there", async (_, getHealth) => {
    const { client, asked } = pool({ a: { getHealth }, b: {} }, { endpoint: { timeoutMs: 20 } });
    expect((await client.getHealth()).latestLedger).toBe(100);
    await client.getHealth();
    expect(asked("getHealth").map(({ name }) => name)).toEqual(["a", "b", "b"]);
  });

  test("leaves a node whose tip has stopped, and returns once it is level again", async () => {
    const tips = { a: 100, b: 100 };
    const { client, clock, states } = pool({
      a: { getHealth: () => healthy(tips.a) },
      b: { getHealth: () => healthy(tips.b) },
    });
    await client.latest();
    tips.b = 103;
    expect(await clock.until(async () => (await client.latest()).sequence === 103)).toBeLessThan(6_000);
    expect(states()).toEqual(["behind", "healthy"]);
    tips.a = 104;
    await clock.until(async () => (await client.latest()).sequence === 104);
  });

  test("passes over a node that is short of minLedger, and throws when all are", async () => {
    const { client } = pool({ a: { getHealth: () => healthy(98) }, b: {} });
    expect((await client.getHealth({ minLedger: 100 })).latestLedger).toBe(100);
    await expect(client.getHealth({ minLedger: 101 })).rejects.toMatchObject({ code: "rpc_behind", retryable: true });
  });

  test("asks each endpoint only once for a request that is itself at fault", async () => {
    const getLedgerEntries = () => refusal(-32602, "cannot unmarshal key value");
    const { client, asked } = pool({ a: { getLedgerEntries }, b: { getLedgerEntries } });
    await expect(client.getLedgerEntries(["x"])).rejects.toMatchObject({ code: "rpc_refused", retryable: false });
    expect(asked("getLedgerEntries").map(({ name }) => name)).toEqual(["a", "b"]);
  });

  test("calls a ledger missing only when no endpoint may still have it", async () => {
    const nodes = { a: { getEvents: () => tooOld(50) }, b: { getEvents: () => http(503) } };
    const { client, clock } = pool(nodes);
    const read = () => client.getEvents({ startLedger: 20 }).catch((error) => error);
    expect(await read()).toMatchObject({ code: "rpc_unavailable", retryable: true });
    await clock.sleep(61_000);
    expect(await read()).toMatchObject({ code: "ledger_missing", details: { range: { oldest: 50 } } });
    nodes.b.getEvents = () => tooOld(30);
    expect(await read()).toMatchObject({ code: "ledger_missing", details: { range: { oldest: 30 } } });
  });

  test("a node that stalled before a ledger does not keep it from being called missing", async () => {
    const stalled = () => refusal(-32600, "startLedger must be within the ledger range: 1 - 15");
    const { client } = pool({ a: { getEvents: () => tooOld(50) }, b: { getEvents: stalled } });
    await expect(client.getEvents({ startLedger: 20 })).rejects.toMatchObject({ code: "ledger_missing" });
  });

  test("reads a range error above the tip as lag, not as lost history", async () => {
    const { client } = pool({ a: { getEvents: () => tooOld(50) } });
    await expect(client.getEvents({ startLedger: 101 })).rejects.toMatchObject({ code: "rpc_behind" });
  });
});

describe("pace", () => {
  test.each([
    ["seconds", () => "3"],
    ["a date", (now) => new Date(now + 3_000).toUTCString()],
  ])("waits out a Retry-After in %s", async (_, header) => {
    const replies = [() => http(429, { "retry-after": header(clock.now()) }), healthy];
    const { client, clock, asked } = pool({ a: { getHealth: () => replies.shift()?.() } });
    await client.getHealth();
    const [first, second] = asked("getHealth");
    expect(second.at - first.at).toBe(3_000);
  });

  test("throws for a long Retry-After, and sends nothing until it is over", async () => {
    const { client, asked, states } = pool({ a: { getHealth: () => http(429, { "retry-after": "60" }) } });
    for (let i = 0; i < 2; i++) {
      await expect(client.getHealth()).rejects.toMatchObject({
        code: "rpc_rate_limited",
        details: { retryAfterMs: 60_000 },
      });
    }
    expect(asked("getHealth")).toHaveLength(1);
    expect(states()).toEqual(["rate-limited"]);
  });

  test("spaces requests to the endpoint's rate", async () => {
    const { client, asked } = pool({ a: {} }, { endpoint: { requestsPerSecond: 4 } });
    await Promise.all([1, 2, 3].map(() => client.getHealth()));
    expect(asked("getHealth").map(({ at }) => at - asked("getNetwork")[0].at)).toEqual([250, 500, 750]);
  });

  test("an abort ends a call that hangs, and is not held against the endpoint", async () => {
    const stop = new AbortController();
    const getHealth = (init) => {
      queueMicrotask(() => stop.abort(new Error("enough")));
      return hang(init);
    };
    const { client, states } = pool({ a: { getHealth } });
    await expect(client.getHealth({ signal: stop.signal })).rejects.toThrow("enough");
    expect(states()).toEqual(["healthy"]);
  });
});

describe("the network's identity", () => {
  test("endpoints that disagree are refused by name", async () => {
    const { client, asked } = pool({ a: {}, b: { getNetwork: () => network("Other") } });
    await expect(client.getHealth()).rejects.toThrow('"a" serves "Test", "b" serves "Other"');
    expect(asked("getHealth")).toEqual([]);
  });

  test("an endpoint that disagrees with the config is refused", async () => {
    const { client } = pool({ a: {} }, { networkPassphrase: "Main" });
    await expect(client.latest()).rejects.toMatchObject({ code: "wrong_network", retryable: false });
  });

  test("an endpoint that was down is checked before its first use", async () => {
    const nodes = { a: {}, b: { all: refused } };
    const { client, asked, states } = pool(nodes);
    await client.getHealth();
    Object.assign(nodes, { a: { all: refused }, b: { getNetwork: () => network("Other") } });
    await expect(client.getHealth()).rejects.toThrow('"b" serves "Other"');
    expect(asked("getHealth").filter(({ name }) => name === "b")).toEqual([]);
    expect(states()).toEqual(["failing", "wrong-network"]);
  });
});

describe("sendTransaction", () => {
  test.each([
    ["a refused connection", refused],
    ["a 429", () => http(429)],
    ["a full queue", () => refusal(-32098, "rpc queue for sendTransaction surpassed queue limit of 500 requests")],
  ])("after %s the envelope has not gone out", async (_, sendTransaction) => {
    const spare = pool({ a: { sendTransaction }, b: { sendTransaction: pending } });
    expect((await spare.client.sendTransaction("AAAA")).status).toBe("PENDING");
    const alone = pool({ a: { sendTransaction } });
    expect(await alone.client.sendTransaction("AAAA").catch(mayBeInFlight)).toBe(false);
  });

  test.each([
    ["a timeout", hang],
    ["a 504", () => http(504)],
    ["a reset", () => Promise.reject(new TypeError("fetch failed", { cause: { code: "ECONNRESET" } }))],
    ["an error from core", () => refusal(-32603, "could not submit transaction to stellar-core")],
    ["a broken answer", () => result({ status: "PENDING" })],
  ])("after %s it may be in flight, and only the caller sends it again", async (_, sendTransaction) => {
    const { client, asked } = pool(
      { a: { sendTransaction }, b: { sendTransaction: pending } },
      { endpoint: { timeoutMs: 20 } },
    );
    expect(await client.sendTransaction("AAAA").catch(mayBeInFlight)).toBe(true);
    expect(asked("sendTransaction")).toHaveLength(1);
    expect((await client.sendTransaction("AAAA")).status).toBe("PENDING");
  });
});

describe("secrets", () => {
  const endpoint = {
    url: "https://login:hunter22@a.invalid/v1/PATHKEY?token=QUERYKEY",
    headers: { "x-api-key": "Bearer HEADERKEY" },
  };
  const secret = /hunter22|PATHKEY|QUERYKEY|HEADERKEY|a\.invalid/;

  test.each([
    ["fetch quotes the URL", () => Promise.reject(new TypeError(endpoint.url, { cause: new Error(endpoint.url) }))],
    [
      "the provider quotes the keys",
      () => refusal(-32000, "bad keys PATHKEY QUERYKEY HEADERKEY hunter22 at a.invalid"),
    ],
    ["an error page quotes them", () => new Response(endpoint.url, { status: 401 })],
    ["a broken answer quotes them", () => new Response(`{"PATHKEY`)],
  ])("stay out of errors, status and metrics when %s", async (_, all) => {
    const calls = [];
    const { client } = pool({ a: { all } }, { endpoint, onCall: (call) => calls.push(call) });
    const error = await client.getHealth().catch((thrown) => thrown);
    expect(error.message).toContain('endpoint "a"');
    expect(calls).toHaveLength(3);
    expect(inspect([error, client, client.endpoints(), calls], { depth: 20 })).not.toMatch(secret);
  });

  test.each([
    [{ url: "a.invalid/PATHKEY" }, "not an http"],
    [{ url: "ftp://a.invalid/PATHKEY" }, "not an http"],
    [{ headers: { key: "HEADERKEY\nmore" } }, "character that HTTP forbids"],
    [{ requestsPerSecond: 0 }, "requestsPerSecond"],
  ])("a bad endpoint is refused without being quoted: %j", (bad, message) => {
    expect(() => pool({ a: {} }, { endpoint: bad })).toThrow(message);
    expect(() => pool({ a: {} }, { endpoint: bad })).not.toThrow(secret);
  });

  test("a login in the URL travels as a header, and a redirect is not followed", async () => {
    const seen = [];
    const server = createServer((request, response) => {
      seen.push([request.url, request.headers.authorization]);
      response.writeHead(307, { location: "/elsewhere", connection: "close" }).end();
    });
    await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
    onTestFinished(() => void server.close());
    const client = new SorobanRpcClient({
      url: `http://me:p%40ss@127.0.0.1:${server.address().port}/rpc`,
      attempts: 1,
    });
    await expect(client.getHealth()).rejects.toThrow("HTTP 307");
    expect(seen).toEqual([["/rpc", `Basic ${btoa("me:p@ss")}`]]);
  });
});

describe("answers", () => {
  test("an endless answer is cut off at the limit", async () => {
    const endless = () => new Response(new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(1000)) }));
    const { client } = pool({ a: { getFeeStats: endless } }, { maxAnswerBytes: 10_000 });
    await expect(client.getFeeStats()).rejects.toMatchObject({ code: "rpc_too_large" });
  });

  test("an older node's tip gets its close time from one small lookup for each ledger", async () => {
    const getHealth = () => result({ status: "healthy", latestLedger: 100, oldestLedger: 10 });
    const { client, asked } = pool({
      a: { getHealth, getTransaction: () => result({ status: "NOT_FOUND", ...range() }) },
    });
    await client.latest();
    expect(await client.latest()).toEqual({ sequence: 100, closeTime: 500 });
    expect(asked("getTransaction")).toHaveLength(1);
  });

  test("the bounds span every endpoint, a stalled one included", async () => {
    const { client } = pool({
      a: {},
      b: {
        getHealth: () => refusal(-32603, "latency (2m3s) since last known ledger closed is too high (>30s)"),
        getTransaction: () => result({ status: "NOT_FOUND", ...range(80, 3) }),
      },
    });
    expect(await client.bounds()).toEqual({
      oldest: { sequence: 3, closeTime: 15 },
      latest: { sequence: 100, closeTime: 500 },
    });
  });

  test.skipIf(!hasCorpus)("every answer in the RPC's own documentation is accepted", () => {
    const files = readdirSync(corpusPath("rpc", "docs")).filter((file) => file.split("-")[0] in answers);
    expect(files).toHaveLength(23);
    for (const file of files) {
      const body = JSON.parse(readFileSync(corpusPath("rpc", "docs", file), "utf8"));
      expect(answers[file.split("-")[0]].safeParse(body.result ?? body).error, file).toBeUndefined();
    }
  });
});
