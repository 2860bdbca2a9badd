import { expect, test } from "vitest";
import { emitter } from "../../src/sandbox/index.js";
import { refusal } from "../support/api.js";
import { eventually } from "../support/daemon.js";
import { sc } from "../support/ledgers.js";
import { payments, stage } from "./stage.js";

test("a silence alarms in the ledger that completes it, and the next match ends it", async () => {
  const { sandbox, pay, alerts, types, monitor, start } = await stage();
  const api = await start({ monitors: [monitor({ select: payments, absentFor: "1m", severity: "critical" })] });
  await pay(1);
  await api.close(11);
  expect((await api.status()).alarms).toEqual([]);
  const raisedIn = await api.close();
  const since = new Date(sandbox.latest.closeTime * 1000).toISOString();
  await api.close(30);
  expect((await api.status()).alarms).toEqual([{ raisedIn, since, message: expect.stringContaining("for 1m") }]);
  const { ledger } = await pay(2);
  await pay(3);
  await api.caughtUp();
  await api.drained();
  expect(types()).toEqual(["alarm", "resolved"]);
  const common = { monitor: "m", network: "local", condition: "absentFor", severity: "critical", raisedIn };
  expect(alerts().map(({ data }) => data)).toMatchObject([
    { ...common, ledger: raisedIn },
    { ...common, ledger },
  ]);
  expect(await api.status()).toMatchObject({ alarms: [], matches: 3 });
});

test("a match that comes just in time, in the very ledger, raises nothing", async () => {
  const { pay, types, monitor, start } = await stage();
  const api = await start({ monitors: [monitor({ select: payments, absentFor: "58s" })] });
  await pay(1);
  await api.close(11);
  await pay(2);
  await api.caughtUp();
  await api.drained();
  expect(types()).toEqual([]);
});

test("a silence that came and went while the daemon was stopped is told, and the daemon's own absence is none", async () => {
  const { sandbox, pay, types, monitor, start } = await stage();
  const first = await start({ monitors: [monitor({ select: payments, absentFor: "1m" })] });
  await pay(1);
  await first.caughtUp();
  await first.stop();
  for (const quiet of [8, 8, 8, 40, 8]) {
    await sandbox.closeLedgers(quiet);
    await pay(1);
  }
  const second = await start(first.config);
  await second.caughtUp();
  await second.drained();
  expect(types()).toEqual(["alarm", "resolved"]);
});

test("matches that came just in time while the daemon was stopped raise and end nothing", async () => {
  const { sandbox, alerts, monitor, start } = await stage();
  const contractId = sandbox.deploy(emitter);
  const select = { addresses: [contractId], events: ["beat"] };
  const beat = async () => {
    await sandbox.closeLedgers(3);
    await sandbox.confirm(await sandbox.emit(contractId, [sc.symbol("beat")], sc.u32(1)));
  };
  const first = await start({
    monitors: [
      monitor({ select, absentFor: "20s" }),
      monitor({ id: "steady", select, rate: { count: 2, within: "40s" } }),
    ],
  });
  await first.close();
  await sandbox.confirm(await sandbox.emit(contractId, [sc.symbol("beat")], sc.u32(1)));
  await beat();
  await first.caughtUp();
  await first.stop();
  for (let count = 0; count < 5; count++) await beat();
  const second = await start(first.config);
  await second.caughtUp();
  await second.drained();
  expect(alerts()).toMatchObject([{ type: "monitor.alarm", data: { monitor: "steady" } }]);
});

test("ledgers that could not be read are no silence", async () => {
  const { sandbox, pay, types, monitor, start } = await stage();
  const first = await start({ monitors: [monitor({ select: payments, absentFor: "2m" })] });
  await pay(1);
  await first.caughtUp();
  await first.stop();
  await sandbox.closeLedgers(20);
  await pay(2);
  await sandbox.closeLedgers(12);
  sandbox.node.faults.retention = 10;
  const second = await start(first.config);
  await second.caughtUp();
  await second.close();
  await second.drained();
  expect(types()).toEqual(["source.gap"]);
  sandbox.node.faults = {};
  await second.close(24);
  await eventually(types).toEqual(["source.gap", "alarm"]);
});

