import { sql } from "kysely";
import { expect, onTestFinished, test, vi } from "vitest";
import { resolveConfig } from "../../src/app/config/resolve-config.js";
import { inspect } from "../../src/app/health/inspect/inspect.js";
import { InputError } from "../../src/base/errors.js";
import { silentLogger } from "../../src/base/logger.js";
import { createDecoder } from "../../src/decode/decoder.js";
import { ResourceStore } from "../../src/store/app/resource-store.js";
import { payEach, refusal, transfers } from "../support/api.js";
import { eventually, localNetwork } from "../support/daemon.js";
import { untilConcerns } from "../support/health.js";
import { testReceiver } from "../support/receiver.js";
import { every } from "../support/workers.js";
import { sharedStore, type TestDaemon } from "./shared-store.js";

const setAside = (words: string) => ({ setAside: true, reason: expect.stringContaining(words) });
const cover = { subscriptionId: "cover", workerId: "job", tier: "time-insensitive", graceLedgers: 1 };

/** What `sidereal check` has to say against a daemon's config. */
async function objections({ config }: TestDaemon) {
  const findings = [];
  for await (const finding of inspect(await resolveConfig(config, { directory: "." }))) findings.push(finding);
  return findings.filter(({ status }) => status !== "ok");
}

async function afterKeyChange(key: string | undefined, fields: object = {}) {
  const world = await sharedStore();
  const before = await world.start("alice");
  await before.post("/v1/workers", world.worker("alice", fields));
  await world.sandbox.closeLedger();
  await before.stop();
  const receiver = await testReceiver();
  const warn = vi.fn();
  const config = {
    networks: localNetwork(world.sandbox, { channels: [], notify: ["ops"] }),
    sinks: { ops: { type: "webhook", url: receiver.url } },
  };
  const daemon = await world.start(key, config, { logger: { ...silentLogger, warn } });
  return { ...world, daemon, receiver, warn };
}

test.each([
  ["another key", "bob", "the key is G"],
  ["no key", undefined, "there is no key"],
])("with %s, a worker made through the API is set aside, reported, and not ended", async (_name, key, words) => {
  const { daemon, receiver, warn, revisions, keys } = await afterKeyChange(key);
  const told = expect.stringMatching(new RegExp(`^workers/job is set aside: .*${words}`));
  expect((await daemon.get("/v1/workers/job")).body.status).toMatchObject({
    state: "set-aside",
    fault: setAside(words),
  });
  expect((await daemon.get("/v1/status")).body).toMatchObject({
    ready: true,
    faults: [{ kind: "workers", id: "job", ...setAside(words) }],
  });
  expect(warn).toHaveBeenCalledWith(expect.anything(), told);
  await eventually(() => receiver.requests).toMatchObject([
    { json: { type: "resource.set_aside", data: { message: told } } },
  ]);
  expect(await revisions()).toMatchObject({ job: [{ operator: "alice", ended: false }] });

  vi.stubEnv("SIDEREAL_OPERATOR_SECRET", key && keys[key].secret());
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await objections(daemon)).toMatchObject([{ status: "warning", detail: told }]);
});

test("after a change of key, the API can give a worker the new one", async () => {
  const { daemon, revisions, keys } = await afterKeyChange("bob");
  const { body } = await daemon.get("/v1/workers/job");
  expect(await refusal(daemon.put("/v1/workers/job", body))).toEqual([422, "invalid_resource"]);
  await untilConcerns(daemon, "resource.set_aside", "workers/job is set aside: .*the key is G");
  const mended = await daemon.put("/v1/workers/job", { ...body, operator: keys.bob.publicKey() });
  expect([mended.body.status.state, mended.body.status.fault]).toEqual(["waiting", undefined]);
  await untilConcerns(daemon, "resource.set_aside");
  expect((await revisions()).job).toMatchObject([
    { operator: "alice", ended: true },
    { operator: "bob", ended: false },
  ]);
});

test("with no key, the API can delete a worker, which ends it", async () => {
  const { daemon, revisions } = await afterKeyChange(undefined);
  expect((await daemon.delete("/v1/workers/job")).status).toBe(204);
  expect(await revisions()).toMatchObject({ job: [{ ended: true }] });
  expect((await daemon.get("/v1/status")).body.faults).toEqual([]);
});

test("the windows that came due while a worker was set aside are fired when its key returns", async () => {
  const { sandbox, daemon, start } = await afterKeyChange(undefined, { trigger: every(3_600) });
  await sandbox.closeLedger({ seconds: 3_600 });
  await daemon.stop();
  const returned = await start("alice");
  await eventually(() => sandbox.node.count("sendTransaction")).toBe(1);
  await sandbox.closeLedger();
  await eventually(() => returned.items("/v1/windows")).toMatchObject([{ state: "settled" }]);
});

