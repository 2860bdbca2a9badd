import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Keypair } from "@stellar/stellar-sdk";
import { sql } from "kysely";
import { describe, expect, it, onTestFinished } from "vitest";
import { apiClient, refusal, testApi, transfers } from "../../../test/support/api.js";
import { eventually, testDaemon } from "../../../test/support/daemon.js";
import { testSandbox } from "../../../test/support/sandbox.js";
import { tempDir } from "../../../test/support/temp-dir.js";
import { Access } from "./access.js";
import { assertServable, startServer } from "./server.js";

const settings = { host: "127.0.0.1", port: 0, allowPrivateTargets: false, requestsPerMinute: 1_000 };
const bearer = { authorization: "Bearer right" };

describe("access", () => {
  it("needs a token off loopback", () => {
    for (const host of ["127.0.0.1", "127.8.0.1", "::1", "LocalHost"]) assertServable({ ...settings, host });
    for (const host of ["0.0.0.0", "::", "192.0.2.1", "localhost.example"]) {
      expect(() => assertServable({ ...settings, host })).toThrow("server.token is required");
      assertServable({ ...settings, host, token: "right" });
    }
  });

  it("listens on loopback unless told otherwise", async () => {
    expect((await testApi(await testSandbox())).url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  });

  it("keeps metrics and problems for the token off loopback", () => {
    const access = new Access({ host: "0.0.0.0", token: "right" });
    expect(access.mayInspect({ host: "127.0.0.1:7800" })).toBe(false);
    expect(access.mayInspect({ host: "keeper.example", ...bearer })).toBe(true);
  });

  it("asks for the token on every route under /v1, however it is spelt", async () => {
    const api = apiClient((await testApi(await testSandbox(), { server: { token: "right" } })).url);
    const { paths } = (await api.get("/openapi.json")).body;
    const routes = Object.keys(paths).filter((path) => path.startsWith("/v1"));
    expect(routes.length).toBeGreaterThan(30);
    for (const path of routes) {
      for (const method of Object.keys(paths[path])) {
        expect(await refusal(api.send(method, path.replace(/{\w+}/g, "1"))), path).toEqual([401, "unauthorized"]);
      }
    }
    for (const path of ["/%761/status", "/v1/nothing", "/v1"]) expect((await api.get(path)).status, path).toBe(401);
    for (const authorization of ["Bearer wrong", "Bearer righ", "Bearer right2", "right", "Basic right", "Bearer "]) {
      expect((await api.get("/v1/status", { authorization })).status, authorization).toBe(401);
    }
    expect((await api.get("/v1/status", { authorization: "bearer right", host: "keeper.example" })).status).toBe(200);

    expect((await api.get("/metrics")).status).toBe(200);
    for (const outside of [{ host: "keeper.example" }, { "x-forwarded-for": "192.0.2.1" }]) {
      expect((await api.get("/metrics", outside)).status).toBe(401);
      expect((await api.get("/metrics", { ...outside, ...bearer })).status).toBe(200);
      expect((await api.get("/ready", outside)).body).toEqual({ ready: true });
    }
  });

  it("refuses a foreign Origin or Host when there is no token", async () => {
    const api = await testApi(await testSandbox());
    const foreign = [
      { origin: "https://page.example" },
      { origin: "null" },
      { origin: "http://127.0.0.1:1" },
      { host: "page.example", origin: "http://page.example" },
      { host: "127.0.0.1.page.example" },
    ];
    for (const headers of foreign) {
      expect(await refusal(api.send("POST", "/v1/networks/local/pause", { headers }))).toEqual([403, "forbidden"]);
    }
    for (const headers of [
      { origin: api.url },
      { host: "localhost:9" },
      { host: "[::1]:9", origin: "http://[::1]:9" },
    ]) {
      expect((await api.get("/v1/networks/local", headers)).body.state).toMatch(/^(live|starting)$/);
    }
  });

  it("limits the rate, wrong tokens included, and never the probes", async () => {
    const { url } = await testApi(await testSandbox(), { server: { token: "right", requestsPerMinute: 2 } });
    const api = apiClient(url);
    expect((await api.get("/v1/status")).status).toBe(401);
    expect((await api.get("/v1/networks", bearer)).status).toBe(200);
    const limited = await api.get("/v1/status", bearer);
    expect([limited.status, limited.body.error.code]).toEqual([429, "rate_limited"]);
    expect(Number(limited.headers["retry-after"])).toBeGreaterThan(1);
    expect((await api.get("/health")).body).toEqual({ status: "ok" });
  });
});

describe("errors", () => {
  it("have one shape, whatever refused the request", async () => {
    const api = await testApi(await testSandbox());
    const form = { body: "a=1", headers: { "content-type": "application/x-www-form-urlencoded" } };
    const cases = [
      [404, "not_found", () => api.get("/nothing")],
      [404, "not_found", () => api.post("/v1/nothing")],
      [404, "not_found", () => api.get("/v1/monitors/__proto__")],
      [404, "not_found", () => api.get("/v1/sinks/constructor")],
      [400, "invalid_request", () => api.get("/v1/monitors/%zz")],
      [404, "not_found", () => api.get(`/v1/monitors/${"a".repeat(300)}`)],
      [404, "not_found", () => api.get("/v1")],
      [405, "method_not_allowed", () => api.get("/v1/networks/local/pause?a=1")],
      [405, "method_not_allowed", () => api.post("/health")],
      [400, "invalid_request", () => api.get("/v1/matches?limit=201")],
      [400, "invalid_request", () => api.get("/v1/matches?monitr=a")],
      [400, "invalid_request", () => api.get("/v1/verdicts?workerId=%00")],
      [400, "invalid_cursor", () => api.get("/v1/matches?before=x")],
      [400, "invalid_json", () => api.post("/v1/monitors", "{")],
      [400, "invalid_json", () => api.post("/v1/monitors", Buffer.from('"caf\xe9"', "latin1"))],
      [400, "invalid_json", () => api.post("/v1/monitors", "[".repeat(50_000) + "]".repeat(50_000))],
      [
        413,
        "too_large",
        () => api.send("POST", "/v1/monitors", { body: "", headers: { "content-length": "1048577" } }),
      ],
      [415, "unsupported_media_type", () => api.send("POST", "/v1/monitors", form)],
      [422, "invalid_resource", () => api.post("/v1/monitors")],
      [422, "invalid_resource", () => api.post("/v1/monitors", '{"id":"a","network":"local","__proto__":{}}')],
      [431, "invalid_request", () => api.get("/health", { long: "a".repeat(17_000) })],
    ] as const;
    for (const [status, code, ask] of cases) {
      const answer = await ask();
      expect([answer.status, answer.body], String(ask)).toMatchObject([
        status,
        { error: { code, message: expect.any(String) } },
      ]);
    }
    const padded = JSON.stringify({ ...transfers, id: "largest" }).padEnd(1024 * 1024);
    expect((await api.post("/v1/monitors", padded)).status).toBe(201);
    expect((await api.send("PATCH", "/v1/monitors/a")).headers.allow).toBe("GET, PUT, DELETE");
    expect((await api.post("/v1/monitors", `\ufeff${JSON.stringify(transfers)}\r\n`)).status).toBe(201);
  });

  it("never echo a secret key", async () => {
    const api = await testApi(await testSandbox());
    const seed = Keypair.random().secret();
    const answers = [
      await api.post("/v1/monitors", { ...transfers, [seed]: 1 }),
      await api.post("/v1/monitors", { ...transfers, network: seed }),
      await api.post("/v1/monitors", `{"id": ${seed}}`),
      await api.post("/v1/dry-runs", { monitor: { ...transfers, where: `address == "${seed}"` } }),
      await api.get(`/v1/workers/${seed}`),
      await api.get(`/v1/matches?${seed}=1`),
      await api.get(`/v1/networks/local/contracts/${seed}`),
    ];
    for (const { text } of answers) expect(text).not.toContain(seed.slice(0, 8));
    expect(answers.map(({ body }) => body.error.code)).toEqual(Array(7).fill("secret_refused").with(2, "invalid_json"));
  });

  it("are 503 while the store is away, and metrics go on", async () => {
    const api = await testApi(await testSandbox());
    const rename = (from: string, to: string) =>
      sql`alter table ${sql.ref(from)} rename to ${sql.ref(to)}`.execute(api.daemon.context.database.tables());
    await rename("resources", "away");
    expect(await refusal(api.get("/v1/monitors"))).toEqual([503, "store_unavailable"]);
    expect(await refusal(api.post("/v1/monitors", transfers))).toEqual([503, "store_unavailable"]);
    expect((await api.get("/metrics")).text).toContain("sidereal_store_up 0");
    await eventually(() => api.get("/ready")).toMatchObject({
      status: 503,
      body: { problems: expect.arrayContaining(["store: cannot be reached"]) },
    });
    await rename("away", "resources");
    expect((await api.post("/v1/monitors", transfers)).status).toBe(201);
  });

  it("say so when the port is taken", async () => {
    const api = await testApi(await testSandbox());
    const port = Number(new URL(api.url).port);
    await expect(startServer(api.daemon, { ...settings, port })).rejects.toThrow(`port ${port}: it is in use`);
  });
});

it("serves the dashboard without a token, under a strict policy, and runs without it", async () => {
  const { daemon } = await testDaemon(await testSandbox());
  const folder = tempDir();
  const serve = async () => {
    const server = await startServer(daemon, { ...settings, token: "right" }, join(folder, "web"));
    onTestFinished(() => server.close());
    return apiClient(server.url);
  };
  expect((await (await serve()).get("/")).body.error.message).toBe("The dashboard has not been built");

  mkdirSync(join(folder, "web"));
  writeFileSync(join(folder, "web/index.html"), "<title>Sidereal</title>");
  writeFileSync(join(folder, "beside.txt"), "private");
  const api = await serve();
  const page = await api.get("/");
  expect(page.text).toBe("<title>Sidereal</title>");
  expect(page.headers["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self'; style-src 'self';/);
  for (const path of ["/missing.js", "/../beside.txt", "/%2e%2e/beside.txt"]) {
    expect(await refusal(api.get(path)), path).toEqual([404, "not_found"]);
  }
  expect((await api.get("/v1/nothing")).status).toBe(401);
});
