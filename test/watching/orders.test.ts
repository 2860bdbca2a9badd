import { expect, test } from "vitest";
import { refusal } from "../support/api.js";
import { eventually, localNetwork } from "../support/daemon.js";
import { payments, stage } from "./stage.js";

test("a file's monitor stays paused on every replica and over a restart, and then sends what it missed", async () => {
  const { pay, amounts, monitor, start } = await stage();
  // It starts first and so reads the network, for the monitor that only the other's file has.
  const reader = await start({});
  await reader.close();
  const first = await start({ ...reader.config, monitors: [monitor({ select: payments })] });
  await pay(1);
  await eventually(amounts).toEqual([1]);
  const paused = await first.post("/v1/monitors/m/pause", { by: "on-call", reason: "migration" });
  expect(paused.body).toMatchObject({ readOnly: true, status: { paused: { by: "on-call", inDefinition: false } } });
  expect(paused.body.paused).toBeUndefined();
  const { ledger } = await pay(2);
  await reader.caughtUp();
  expect(reader.network.monitors.isReader).toBe(true);
  await reader.stop();
  await first.stop();

  const restarted = await start(first.config);
  await pay(3);
  await restarted.caughtUp();
  expect(await restarted.items("/v1/matches")).toHaveLength(1);
  expect((await restarted.status()).paused).toMatchObject({ reason: "migration", fromLedger: ledger });
  expect((await restarted.post("/v1/monitors/m/resume")).body.status.paused).toBeUndefined();
  await eventually(amounts).toEqual([1, 2, 3]);
  await pay(4);
  await eventually(amounts).toEqual([1, 2, 3, 4]);
});

test("a monitor that resumes without catching up says which ledgers it missed", async () => {
  const { sandbox, pay, alerts, amounts, monitor, start } = await stage();
  const api = await start({ networks: localNetwork(sandbox, { notify: ["hook"] }) });
  await api.post("/v1/monitors", monitor({ select: payments, paused: true }));
  expect(await refusal(api.put("/v1/monitors/m", monitor({ select: payments, paused: true, where: "nope(" })))).toEqual(
    [422, "invalid_resource"],
  );
  const { ledger } = await pay(1);
  await api.caughtUp();
  await api.post("/v1/monitors/m/resume", { catchUp: false });
  await pay(2);
  await eventually(() => alerts().find(({ type }) => type === "monitor.unmatched")?.data.toLedger).toBe(ledger);
  await eventually(amounts).toEqual([2]);
});

test("a muted monitor lists its matches and sends none, until its time or until it is unmuted", async () => {
  const { sandbox, pay, amounts, monitor, start } = await stage();
  const api = await start({
    monitors: [monitor({ select: payments }), monitor({ id: "off", select: payments, paused: true })],
  });
  await api.close();
  const at = (seconds) => new Date((sandbox.latest.closeTime + seconds) * 1000).toISOString();
  const until = at(8);
  expect((await api.post("/v1/monitors/m/mute", { until })).body.status.muted).toMatchObject({ until });
  for (const amount of [1, 2]) await pay(amount);
  await eventually(amounts).toEqual([2]);
  await eventually(async () => (await api.status()).muted).toBeUndefined();

  await api.post("/v1/monitors/m/mute");
  await pay(3);
  await api.close(1, 400 * 86_400);
  expect((await api.status()).muted).toEqual({ at: expect.any(Number), inDefinition: false });
  await api.post("/v1/monitors/m/unmute");
  await pay(4);
  await eventually(amounts).toEqual([2, 4]);
  expect(await api.items("/v1/matches")).toHaveLength(4);

  for (const body of [{ until: at(-60) }, { for: "1h", until: at(60) }, { for: "soon" }]) {
    expect(await refusal(api.post("/v1/monitors/m/mute", body))).toEqual([422, "invalid_resource"]);
  }
  expect(await refusal(api.post("/v1/monitors/off/resume"))).toEqual([409, "read_only"]);
  expect(await refusal(api.post("/v1/monitors/absent/pause"))).toEqual([404, "not_found"]);
});

test("a monitor made again under an old id has none of the old one's counts, queue, suspension or orders", async () => {
  let status = 400;
  const { pay, amounts, monitor, start } = await stage(() => status);
  const api = await start({});
  await api.post("/v1/monitors", monitor({ select: payments, maxBacklog: 1, where: "10 / (args.amount - 3) != 0" }));
  for (const amount of [1, 2, 3]) await pay(amount);
  await eventually(api.status).toMatchObject({ matches: 2, whereErrors: 1, suspensions: [{ state: "suspended" }] });
  await api.post("/v1/monitors/m/mute");
  await api.post("/v1/monitors/m/pause");
  await api.close();
  await api.delete("/v1/monitors/m");

  const again = await api.post("/v1/monitors", monitor({ select: payments, maxBacklog: 1 }));
  const clean = { matches: 0, whereErrors: 0, pending: 0, dead: 0, suspensions: [], replays: [], alarms: [] };
  expect(again.body.status).toMatchObject(clean);
  expect(Object.keys(again.body.status)).not.toEqual(
    expect.arrayContaining([expect.stringMatching(/paused|muted|lastError/)]),
  );
  status = 200;
  await pay(4);
  // The alert that was queued and not discarded is still sent.
  await api.post("/v1/sinks/hook/retry");
  await api.post("/v1/dead-letters/replay", {});
  await eventually(() => amounts().toSorted((a, b) => a - b)).toEqual([1, 4]);
});

