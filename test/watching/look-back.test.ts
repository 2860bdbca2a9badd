import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { refusal } from "../support/api.js";
import { runHere } from "../support/cli.js";
import { eventually, localNetwork } from "../support/daemon.js";
import { untilConcerns } from "../support/health.js";
import { tempDir } from "../support/temp-dir.js";
import { payments, stage } from "./stage.js";

const idsAt = (receiver) => receiver.accepted().map(({ headers }) => headers["webhook-id"]);

/** Has the node fail every read that starts before a ledger. */
function failBefore(sandbox, ledger) {
  sandbox.node.faults.onRequest = ({ method, params }) =>
    ["getLedgers", "getTransactions"].includes(method) && params.startLedger < ledger
      ? { error: { code: -32603, message: "busy" } }
      : undefined;
}

test("a monitor that looks back sends what it would have live, with the same ids, in order and once", async () => {
  const { sandbox, receiver, pay, amounts, monitor, start } = await stage();
  const live = await start({ monitors: [monitor({ select: payments })] });
  await pay(1);
  const { ledger: startLedger } = await pay(2);
  await pay(3);
  await eventually(amounts).toEqual([1, 2, 3]);
  await live.stop();
  const [, ...sentLive] = receiver.requests.splice(0);

  await sandbox.closeLedgers(700);
  const late = await start({ monitors: [monitor({ select: payments, startLedger })] });
  for (const amount of [4, 5, 6]) await pay(amount);
  await eventually(amounts).toEqual([2, 3, 4, 5, 6]);
  expect(idsAt(receiver).slice(0, 2)).toEqual(sentLive.map(({ headers }) => headers["webhook-id"]));
  expect(receiver.requests.slice(0, 2).map(({ body }) => body)).toEqual(sentLive.map(({ body }) => body));
  await pay(7);
  await eventually(() => late.items("/v1/replays")).toMatchObject([{ state: "done", fromLedger: startLedger }]);
  await eventually(amounts).toHaveLength(6);
  await late.drained();
  await late.stop();

  sandbox.node.faults.retention = 50;
  const restarted = await start(late.config);
  await pay(8);
  await eventually(amounts).toEqual([2, 3, 4, 5, 6, 7, 8]);
  expect(await restarted.items("/v1/replays")).toHaveLength(1);
});

test("a look-back that cannot read holds up no other monitor, says why, and goes on after a restart", async () => {
  const { sandbox, pay, alerts, monitor, start } = await stage();
  const of = (id) => () =>
    alerts().flatMap(({ data }) => (data.monitor === id ? Number(data.occurrence.args.amount) : []));
  const { ledger: startLedger } = await pay(1);
  await sandbox.closeLedgers(5);
  failBefore(sandbox, startLedger + 2);
  const first = await start({
    monitors: [monitor({ id: "other", select: payments }), monitor({ select: payments, startLedger })],
  });
  await pay(2);
  await eventually(of("other")).toEqual([2]);
  expect(of("m")()).toEqual([]);
  await eventually(async () => (await first.status()).replays).toMatchObject([
    { nextLedger: startLedger, problem: expect.stringContaining("busy") },
  ]);
  await first.stop();
  sandbox.node.faults = {};
  await start(first.config);
  await pay(3);
  await eventually(of("m")).toEqual([1, 2, 3]);
});

test("a look-back waits for a sink that is down, and never has its monitor suspended", async () => {
  let isDown = true;
  const { pay, amounts, monitor, start } = await stage(() => (isDown ? 503 : 200));
  const { ledger: startLedger } = await pay(1);
  for (const amount of [2, 3, 4, 5, 6]) await pay(amount);
  const api = await start({ monitors: [monitor({ select: payments, startLedger, maxBacklog: 4 })] });
  await pay(7);
  await eventually(api.status).toMatchObject({
    pending: 2,
    suspensions: [],
    replays: [{ problem: expect.stringContaining("waits for hook") }],
  });
  isDown = false;
  await eventually(amounts).toEqual([1, 2, 3, 4, 5, 6, 7]);
});

test.each([
  ["cancelled", (api) => api.delete("/v1/replays/1")],
  ["taken out of the monitor", (api, body) => api.put("/v1/monitors/m", body)],
])("a look-back that is %s still sends the new alerts that it held back", async (_how, end) => {
  const { sandbox, pay, amounts, monitor, start } = await stage();
  const { ledger: startLedger } = await pay(1);
  await sandbox.closeLedgers(5);
  const api = await start({});
  const body = monitor({ select: payments });
  await api.post("/v1/monitors", body);
  await pay(2);
  await eventually(amounts).toEqual([2]);
  failBefore(sandbox, startLedger + 2);
  await api.put("/v1/monitors/m", { ...body, startLedger });
  await pay(3);
  await pay(4);
  await api.caughtUp();
  expect(amounts()).toEqual([2]);
  expect((await end(api, body)).status).toBe(200);
  await pay(5);
  await eventually(amounts).toEqual([2, 3, 4, 5]);
});

