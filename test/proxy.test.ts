import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTcpServer } from "node:net";
import { join } from "node:path";
import { createServer as createTlsServer } from "node:tls";
import { inspect } from "node:util";
import ipaddr from "ipaddr.js";
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from "undici";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { ProxiedRequest, proxyAgent } from "../src/base/http/proxied-request.js";
import { HttpBucket } from "../src/chain/exports/buckets/http-bucket.js";
import { SorobanRpcClient } from "../src/chain/rpc/client.js";
import { mayBeInFlight } from "../src/chain/rpc/rpc-error.js";
import { Poster } from "../src/notify/transport/poster.js";
import { runCli } from "./support/cli.js";
import { listening, named, proxyEnv, resolveLocally, testProxy, useProxy } from "./support/proxy.js";
import { testReceiver } from "./support/receiver.js";
import { testSandbox } from "./support/sandbox.js";
import { tempDir } from "./support/temp-dir.js";

/** A proxy for both schemes, in a process that can resolve only the names given. */
async function behindProxy(variables = {}, ...localNames: string[]) {
  const proxy = await testProxy();
  useProxy({ HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url, ...variables });
  resolveLocally(...localNames);
  return proxy;
}

const withLogin = (url: string) => url.replace("//", "//ann:s3cret%40word@");
const clientOf = (url: string, timeoutMs?: number) =>
  new SorobanRpcClient({ endpoints: [{ name: "main", url, timeoutMs }], attempts: 1 });
const failureOf = (work: Promise<unknown>) => work.then(expect.unreachable, (error) => error);

describe("the RPC client", () => {
  test("reaches a node through the proxy, with the proxy's login", async () => {
    const [sandbox, proxy] = [await testSandbox(), await behindProxy()];
    useProxy({ http_proxy: withLogin(proxy.url) });
    const url = named(sandbox.url, "node.test");
    expect(await clientOf(url).getHealth()).toMatchObject({ status: "healthy" });
    expect(new Set(proxy.requests)).toEqual(new Set([`POST ${new URL(url).href}`]));
    expect([...proxy.logins]).toEqual(["ann:s3cret@word"]);
  });

  test.each([
    ["no proxy is set", { HTTP_PROXY: "", HTTPS_PROXY: "" }, "node.test"],
    ["NO_PROXY names the node", { NO_PROXY: "node.test" }, "node.test"],
    ["the node is on loopback", {}, "127.0.0.1"],
  ])("uses the program's own dispatcher when %s", async (_when, variables, host) => {
    const [sandbox, proxy] = [await testSandbox(), await behindProxy(variables, "node.test")];
    const [before, own] = [getGlobalDispatcher(), new Agent()];
    const dispatch = vi.spyOn(own, "dispatch");
    setGlobalDispatcher(own);
    onTestFinished(() => setGlobalDispatcher(before));
    await clientOf(named(sandbox.url, host)).getNetwork();
    expect(dispatch).toHaveBeenCalled();
    expect(proxy.requests).toEqual([]);
  });

  test("leaves the program's own requests out of the proxy", async () => {
    const [sandbox, proxy] = [await testSandbox(), await behindProxy()];
    const [url, dispatcher] = [named(sandbox.url, "node.test"), getGlobalDispatcher()];
    await clientOf(url).getNetwork();
    proxy.requests.length = 0;
    expect(await failureOf(fetch(url))).toMatchObject({ cause: { code: "ENOTFOUND" } });
    expect(proxy.requests).toEqual([]);
    expect(getGlobalDispatcher()).toBe(dispatcher);
  });

  describe("when sending a transaction", () => {
    /** A client that has met its node, so that the next request is the send itself. */
    async function sender(scheme: string, timeoutMs?: number) {
      const [sandbox, proxy] = [await testSandbox(), await behindProxy()];
      const client = clientOf(named(sandbox.url, "node.test").replace("http", scheme), timeoutMs);
      const canned = vi.spyOn(globalThis, "fetch");
      onTestFinished(() => canned.mockRestore());
      const network = { passphrase: sandbox.networkPassphrase, protocolVersion: 28 };
      canned.mockResolvedValueOnce(Response.json({ result: network }));
      await client.networkPassphrase();
      return { proxy, sandbox, send: () => failureOf(client.sendTransaction("AAAA")) };
    }

    test.each([
      ["https", 407],
      ["https", 403],
      ["https", 502],
      ["http", 407],
    ])("knows that nothing left for an %s node if the proxy answers %i", async (scheme, status) => {
      const { proxy, send } = await sender(scheme);
      useProxy({ HTTP_PROXY: withLogin(proxy.url), HTTPS_PROXY: withLogin(proxy.url) });
      proxy.refusal = status;
      const error = await send();
      expect(error.message).toContain(`the proxy in ${scheme.toUpperCase()}_PROXY (HTTP ${status})`);
      expect(mayBeInFlight(error)).toBe(false);
      expect(inspect(error)).not.toMatch(/ann:|s3cret/);
    });

    test.each(["http", "https"])("knows that nothing left for an %s node if the proxy is down", async (scheme) => {
      const { proxy, send } = await sender(scheme);
      await once(proxy.server.close(), "close");
      const error = await send();
      expect(error.message).toContain(`the proxy in ${scheme.toUpperCase()}_PROXY (ECONNREFUSED)`);
      expect(mayBeInFlight(error)).toBe(false);
    });

    test("names a proxy that stays silent", async () => {
      const { proxy, send } = await sender("https", 200);
      proxy.delay = new Promise(() => {});
      const error = await send();
      expect(error.message).toContain("the proxy in HTTPS_PROXY (no answer)");
      expect(mayBeInFlight(error)).toBe(false);
    });

    test.each([
      ["drops the connection", (request) => request.socket.destroy()],
      ["answers 502", (_request, response) => response.writeHead(502).end()],
      ["falls silent", () => {}],
    ])("takes it for sent if the proxy has it and then %s", async (_what, answer) => {
      const { proxy, send } = await sender("http", 1_000);
      proxy.server.removeAllListeners("request").on("request", answer);
      expect(mayBeInFlight(await send())).toBe(true);
    });
  });
});