test("whatever is wrong with stored resources, the others run, and each can be read and deleted", async () => {
  const { sandbox, database, worker, start, targetContractId } = await sharedStore();
  const hook = { type: "webhook", url: "https://hooks.example.com/hush" };
  const job = (id: string, fields: object) => ({ ...worker("alice"), id, ...fields });
  const imported = { network: "local", select: { addresses: [targetContractId], events: ["bumped"] } };
  // What depends on another comes first, as it would have to be deleted first.
  const broken = [
    ["backstops", "cover", { ...cover, workerId: "lost" }, "needs workers/lost"],
    ["backstops", "own", { ...cover, subscriptionId: "own", workerId: "sound" }, "it has role: run"],
    ["backstops", "rapid", { ...cover, subscriptionId: "rapid", tier: "rapid" }, "tier"],
    ["monitors", "damaged", "damaged", "cannot be read"],
    ["monitors", "far", { ...transfers, id: "far", network: "gone" }, 'no network "gone"'],
    ["monitors", "filter", { ...transfers, id: "filter", where: "args.amont > 1" }, "amont"],
    ["monitors", "imported", { ...imported, id: "imported", where: "args.cuont > 1" }, "cuont"],
    ["monitors", "typed", { ...transfers, id: "typed", spec: "junk" }, "needs specs/junk"],
    ["sinks", "gone", { ...hook, type: "pager" }, "type"],
    ["sinks", "template", { ...hook, type: "slack", template: "{{" }, "template"],
    ["sinks", "throws", { ...hook, type: "fussy" }, "cannot open it"],
    ["specs", "junk", { wasm: "AAAA" }, ""],
    ["workers", "follower", job("follower", { after: "function" }), "needs workers/function"],
    ["workers", "function", job("function", { functionName: "tock" }), "no function tock"],
    ["workers", "lost", job("lost", { role: "verify", network: "gone" }), 'no network "gone"'],
    ["workers", "old", job("old", { trigger: undefined }), "trigger"],
    ["workers", "ping", job("ping", { after: "pong" }), "leads back"],
    ["workers", "pong", job("pong", { after: "ping" }), "leads back"],
    ["workers", "undecided", job("undecided", { catchUp: undefined }), "catchUp"],
  ] as const;
  const resources = new ResourceStore(database);
  for (const [kind, id, body] of broken) await resources.write({ kind, id, body });
  await sql`update resources set body = '{' where id = 'damaged'`.execute(database.tables());
  await resources.write({ kind: "monitors", id: "transfers", body: { ...transfers, notify: ["gone"] } });
  await resources.write({ kind: "workers", id: "sound", body: job("sound", {}) });

  const fussy = ({ url }) => {
    throw new Error(`will not open ${url}`);
  };
  const daemon = await start("alice", {}, { components: { sinks: { fussy } } });
  await payEach(sandbox, 7);
  await eventually(() => daemon.items("/v1/deliveries")).toMatchObject([{ sink: "gone", state: "pending" }]);
  expect((await daemon.get("/v1/workers/sound")).body.status.state).toBe("waiting");
  expect((await daemon.post("/v1/workers", job("new", {}))).status).toBe(201);
  expect((await daemon.put("/v1/monitors/transfers", transfers)).status).toBe(200);
  await daemon.reload({ ...daemon.config, monitors: [{ ...transfers, id: "declared" }] });

  const status = await daemon.get("/v1/status");
  expect([status.body.ready, status.body.faults.length]).toEqual([true, broken.length]);
  const notices = await daemon.get("/v1/notices?type=resource.set_aside");
  expect(notices.body.items).toHaveLength(broken.length);
  expect(status.text + notices.text + (await daemon.get("/v1/sinks")).text).not.toContain("hush");
  for (const [kind, id, , words] of broken) {
    expect((await daemon.get(`/v1/${kind}/${id}`)).body.status.fault, id).toEqual(setAside(words));
  }
  const checked = (await objections(daemon)).map(({ detail }) => detail).join();
  for (const [kind, id] of broken) expect(checked).toContain(`${kind}/${id} is set aside`);
  for (const [kind, id] of broken) expect((await daemon.delete(`/v1/${kind}/${id}`)).status, id).toBe(204);
  expect((await daemon.get("/v1/status")).body.faults).toEqual([]);
});