test("a look-back waits for its list to be filled", async () => {
  const { sandbox, payee, pay, amounts, monitor, start } = await stage();
  const { ledger: startLedger } = await pay(1);
  await sandbox.closeLedgers(3);
  const select = { ...payments, addresses: { list: "customers" } };
  const api = await start({ lists: { customers: [] }, monitors: [monitor({ select, startLedger })] });
  await pay(2);
  await eventually(api.status).toMatchObject({ replays: [{ problem: expect.stringContaining("list customers") }] });
  await api.put("/v1/lists/customers", { addresses: [payee] });
  await eventually(amounts).toEqual([1, 2]);
});

test("a sink that is down keeps a look-back from no other, and its range is kept for it", async () => {
  const { receiver, sinks, pay, amounts, monitor, start } = await stage(({ path }) => (path === "/chat" ? 503 : 200));
  const ledgers = [];
  for (const amount of [1, 2, 3, 4, 5, 6, 7]) ledgers.push((await pay(amount)).ledger);
  const api = await start({
    sinks: { ...sinks, chat: { type: "webhook", url: `${receiver.url}/chat` } },
    monitors: [monitor({ select: payments, startLedger: ledgers[0], maxBacklog: 4, notify: ["hook", "chat"] })],
  });
  await eventually(amounts).toEqual([1, 2, 3, 4, 5, 6, 7]);
  const { ledger: toLedger } = await pay(8);
  await eventually(api.status).toMatchObject({ suspensions: [{ sink: "chat", fromLedger: ledgers[4], toLedger }] });
});

test("resuming with a startLedger tells of the paused ledgers before it", async () => {
  const { pay, amounts, monitor, start } = await stage();
  const api = await start({});
  const body = monitor({ select: payments });
  await api.post("/v1/monitors", { ...body, paused: true });
  const { ledger: missed } = await pay(1);
  const { ledger: startLedger } = await pay(2);
  await api.caughtUp();
  await api.put("/v1/monitors/m", { ...body, startLedger });
  await eventually(amounts).toEqual([2]);
  expect(await api.items("/v1/notices")).toMatchObject([{ type: "monitor.unmatched", data: { toLedger: missed } }]);
  await api.put("/v1/monitors/m", { ...body, startLedger, mutedUntil: "2999-01-01T00:00:00Z" });
  expect((await api.post("/v1/monitors/m/replay", { from: missed })).body.error.message).toMatch(/is muted until/);
});

test("a start in the future is waited for, and one out of reach is refused", async () => {
  const { sandbox, pay, amounts, monitor, start } = await stage();
  await sandbox.closeLedgers(30);
  const next = sandbox.latest.sequence + 1;
  const api = await start({ monitors: [monitor({ select: payments, startLedger: next + 2 })] });
  for (const amount of [1, 2, 3, 4]) await pay(amount);
  await eventually(amounts).toEqual([3, 4]);
  sandbox.node.faults.retention = 10;
  for (const startLedger of [next - 20, next * 1000 + 1e6]) {
    const body = monitor({ id: "n", select: payments, startLedger });
    expect((await api.post("/v1/monitors", body)).body.error.message).toMatch(/startLedger of n: .*the endpoints hold/);
    await expect(start({ monitors: [body] })).rejects.toThrow("startLedger of n");
  }
});

test("ledgers that are dropped before a look-back reaches them are told of", async () => {
  const { sandbox, pay, alerts, amounts, monitor, start } = await stage();
  const { ledger: startLedger } = await pay(1);
  await sandbox.closeLedgers(30);
  await pay(2);
  await sandbox.closeLedgers(3);
  failBefore(sandbox, startLedger + 2);
  const first = await start({ monitors: [monitor({ select: payments, startLedger })] });
  await eventually(() => first.items("/v1/replays")).toHaveLength(1);
  await first.stop();
  sandbox.node.faults = { retention: 10 };
  const second = await start(first.config);
  await eventually(amounts).toEqual([2]);
  await eventually(() => alerts().find(({ type }) => type === "monitor.replay_failed")?.data).toMatchObject({
    monitor: "m",
    fromLedger: startLedger,
  });
  await untilConcerns(second, "monitor.replay_failed", String(startLedger));
  await second.post("/v1/concerns/acknowledge", { all: true });
  await untilConcerns(second, "monitor.replay_failed");
});