describe("an export", () => {
  const bucketAt = (url: string) =>
    new HttpBucket(
      { name: url, request: async (key) => new Request(`${url}/${key}`) },
      { clock: { now: Date.now, sleep: async () => {} } },
    );

  test("is read through the proxy, also after a redirect from a host that is not", async () => {
    const proxy = await behindProxy();
    const port = await listening(
      createServer((request, response) => {
        if (request.url === "/there") response.end("ledgers");
        else response.writeHead(302, { location: `http://bucket.test:${port}/there` }).end();
      }),
    );
    expect(String(await bucketAt(`http://127.0.0.1:${port}`).get("here"))).toBe("ledgers");
    expect(proxy.requests).toEqual([`GET http://bucket.test:${port}/there`]);
  });

  test("is read whole once a proxy that was down is back", async () => {
    const [proxy, object] = [await behindProxy(), randomBytes(8 * 2 ** 20)];
    const bucket = bucketAt(`http://bucket.test:${await listening(createServer((_, answer) => answer.end(object)))}`);
    await once(proxy.server.close(), "close");
    await expect(bucket.get("key")).rejects.toThrow("the proxy in HTTP_PROXY (ECONNREFUSED)");
    await once(proxy.server.listen(Number(new URL(proxy.url).port), "127.0.0.1"), "listening");
    expect((await bucket.get("key")).equals(object)).toBe(true);
  });

  test("is asked for again while the proxy refuses, and then the proxy is named", async () => {
    const proxy = await behindProxy();
    proxy.refusal = 503;
    const error = await failureOf(bucketAt("https://bucket.test").get("key"));
    expect(error).toMatchObject({ code: "export_unavailable", retryable: true });
    expect(error.message).toContain("the proxy in HTTPS_PROXY (HTTP 503)");
    expect(proxy.requests).toEqual(Array(5).fill("CONNECT bucket.test:443"));
  });
});