test("stored monitors that only fail together leave one running, and another such is refused", async () => {
  const { database, start } = await sharedStore();
  const stellar = (subscriptions, options) => {
    if (subscriptions.length > 1) throw new InputError("too_many", "This decoder takes one monitor");
    return createDecoder(subscriptions, options);
  };
  for (const id of ["first", "second"])
    await new ResourceStore(database).write({ kind: "monitors", id, body: { ...transfers, id } });
  const daemon = await start("alice", {}, { components: { decoders: { stellar } } });
  expect(await refusal(daemon.post("/v1/monitors", transfers))).toEqual([422, "invalid_resource"]);
  expect((await daemon.get("/v1/status")).body).toMatchObject({
    ready: true,
    faults: [{ id: "second", ...setAside("takes one monitor") }],
  });
});

test("a sink that is mended keeps its credentials, and gets the alerts that waited", async () => {
  const { sandbox, database, start } = await sharedStore();
  const receiver = await testReceiver();
  await new ResourceStore(database).write({
    kind: "sinks",
    id: "ops",
    body: { type: "webhook", url: receiver.url, maxAttempts: 0 },
  });
  const daemon = await start("alice", { server: { allowPrivateTargets: true } });
  await daemon.post("/v1/monitors", { ...transfers, notify: ["ops"] });
  await payEach(sandbox, 7);
  await daemon.caughtUp();
  const { body } = await daemon.get("/v1/sinks/ops");
  expect((await daemon.put("/v1/sinks/ops", { ...body, maxAttempts: 3 })).status).toBe(200);
  await eventually(() => receiver.requests).toMatchObject([{ json: { type: "monitor.match" } }]);
});

test("a monitor whose sink has left the file goes on matching, and says so", async () => {
  const { sandbox, start } = await sharedStore();
  const receiver = await testReceiver();
  const sinks = { ops: { type: "webhook", url: receiver.url } };
  const before = await start("alice", { sinks });
  await before.post("/v1/monitors", { ...transfers, notify: ["ops"] });
  await before.stop();

  const daemon = await start("alice");
  expect((await daemon.get("/v1/monitors/transfers")).body.status.fault).toEqual({
    setAside: false,
    reason: expect.stringContaining('no sink "ops"'),
  });
  expect(await daemon.items("/v1/notices")).toMatchObject([{ type: "resource.sink_missing" }]);
  await payEach(sandbox, 7);
  await daemon.caughtUp();
  await daemon.reload({ ...daemon.config, sinks });
  await eventually(() => receiver.requests).toMatchObject([{ json: { type: "monitor.match" } }]);
});

test("a worker whose network has left the file can be deleted, which ends it", async () => {
  const { sandbox, worker, start, revisions } = await sharedStore();
  const before = await start("alice");
  await before.post("/v1/workers", worker("alice"));
  await sandbox.closeLedger();
  await before.caughtUp();
  await before.stop();
  const daemon = await start("alice", { networks: {} });
  expect(await daemon.items("/v1/notices")).toMatchObject([{ type: "resource.set_aside" }]);
  expect((await daemon.delete("/v1/workers/job")).status).toBe(204);
  expect(await revisions()).toMatchObject({ job: [{ ended: true }] });
});

test("a backstop is set aside for want of a key, and its worker is still verified", async () => {
  const { worker, start } = await sharedStore();
  const before = await start("alice");
  await before.post("/v1/workers", worker("carol", { role: "verify" }));
  await before.post("/v1/backstops", cover);
  await before.stop();
  expect((await (await start(undefined)).get("/v1/status")).body).toMatchObject({
    workers: [{ status: { state: "verifying" } }],
    backstops: [{ status: { cancelled: false, fault: setAside("SIDEREAL_OPERATOR_SECRET") } }],
  });
});

test("an RPC that is away sets nothing aside, and holds up no change that does not need it", async () => {
  const { sandbox, worker, start } = await sharedStore();
  const before = await start("alice");
  await before.post("/v1/workers", worker("alice"));
  await before.stop();
  sandbox.node.faults.onRequest = ({ method }) => (method === "getLedgerEntries" ? { httpError: 503 } : undefined);
  const daemon = await start("alice");
  expect((await daemon.post("/v1/specs", { id: "plain", spec: { catalog: "raw" } })).status).toBe(201);
  expect((await daemon.get("/v1/status")).body).toMatchObject({ ready: false, faults: [] });
  sandbox.node.faults = {};
  await eventually(() => daemon.items("/v1/workers")).toMatchObject([{ status: { state: "waiting" } }]);
});
