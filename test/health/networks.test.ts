import { Networks } from "@stellar/stellar-sdk";
import { expect, test, vi } from "vitest";
import { TipWatch } from "../../src/app/health/findings/tip-watch.js";
import { inspect } from "../../src/app/health/inspect/inspect.js";
import { testApi, transfers } from "../support/api.js";
import { runHere } from "../support/cli.js";
import { eventually, localNetwork } from "../support/daemon.js";
import { healthDaemon, untilConcerns } from "../support/health.js";
import { testPagerDuty } from "../support/pagerduty.js";
import { recipe } from "../support/recipes.js";
import { testSandbox } from "../support/sandbox.js";

const DAY = 86_400;
const now = () => Math.floor(Date.now() / 1000);

test("skipped ledgers lead the status, the API and the metric until acknowledged, and a new gap raises it again", async () => {
  const sandbox = await testSandbox();
  const config = { networks: { mainnet: localNetwork(sandbox).local } };
  const api = await testApi(sandbox, config);
  const run = ([words]: string[][], url = api.url) => runHere([...words, "--url", url]);
  const status = recipe("docs/operate/health.md", "Find out what is wrong").commands();
  const acknowledge = recipe("docs/operate/health.md", "Acknowledge a gap or a miss").commands();
  const skip = async ({ post }: typeof api) => {
    await post("/v1/networks/mainnet/pause");
    await sandbox.closeLedgers(4);
    const { from, to } = (await post("/v1/networks/mainnet/skip", { to: sandbox.latest.sequence })).body;
    await post("/v1/networks/mainnet/resume");
    return `Ledgers ${from} to ${to} of mainnet were skipped`;
  };
  expect((await run(status)).stdout).toMatch(/^All is well\.\nSidereal/);

  const skipped = await skip(api);
  const { code, stdout } = await run(status);
  expect(code).toBe(0);
  expect(stdout).toMatch(
    new RegExp(`^1 concern:\n\nCRITICAL  ${skipped}.*\n.*\n.*sidereal acknowledge source.gap:mainnet\n`),
  );
  expect(stdout).not.toContain("All is well");
  const [concern] = await api.items("/v1/concerns?kind=network&id=mainnet");
  const records = (await run([["status", "--format", "jsonl"]])).stdout.trim().split("\n");
  expect(JSON.parse(records[1])).toEqual({ type: "concern", ...concern });
  expect(await api.items("/v1/concerns?kind=worker")).toEqual([]);
  expect((await api.get("/metrics")).text).toContain('sidereal_concerns{severity="critical",subject="network"} 1\n');

  expect(await run(acknowledge)).toMatchObject({ code: 0, stderr: "Acknowledged 1 concern.\n" });
  expect((await api.get("/metrics")).text).toContain('sidereal_concerns{severity="critical",subject="network"} 0\n');
  expect(await run(acknowledge)).toMatchObject({ code: 2, stderr: expect.stringContaining("There is no concern") });
  await api.stop();
  const again = await testApi(sandbox, { ...config, store: api.config.store });
  expect((await again.get("/v1/concerns")).body).toEqual({ items: [], total: 0 });
  const later = await skip(again);
  expect(await again.items("/v1/concerns")).toMatchObject([{ message: expect.stringContaining(later) }]);

  await again.post("/v1/networks/mainnet/pause");
  const refused = await again.post("/v1/concerns/acknowledge", { ids: ["source.paused:mainnet"] });
  expect([refused.status, refused.body.error.code]).toEqual([409, "not_acknowledgeable"]);
  expect((await again.post("/v1/concerns/acknowledge", {})).status).toBeGreaterThanOrEqual(400);
  expect((await again.post("/v1/concerns/acknowledge", { all: true })).body).toEqual({
    acknowledged: ["source.gap:mainnet"],
  });
});

test("a tip that is six months old is a concern though the node says that it is healthy, until it is in sync", async () => {
  const sandbox = await testSandbox({ networkPassphrase: Networks.TESTNET, startTime: now() - 183 * DAY });
  const { network, concerns, caughtUp } = await healthDaemon(sandbox);
  const { client } = network.context;
  await caughtUp();
  // This node says that it is a sandbox, which replays whatever its user wishes.
  expect(await concerns()).toEqual([]);
  expect((await client.getVersionInfo()).version).toMatch(/sandbox/);
  expect(await concerns()).toEqual([]);

  const node = { getVersionInfo: async () => ({ version: "23.0.4" }) };
  const watch = new TipWatch({ ...network.context, client: node });
  expect((await client.getHealth()).status).toBe("healthy");
  await eventually(() => watch.look()?.message).toMatch(/newest ledger closed 18[23] days ago/);
  await sandbox.closeLedger({ seconds: now() - sandbox.latest.closeTime });
  await eventually(() => watch.look()).toBeUndefined();
});

test("a frozen tip is a concern until it moves, and a clock that runs ahead is none", async () => {
  const sandbox = await testSandbox({ startTime: now() + 30 * DAY });
  const { concerns, ids, pass, caughtUp, network } = await healthDaemon(sandbox);
  await caughtUp();
  await eventually(() => network.context.tip.latest).toBeDefined();
  await pass(60);
  expect(await concerns()).toEqual([]);
  await pass(31);
  expect(await concerns()).toMatchObject([
    {
      id: "network.tip_stale:local",
      severity: "critical",
      message: expect.stringContaining(`no ledger after ${sandbox.latest.sequence}`),
    },
  ]);
  await sandbox.closeLedger();
  await eventually(ids).toEqual([]);
});

