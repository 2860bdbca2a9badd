import dns from "node:dns";
import { writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { payEach, refusal, testApi, transfers } from "../../../../test/support/api.js";
import { eventually } from "../../../../test/support/daemon.js";
import { storeLocation } from "../../../../test/support/database.js";
import { contract } from "../../../../test/support/ledgers.js";
import { testReceiver } from "../../../../test/support/receiver.js";
import { counter, testSandbox } from "../../../../test/support/sandbox.js";
import { tempDir } from "../../../../test/support/temp-dir.js";
import { systemClock } from "../../../base/clock.js";
import { contractSchema } from "../schemas/networks.js";
import { monitorViewSchema } from "../schemas/resources.js";

const amountsAt = async (api) => (await api.items("/v1/matches")).map(({ data }) => data.occurrence.args.amount);

describe("monitors", () => {
  it("are created, changed and deleted, each from the next ledger on", async () => {
    const sandbox = await testSandbox();
    const api = await testApi(sandbox);
    const pay = async (...amounts: number[]) => {
      await payEach(sandbox, ...amounts);
      await api.caughtUp();
    };
    await pay(1);
    const created = await api.post("/v1/monitors", transfers);
    expect([created.status, created.headers.location]).toEqual([201, "/v1/monitors/transfers"]);
    expect(await refusal(api.post("/v1/monitors", transfers))).toEqual([409, "already_exists"]);
    await pay(2);
    const changed = await api.put("/v1/monitors/transfers", { ...created.body, where: "args.amount > 3" });
    expect(monitorViewSchema.parse(changed.body)).toMatchObject({ readOnly: false, status: { matches: 1 } });
    await pay(3, 4);
    expect((await api.delete("/v1/monitors/transfers")).status).toBe(204);
    await pay(5);
    expect(await amountsAt(api)).toEqual(["4", "2"]);
    expect(await refusal(api.put("/v1/monitors/transfers", transfers))).toEqual([404, "not_found"]);
    expect(await refusal(api.delete("/v1/monitors/transfers"))).toEqual([404, "not_found"]);
  });

  it("are refused with the cause, and nothing is stored", async () => {
    const api = await testApi(await testSandbox(), { monitors: [{ ...transfers, id: "declared" }] });
    const file = join(tempDir(), "spec.json");
    writeFileSync(file, '{"catalog":"raw"}');
    const mistakes = [
      [{ id: "a:b" }, "id: must be up to 64"],
      [{ notfy: [] }, 'Did you mean "notify"'],
      [{ notify: ["ops"] }, 'there is no sink "ops"'],
      [{ select: { events: ["transfr"] } }, "transfer"],
      [{ where: "args.amont > 1" }, "^"],
      [{ spec: file }, "there is no spec"],
      [{ spec: contract("typo").replace(/.$/, (last) => (last === "A" ? "B" : "A")) }, "checksum"],
      [{ network: `$\{PATH}` }, `there is no network "$\{PATH}"`],
    ] as const;
    for (const [change, message] of mistakes) {
      const { status, body } = await api.post("/v1/monitors", { ...transfers, ...change });
      expect([status, body.error]).toMatchObject([
        422,
        { code: "invalid_resource", message: expect.stringContaining(message) },
      ]);
    }
    expect((await api.post("/v1/monitors", { ...transfers, notify: ["ops"] })).body.error.hint).toBeUndefined();
    expect(await refusal(api.put("/v1/monitors/declared", { network: "local" }))).toEqual([409, "read_only"]);
    expect(await refusal(api.delete("/v1/monitors/declared"))).toEqual([409, "read_only"]);
    expect(await refusal(api.put("/v1/monitors/other", transfers))).toEqual([422, "invalid_resource"]);
    expect(await api.items("/v1/monitors")).toMatchObject([{ id: "declared", readOnly: true }]);
  });

  it("go on beside those of a config that is reloaded, unless it drops what they use", async () => {
    const api = await testApi(await testSandbox(), { specs: { shared: { catalog: "raw" } } });
    await api.post("/v1/monitors", { id: "stored", network: "local", spec: "shared" });
    await api.reload({ ...api.config, monitors: [transfers] });
    await expect(api.reload({ ...api.config, specs: {} })).rejects.toThrow(
      'monitors/stored: there is no spec "shared"',
    );
    expect(await api.items("/v1/monitors")).toMatchObject([
      { id: "transfers", readOnly: true },
      { id: "stored", readOnly: false },
    ]);
  });

  it("reach another replica, are created once in a race, and outlive a restart", async () => {
    const sandbox = await testSandbox();
    const store = await storeLocation();
    const reader = await testApi(sandbox, { store });
    await eventually(() => reader.network.monitors.source.status().state).toBe("live");
    const standby = await testApi(sandbox, { store });

    expect((await standby.post("/v1/monitors", transfers)).status).toBe(201);
    expect(await reader.items("/v1/monitors")).toMatchObject([transfers]);
    await payEach(sandbox, 7);
    await eventually(() => amountsAt(standby)).toEqual(["7"]);

    const spec = { id: "raced", spec: { catalog: "raw" } };
    const raced = await Promise.all([reader, standby, reader].map((api) => api.post("/v1/specs", spec)));
    expect(raced.map(({ status }) => status).sort((a, b) => a - b)).toEqual([201, 409, 409]);

    await Promise.all([reader.stop(), standby.stop()]);
    await payEach(sandbox, 8);
    const restarted = await testApi(sandbox, { store });
    await eventually(() => amountsAt(restarted)).toEqual(["8", "7"]);
  });
});

describe("specs", () => {
  it("are imported from a contract id when they are written", async () => {
    const sandbox = await testSandbox();
    const contractId = sandbox.deploy(counter);
    const api = await testApi(sandbox);
    const looked = contractSchema.parse((await api.get(`/v1/networks/local/contracts/${contractId}`)).body);
    expect(looked.events).toMatchObject([
      { name: "bumped", params: expect.arrayContaining([{ name: "count", type: "u32" }]) },
    ]);
    expect(looked.functions.map(({ name }) => name)).toContain("tick");
    const asset = await api.get(`/v1/networks/local/contracts/${sandbox.deployAsset()}`);
    expect(asset.body.events.map(({ name }) => name)).toContain("transfer");
    expect(await api.items("/v1/specs")).toEqual([]);

    expect((await api.post("/v1/specs", { id: "counter", contractId })).body.spec).toEqual(looked.spec);
    const monitor = {
      id: "bumps",
      network: "local",
      spec: "counter",
      where: "args.count > 1",
      select: { events: ["bumped"] },
    };
    expect((await api.post("/v1/monitors", monitor)).status).toBe(201);
    expect((await api.post("/v1/monitors", { ...monitor, id: "inline", spec: contractId })).body.spec).toEqual(
      looked.spec,
    );
    expect(await refusal(api.delete("/v1/specs/counter"))).toEqual([409, "in_use"]);
    expect(await refusal(api.put("/v1/specs/counter", { spec: { catalog: "classic" } }))).toEqual([
      422,
      "invalid_resource",
    ]);

    expect((await api.post("/v1/specs", { id: "pasted", spec: ` ${contractId}\n` })).body.spec).toEqual(looked.spec);
    expect((await api.put("/v1/specs/pasted", { spec: { catalog: "raw" } })).body.spec).toEqual({ catalog: "raw" });
    expect((await api.delete("/v1/specs/pasted")).status).toBe(204);
    expect(await api.items("/v1/specs")).toMatchObject([{ id: "counter" }]);

    for (const body of [{ contractId: "C1" }, { contractId: contract("absent") }, { spec: { wasm: "AAAA" } }, {}]) {
      expect(await refusal(api.post("/v1/specs", { id: "bad", ...body }))).toEqual([422, "invalid_resource"]);
    }
    sandbox.node.faults.down = true;
    const away = await api.post("/v1/specs", { id: "later", contractId });
    expect([away.status, away.body.error.code]).toEqual([503, "unavailable"]);
    expect(away.text + (await api.get("/v1/status")).text).not.toContain(new URL(sandbox.url).host);
  });

  it("are 503 once the time for a silent RPC is up", async () => {
    const sandbox = await testSandbox();
    const sleep = (ms: number, signal?: AbortSignal) => systemClock.sleep(ms === 20_000 ? 1 : ms, signal);
    const api = await testApi(sandbox, {}, { clock: { ...systemClock, sleep } });
    sandbox.node.faults.hang = true;
    expect(await api.post("/v1/specs", { id: "later", spec: contract("any") })).toMatchObject({
      status: 503,
      body: { error: { code: "unavailable", message: "The RPC did not answer in time" } },
    });
  });

  it("cannot take a catalog's name, which would change the config's monitors, nor come from a file", async () => {
    const api = await testApi(await testSandbox(), { monitors: [{ id: "all", network: "local", spec: "Raw" }] });
    const file = join(tempDir(), "spec.json");
    writeFileSync(file, '{"catalog":"raw"}');
    for (const body of [
      { id: "Raw", spec: { catalog: "classic" } },
      { id: "a", spec: file },
      { id: "a", spec: { wasm: file } },
    ]) {
      expect(await refusal(api.post("/v1/specs", body))).toEqual([422, "invalid_resource"]);
    }
  });
});

describe("sinks", () => {
  const secret = Buffer.from("a secret of the receiver's").toString("base64");

  it("keep their secrets through a read and a write, and never show or pass them on", async () => {
    const sandbox = await testSandbox();
    const [receiver, other] = [await testReceiver(), await testReceiver()];
    const api = await testApi(sandbox, { server: { allowPrivateTargets: true } });
    const sink = {
      id: "ops",
      type: "webhook",
      url: `${receiver.url}/hush`,
      secret,
      headers: { "x-hush": `hush $\{PATH}` },
    };
    const { body: shown } = await api.post("/v1/sinks", sink);
    expect(shown).toMatchObject({ url: "[redacted]", secret: "[redacted]", headers: "[redacted]" });
    expect((await api.put("/v1/sinks/ops", { ...shown, maxAttempts: 3 })).body.maxAttempts).toBe(3);

    const moved = await api.put("/v1/sinks/ops", { ...shown, url: other.url });
    expect(moved.body.error.message).toBe(
      "With a new url, the stored values are not kept. Give secret and headers in full",
    );
    expect((await api.put("/v1/sinks/ops", { ...shown, headers: { "x-hush": "[redacted]" } })).status).toBe(422);
    expect((await api.post("/v1/sinks", { ...shown, id: "copy" })).status).toBe(422);

    await api.post("/v1/monitors", { ...transfers, notify: ["ops"] });
    await payEach(sandbox, 1);
    await eventually(() => receiver.requests).toMatchObject([
      { path: "/hush", headers: { "x-hush": `hush $\{PATH}`, "webhook-signature": expect.stringMatching(/^v1,/) } },
    ]);
    for (const path of ["/v1/sinks", "/v1/status", "/v1/deliveries", "/metrics"]) {
      const { text } = await api.get(path);
      for (const hidden of ["hush", secret, "127.0.0.1"]) expect(text, path).not.toContain(hidden);
    }
    expect(await refusal(api.delete("/v1/sinks/ops"))).toEqual([409, "in_use"]);

    const mail = {
      id: "mail",
      type: "email",
      host: "127.0.0.1",
      user: "hush",
      password: "hush",
      from: "a@example.com",
      to: ["b@example.com"],
    };
    const { body: shownMail, text } = await api.post("/v1/sinks", mail);
    expect(text).not.toContain("hush");
    expect((await api.put("/v1/sinks/mail", shownMail)).status).toBe(200);
    expect((await api.put("/v1/sinks/mail", { ...shownMail, tls: "none" })).status).toBe(422);
    expect((await api.delete("/v1/sinks/mail")).status).toBe(204);
    expect(await api.items("/v1/sinks")).toMatchObject([{ id: "ops" }]);
  });

  it("cannot write to the server, nor target a private address", async () => {
    const { url } = await testReceiver();
    const { port } = new URL(url);
    const api = await testApi(await testSandbox());
    for (const sink of [{ type: "file", path: join(tempDir(), "out") }, { type: "stdout" }]) {
      expect((await api.post("/v1/sinks", { id: "a", ...sink })).body.error.message).toContain("Only the config file");
    }
    const sinks = [
      { type: "webhook", url },
      { type: "slack", url: `http://LOCALHOST:${port}` },
      { type: "discord", url: `http://2130706433:${port}` },
      { type: "telegram", token: "1:a", chatId: 1, apiUrl: url },
      { type: "email", host: "127.0.0.1", port: Number(port), from: "a@example.com", to: ["b@example.com"] },
    ];
    for (const sink of sinks) {
      expect(await refusal(api.post("/v1/sinks", { id: "a", ...sink }))).toEqual([422, "private_target"]);
    }
  });

  it("do not reach a private address through a name, as one of the config's may", async () => {
    const { lookup } = dns;
    const spy = vi.spyOn(dns, "lookup").mockImplementation((_name, ...rest) => lookup("127.0.0.1", ...rest));
    syncBuiltinESMExports();
    onTestFinished(() => {
      spy.mockRestore();
      syncBuiltinESMExports();
    });
    const sandbox = await testSandbox();
    const receiver = await testReceiver();
    const hook = (path: string) => ({
      type: "webhook",
      url: `http://hook.test:${new URL(receiver.url).port}/${path}`,
      maxAttempts: 1,
    });
    const api = await testApi(sandbox, { sinks: { declared: hook("declared") } });
    expect((await api.post("/v1/sinks", { id: "stored", ...hook("stored") })).status).toBe(201);
    await api.post("/v1/monitors", { ...transfers, notify: ["declared", "stored"] });
    await payEach(sandbox, 1);
    await eventually(() => api.items("/v1/deliveries?state=pending")).toMatchObject([
      { sink: "stored", error: expect.stringContaining("private address") },
    ]);
    await eventually(() => receiver.requests).toMatchObject([{ path: "/declared" }]);
  });
});