describe("a sink", () => {
  function post(url: string, publicOnly = false, signal = new AbortController().signal) {
    const poster = new Poster(url, { publicOnly });
    onTestFinished(() => poster.close());
    return poster.post('{"a":1}', signal);
  }

  /** Lets a server of the test's own stand for a public one. */
  function takeLoopbackForPublic() {
    const judge = vi.spyOn(ipaddr, "process").mockReturnValue({ range: () => "unicast" });
    onTestFinished(() => judge.mockRestore());
  }

  test("posts through the proxy, unless its receiver is on loopback", async () => {
    const [receiver, proxy] = [await testReceiver(), await behindProxy()];
    const url = `${named(receiver.url, "hook.test")}/in?a=1`;
    await post(url);
    await post(receiver.url);
    expect(receiver.requests).toMatchObject([{ path: "/in?a=1", json: { a: 1 } }, { path: "/" }]);
    expect(proxy.requests).toEqual([`POST ${url}`]);
  });

  test.each(["http", "https"])("names the proxy that refuses its %s URL, and no secret", async (scheme) => {
    const proxy = await behindProxy();
    useProxy({ [`${scheme}_proxy`]: withLogin(proxy.url) });
    proxy.refusal = 407;
    expect(await failureOf(post(`${scheme}://hook.test/token`))).toMatchObject({
      message: `no connection through the proxy in ${scheme}_proxy (HTTP 407)`,
      retryable: true,
    });
  });

  test("keeps its alerts for later while the proxy variable is malformed", async () => {
    await behindProxy({ HTTPS_PROXY: "http://" });
    const error = await failureOf(post("https://hook.test"));
    expect(error).toMatchObject({ message: expect.stringContaining("HTTPS_PROXY is not"), retryable: true });
  });

  describe("that came through the API", () => {
    test.each([
      ["resolves to a private address", ["hook.test"], "private address"],
      ["only the proxy could resolve", [], "cannot be resolved here (ENOTFOUND)"],
    ])("does not hand the proxy a name that %s", async (_which, localNames, message) => {
      const [receiver, proxy] = [await testReceiver(), await behindProxy({}, ...localNames)];
      await expect(post(named(receiver.url, "hook.test"), true)).rejects.toThrow(message);
      expect([proxy.requests, receiver.requests]).toEqual([[], []]);
    });

    test("has the proxy connect to the very address that was checked", async () => {
      const [receiver, proxy] = [await testReceiver(), await behindProxy({}, "hook.test")];
      takeLoopbackForPublic();
      const url = named(receiver.url, "hook.test");
      await post(url, true);
      expect(proxy.requests).toEqual([`CONNECT ${new URL(receiver.url).host}`]);
      expect(receiver.requests).toMatchObject([{ headers: { host: new URL(url).host } }]);
    });

    test("still asks for the certificate of the name", async () => {
      await behindProxy({}, "hook.test");
      takeLoopbackForPublic();
      const SNICallback = vi.fn((_name, done) => done(new Error("no certificate")));
      const port = await listening(createTlsServer({ SNICallback }));
      await failureOf(post(`https://hook.test:${port}`, true));
      expect(SNICallback.mock.calls.map(([name]) => name)).toEqual(["hook.test"]);
    });
  });
});

test("a request that was given up is not sent when its tunnel opens after all", async () => {
  const [proxy, server] = [await behindProxy(), createTcpServer()];
  const url = `http://node.test:${await listening(server)}`;
  const route = { variable: "HTTP_PROXY", origin: proxy.url };
  const agent = proxyAgent(route, { alwaysTunnel: true });
  onTestFinished(() => agent.destroy());
  const [request, stop] = [new ProxiedRequest(route, agent), new AbortController()];
  proxy.delay = once(stop.signal, "abort");
  proxy.server.once("connect", () => stop.abort());
  const received = once(server, "connection").then(([socket]) =>
    Promise.race([once(socket, "data"), once(socket, "end")]),
  );

  const { dispatcher } = request;
  const error = await failureOf(fetch(url, { method: "POST", body: "envelope", dispatcher, signal: stop.signal }));
  expect(request.explain(error)).toMatchObject({ code: "proxy_unavailable" });
  expect(await received).toEqual([]);
});

describe("the command", () => {
  test("says which proxy variable is malformed, without its value, and exits with 2", async () => {
    const config = join(tempDir(), "sidereal.json");
    const networks = { testnet: { rpc: [{ name: "main", url: "https://node.test" }] } };
    const monitors = [{ id: "all", network: "testnet", select: { operations: ["payment"] } }];
    writeFileSync(config, JSON.stringify({ store: join(tempDir(), "store.db"), server: false, networks, monitors }));
    const env = proxyEnv({ HTTPS_PROXY: "http://ann:s3cret/word@127.0.0.1:1" });
    for (const args of [
      ["watch", "--rpc", "https://node.test"],
      ["scan", "https://bucket.test"],
      ["run", "--config", config],
    ]) {
      const { code, stderr } = await runCli(args, { env });
      expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("HTTPS_PROXY is not") });
      expect(stderr).not.toContain("s3cret");
    }
  });

  test("status asks a daemon elsewhere through the proxy", async () => {
    const proxy = await testProxy();
    proxy.refusal = 403;
    const env = proxyEnv({ HTTPS_PROXY: proxy.url });
    const { stderr } = await runCli(["status", "--url", "https://daemon.test"], { env });
    expect(stderr).toContain("the proxy in HTTPS_PROXY (HTTP 403)");
  });
});