test("a rate has an alarm for each value of by, and its counts outlast a restart", async () => {
  const { sandbox, payer, pay, alerts, monitor, start } = await stage();
  const other = sandbox.createAccount();
  const first = await start({
    monitors: [monitor({ select: payments, rate: { count: 3, within: "1m", by: "args.from" } })],
  });
  await pay(1);
  await pay(2, other);
  await pay(3);
  await pay(4, other);
  await first.caughtUp();
  await first.stop();
  const second = await start(first.config);
  const { ledger } = await pay(5);
  await second.caughtUp();
  // The first of its three matches was four ledgers before, and is a minute old twelve ledgers after that.
  await second.close(7);
  expect((await second.status()).alarms).toMatchObject([{ key: payer.publicKey() }]);
  await second.close();
  await second.drained();
  expect(alerts()).toMatchObject([
    { type: "monitor.alarm", data: { key: payer.publicKey(), ledger } },
    { type: "monitor.resolved", data: { key: payer.publicKey(), ledger: ledger + 8, raisedIn: ledger } },
  ]);
  await second.close(12);
  expect(await second.daemon.context.database.tables().selectFrom("conditions").select("slot").execute()).toEqual([
    { slot: "head" },
  ]);
});

test.each([
  ["removed", (api) => api.delete("/v1/monitors/m")],
  ["paused", (api, body) => api.put("/v1/monitors/m", { ...body, paused: true })],
  ["changed", (api, body) => api.put("/v1/monitors/m", { ...body, absentFor: "1h" })],
])("an alarm ends when its monitor is %s, so no incident stays open", async (how, edit) => {
  const { alerts, monitor, start } = await stage();
  const api = await start({});
  const body = monitor({ select: payments, absentFor: "10s" });
  await api.post("/v1/monitors", body);
  await api.close();
  await api.close(2);
  await api.put("/v1/monitors/m", { ...body, severity: "info" });
  await api.close();
  await edit(api, body);
  await api.close();
  await api.close(3);
  await api.drained();
  expect(alerts()).toMatchObject([
    { type: "monitor.alarm" },
    { type: "monitor.resolved", data: { message: expect.stringContaining(how) } },
  ]);
});

test("an alarm outlasts the restart of the only daemon that declares it, while another reads on", async () => {
  const { sandbox, sinks, types, monitor, start } = await stage();
  const reader = await start({});
  await eventually(() => reader.network.monitors.isReader).toBe(true);
  const config = { store: reader.config.store, sinks, monitors: [monitor({ select: payments, absentFor: "10s" })] };
  const peer = await start(config);
  await reader.close();
  await reader.close(2);
  await peer.stop();
  await reader.close(5);
  const back = await start(config);
  await reader.close();
  await reader.drained();
  expect(types()).toEqual(["alarm", "unmatched"]);
  await back.stop();
  await reader.close();
  await sandbox.closeLedgers(120);
  await eventually(async () => (await reader.close(), types())).toEqual(["alarm", "unmatched", "resolved"]);
});

test("a muted alarm is listed, and sent when the mute ends only if it still holds", async () => {
  const { sandbox, pay, types, monitor, start } = await stage();
  const mutedUntil = new Date((sandbox.latest.closeTime + 100) * 1000).toISOString();
  const api = await start({ monitors: [monitor({ select: payments, absentFor: "10s", mutedUntil })] });
  await api.close();
  await api.close(3);
  await pay(1);
  await api.close(3);
  await api.drained();
  const listed = async () => (await api.items("/v1/notices")).map(({ type }) => type).reverse();
  expect([types(), await listed()]).toEqual([[], ["monitor.alarm", "monitor.resolved", "monitor.alarm"]]);
  await api.close(15);
  await api.close();
  await pay(2);
  await eventually(types).toEqual(["alarm", "resolved"]);
  expect(await listed()).toHaveLength(4);
});

test.each([
  [{ absentFor: 600 }, /absentFor: must be a length of time/],
  [{ absentFor: "10 minutes" }, /absentFor: must be a length of time/],
  [{ absentFor: "1m", rate: { count: 2, within: "1m" } }, /rate: cannot go with absentFor/],
  [{ absentFor: "1m", startLedger: 5 }, /startLedger: cannot go with absentFor/],
  [{ rate: { count: 2, within: "1m", by: "args.form" } }, /form/],
  [{ when: "result > 1" }, /when: belongs to read/],
  [{ mutedUntil: "2027-03-01T12:00:00" }, /mutedUntil: must be a time with its zone/],
])("a monitor with %j is refused", async (fields, message) => {
  const { monitor, start } = await stage();
  const body = monitor({ select: payments, ...fields });
  await expect(start({ monitors: [body] })).rejects.toThrow(message);
  const api = await start({});
  expect(await refusal(api.post("/v1/monitors", body))).toEqual([422, "invalid_resource"]);
});