test("a source that reads from its startLedger is a concern only while it gains nothing on the tip", async () => {
  const sandbox = await testSandbox();
  const networks = localNetwork(sandbox, { startLedger: sandbox.latest.sequence });
  const engine = await healthDaemon(sandbox, { networks });
  const { source } = engine.network.monitors;
  const status = vi.spyOn(source, "status");
  const lagFor = (lag: number, seconds: number) => {
    status.mockReturnValue({ network: "local", state: "catching-up", lag, gaps: 0 });
    return engine.pass(seconds);
  };
  await lagFor(900, 200);
  await lagFor(800, 200);
  await untilConcerns(engine, "source.behind");
  await lagFor(850, 101);
  await lagFor(860, 31);
  await untilConcerns(engine, "source.behind", "860 ledgers behind");
  await lagFor(700, 1);
  await untilConcerns(engine, "source.behind");
});

test("a store that has read further than the endpoints' chain reaches is a concern, and `check` warns of it", async () => {
  const [old, restarted] = [await testSandbox({ startLedger: 1_500 }), await testSandbox({ startLedger: 1_000 })];
  const first = await healthDaemon(old);
  await first.caughtUp();
  await first.daemon.stop();
  const { daemon, concerns, pass } = await healthDaemon(restarted, { store: first.given.store });
  const message = expect.stringMatching(/end at ledger 1000, and the store has already read up to 1500/);
  await eventually(() => pass(11).then(concerns)).toMatchObject([
    { id: "network.tip_stale:local", message, hint: expect.stringContaining("new store") },
  ]);
  const checked = [];
  for await (const finding of inspect(daemon.desired.config)) checked.push(finding);
  expect(checked).toContainEqual({ status: "warning", subject: "network local", detail: message });
});

test("replicas agree on what only one of them sees, and on since when", async () => {
  const sandbox = await testSandbox();
  const reader = await healthDaemon(sandbox);
  const standby = await healthDaemon(sandbox, reader.given);
  void reader.daemon.context.supervisor.keep("a loop", () => Promise.reject(new Error("boom")));
  await eventually(reader.concerns).toMatchObject([
    { subject: { kind: "daemon" }, message: expect.stringContaining("a loop has crashed: boom") },
  ]);
  const [{ id, since }] = await reader.concerns();
  expect(await standby.concerns()).toMatchObject([{ id, since }]);
  await reader.daemon.stop();
  expect(await standby.concerns()).toEqual([]);
});

test("a source that halts is a concern with the cause, until it can go on", async () => {
  const sandbox = await testSandbox();
  const first = await healthDaemon(sandbox, {
    networks: localNetwork(sandbox, { onGap: "halt" }),
    monitors: [transfers],
  });
  await first.daemon.stop();
  await sandbox.closeLedgers(8);
  sandbox.node.faults.retention = 3;
  const { concerns, network } = await healthDaemon(sandbox, first.given);
  await eventually(concerns).toMatchObject([
    { id: "source.halted:local", message: expect.stringMatching(/has halted: .*ledger/i) },
  ]);
  sandbox.node.faults.retention = undefined;
  await network.monitors.source.resume();
  await eventually(concerns).toEqual([]);
});

test("a node that comes back on another network is a concern that says so, until it is on ours again", async () => {
  const sandbox = await testSandbox();
  const { concerns, caughtUp, pass } = await healthDaemon(sandbox, { monitors: [transfers] });
  await caughtUp();
  sandbox.node.faults = { down: true };
  await eventually(concerns).not.toEqual([]);
  sandbox.node.faults = { networkPassphrase: Networks.PUBLIC };
  await eventually(() => pass(5).then(concerns)).toMatchObject([
    { severity: "critical", subject: { kind: "network" }, message: expect.stringContaining(Networks.PUBLIC) },
  ]);
  sandbox.node.faults = {};
  await eventually(() => sandbox.closeLedger().then(() => pass(5).then(concerns))).toEqual([]);
});

test("a store that is away is a concern, which is paged without the outbox and resolved when it is back", async () => {
  const sandbox = await testSandbox();
  const pager = await testPagerDuty();
  const { daemon, concerns, pass } = await healthDaemon(sandbox, { sinks: { pager: pager.settings } });
  const away = vi.spyOn(daemon.context.database, "tables").mockImplementation(() => {
    throw new Error("connect ECONNREFUSED db.internal");
  });
  const found = await concerns();
  expect(found).toMatchObject([{ id: "daemon.store_away:sidereal", severity: "critical" }]);
  expect(JSON.stringify(found)).not.toContain("db.internal");
  await pass(61);
  expect([...pager.open.values()]).toMatchObject([{ payload: { class: "daemon.store_away", severity: "critical" } }]);
  away.mockRestore();
  await sandbox.closeLedger();
  await eventually(concerns).toEqual([]);
  await pass(6);
  await eventually(() => pager.open.size).toBe(0);
});