test("a look-back tells of what it cannot see, as the source does", async () => {
  const { sandbox, pay, types, monitor, start } = await stage();
  const { ledger: startLedger } = await pay(1);
  await sandbox.closeLedgers(3);
  const networks = localNetwork(sandbox, { notify: ["hook"] });
  const api = await start({
    networks,
    monitors: [monitor({ select: payments, where: "10 / (args.amount - 1) > 0", startLedger })],
  });
  await eventually(types).toEqual(["where_error"]);
  await eventually(api.status).toMatchObject({ whereErrors: 1 });
});

test("a monitor that is deleted and made again looks back again", async () => {
  const { pay, amounts, monitor, start } = await stage();
  const { ledger: startLedger } = await pay(1);
  await pay(2);
  const api = await start({});
  await api.post("/v1/monitors", monitor({ select: payments, where: "args.amount == 1", startLedger }));
  await eventually(amounts).toEqual([1]);
  await api.delete("/v1/monitors/m");
  await api.post("/v1/monitors", monitor({ select: payments, startLedger }));
  await eventually(amounts).toEqual([1, 2]);
});

test("a replay sends a range again with the same ids, to the sink that is named", async () => {
  const { sandbox, receiver, sinks, pay, monitor, start } = await stage();
  const both = { ...sinks, chat: { type: "webhook", url: `${receiver.url}/chat` } };
  const api = await start({ sinks: both, monitors: [monitor({ select: payments, notify: ["hook", "chat"] })] });
  const ledgers = [];
  for (const amount of [1, 2, 3, 4]) ledgers.push((await pay(amount)).ledger);
  await api.caughtUp();
  await api.drained();
  const before = receiver.requests.splice(0).filter(({ path }) => path === "/");
  const asked = await api.post("/v1/monitors/m/replay", { from: ledgers[1], to: ledgers[2], sink: "hook" });
  expect(asked.status).toBe(202);
  await eventually(async () => (await api.get(asked.headers.location)).body).toMatchObject({
    state: "done",
    matches: 2,
  });
  await api.drained();
  expect(idsAt(receiver)).toEqual(before.slice(1, 3).map(({ headers }) => headers["webhook-id"]));
  expect(
    await refusal(api.post("/v1/monitors/m/replay", { from: ledgers[0], to: sandbox.latest.sequence + 1 })),
  ).toEqual([409, "not_replayable"]);
  expect(await refusal(api.post("/v1/monitors/m/replay", { from: ledgers[2], to: ledgers[1] }))).toEqual([
    422,
    "invalid_resource",
  ]);
  expect(await refusal(api.post("/v1/monitors/m/replay", { from: ledgers[0], sink: "nobody" }))).toEqual([
    409,
    "not_replayable",
  ]);
});

test("a paused monitor matches nothing, and on resuming names the command that sends what it missed", async () => {
  const { sandbox, sinks, pay, alerts, amounts, monitor, start } = await stage();
  const api = await start({ networks: localNetwork(sandbox, { notify: ["hook"] }) });
  const body = monitor({ select: payments });
  await api.post("/v1/monitors", { ...body, paused: true });
  await pay(1);
  await pay(2);
  await api.caughtUp();
  await api.put("/v1/monitors/m", body);
  await pay(3);
  await eventually(amounts).toEqual([3]);
  await eventually(alerts).toHaveLength(2);
  const { message } = alerts().find(({ type }) => type === "monitor.unmatched").data;
  const path = join(tempDir(), "sidereal.json");
  writeFileSync(path, JSON.stringify({ store: api.config.store, networks: api.config.networks, sinks }));
  const command = message.split("run: sidereal ")[1].split(" ");
  expect(await runHere([...command, "--config", path])).toMatchObject({ code: 0 });
  await eventually(amounts).toEqual([3, 1, 2]);
  const { stdout } = await runHere(["deliveries", "replays", "--config", path]);
  expect(JSON.parse(stdout)).toMatchObject({ monitor: "m", state: "done", matches: 2 });
});

test("a muted monitor's matches are listed and not sent", async () => {
  const { sandbox, pay, amounts, alerts, monitor, start } = await stage();
  const mutedUntil = new Date((sandbox.latest.closeTime + 15) * 1000).toISOString();
  const api = await start({ monitors: [monitor({ select: payments, mutedUntil, severity: "info" })] });
  for (const amount of [1, 2, 3]) await pay(amount);
  await eventually(amounts).toEqual([3]);
  expect(alerts()[0].data.severity).toBe("info");
  expect(await api.items("/v1/matches")).toHaveLength(3);
});