test("an alarm does not pass to a monitor that is made again before the next ledger", async () => {
  const { types, monitor, start } = await stage();
  const api = await start({});
  const body = monitor({ select: payments, absentFor: "20s" });
  await api.post("/v1/monitors", body);
  await api.close();
  await api.close(5);
  await eventually(types).toEqual(["alarm"]);
  await api.delete("/v1/monitors/m");
  expect((await api.post("/v1/monitors", body)).body.status.alarms).toEqual([]);
  await api.close();
  await eventually(types).toEqual(["alarm", "resolved"]);
  expect((await api.status()).alarms).toEqual([]);
});

test("a pause and a mute are concerns while they last, and an old filter's failure is none of a new monitor's", async () => {
  const { sandbox, pay, monitor, start } = await stage();
  const api = await start({ monitors: [monitor({ id: "off", select: payments, paused: true })] });
  const concerns = (id) => () => api.items(`/v1/concerns?kind=monitor&id=${id}`);
  await eventually(concerns("off")).toMatchObject([{ hint: expect.stringContaining("out of the config file") }]);
  const body = monitor({ select: payments, where: "10 / (args.amount - 3) != 0" });
  await api.post("/v1/monitors", body);
  await api.post("/v1/monitors/m/pause", { by: "on-call", reason: "migration" });
  await eventually(concerns("m")).toMatchObject([
    { severity: "warning", message: "m is paused by on-call, and matches nothing: migration" },
  ]);
  await api.post("/v1/monitors/m/resume");
  await api.post("/v1/monitors/m/mute", { until: new Date((sandbox.latest.closeTime + 8) * 1000).toISOString() });
  await eventually(concerns("m")).toMatchObject([{ id: "monitor.muted:m" }]);
  await api.close(2);
  await eventually(concerns("m")).toEqual([]);

  await pay(3);
  await eventually(concerns("m")).toMatchObject([{ id: "monitor.where_error:m" }]);
  await api.delete("/v1/monitors/m");
  await api.post("/v1/monitors", body);
  expect(await concerns("m")()).toEqual([]);
  await pay(3);
  await eventually(concerns("m")).toMatchObject([{ id: "monitor.where_error:m" }]);
});

test("a monitor that a reload drops loses its pause, and one that it edits keeps it", async () => {
  const { monitor, start } = await stage();
  const api = await start({ monitors: [monitor({ select: payments })] });
  await api.post("/v1/monitors/m/pause");
  await api.reload({ ...api.config, monitors: [monitor({ select: payments, severity: "info" })] });
  expect((await api.status()).paused).toBeDefined();
  await api.reload({ ...api.config, monitors: [] });
  await api.reload(api.config);
  expect((await api.status()).paused).toBeUndefined();
});

test("deleting discards what is queued only when asked, and an edit of an outdated version is refused", async () => {
  const { pay, monitor, start } = await stage(() => 503);
  const api = await start({});
  const { headers } = await api.post("/v1/monitors", monitor({ select: payments }));
  await api.post("/v1/monitors", monitor({ id: "kept", select: payments }));
  await api.post("/v1/monitors/m/mute", { for: "1h" });
  await api.post("/v1/monitors/m/unmute");
  const stale = { body: monitor({ select: payments }), headers: { "if-match": headers.etag } };
  expect((await api.send("PUT", "/v1/monitors/m", stale)).status).toBe(200);
  expect(await refusal(api.send("PUT", "/v1/monitors/m", stale))).toEqual([412, "changed_meanwhile"]);
  expect(await refusal(api.send("DELETE", "/v1/monitors/m", { headers: stale.headers }))).toEqual([
    412,
    "changed_meanwhile",
  ]);

  await pay(1);
  await eventually(() => api.items("/v1/deliveries?state=pending")).toHaveLength(2);
  await api.delete("/v1/monitors/m?discard=true");
  await api.delete("/v1/monitors/kept");
  expect(await api.items("/v1/deliveries?state=pending&stream=m")).toEqual([]);
  expect(await api.items("/v1/deliveries?state=pending&stream=kept")).toHaveLength(1);
});

test("a test reaches a sink past its queue, and a refused one leaves nothing behind", async () => {
  let status = 200;
  const { receiver, start } = await stage(() => status);
  const trusting = await start({ server: { allowPrivateTargets: true } });
  expect((await trusting.post("/v1/sinks/hook/test")).body).toEqual({ delivered: true });
  expect(receiver.requests).toMatchObject([{ json: { type: "sink.test", data: { sink: "hook" } } }]);
  status = 403;
  expect((await trusting.post("/v1/sinks/hook/test")).body).toEqual({
    delivered: false,
    error: expect.stringContaining("403"),
  });
  expect(await trusting.items("/v1/deliveries")).toEqual([]);
  expect(await refusal(trusting.post("/v1/sinks/absent/test"))).toEqual([404, "not_found"]);

  await trusting.post("/v1/sinks", { id: "stored", type: "webhook", url: receiver.url });
  await trusting.stop();
  const guarded = await start({ store: trusting.config.store });
  expect((await guarded.post("/v1/sinks/stored/test")).body.error).toContain("private address");
  expect(receiver.requests).toHaveLength(2);
});
