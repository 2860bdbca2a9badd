// A daemon with every default, on a network that closes a ledger every five seconds of a virtual clock.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { resolveConfig } from "../src/app/config/resolve-config.js";
import { Daemon } from "../src/app/engine/daemon.js";
import { startServer } from "../src/app/server/server.js";
import { ContractError, defineContract, emitter } from "../src/sandbox/index.js";
import { OutboxHistory } from "../src/store/notify/outbox-history.js";
import { WorkerControls } from "../src/store/workers/worker-controls.js";
import { apiClient } from "./support/api.js";
import { runHere } from "./support/cli.js";
import { localNetwork } from "./support/daemon.js";
import { sc } from "./support/ledgers.js";
import { testSandbox } from "./support/sandbox.js";
import { tempDir } from "./support/temp-dir.js";
import { virtualClock } from "./support/virtual-clock.js";

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;

/** @param dueInMs When the one daily worker is first due. Its contract refuses for good while `job.isClosed`. */
async function idleDaemon(dueInMs: number) {
  const sandbox = await testSandbox();
  const job = { isClosed: false };
  const run = (env) => {
    if (job.isClosed) throw new ContractError(1);
    env.set("ledger", env.ledger.sequence);
  };
  const target = sandbox.deploy(defineContract({ errors: { Closed: 1 }, functions: { work: { run } } }));
  const operator = sandbox.createAccount();
  const clock = virtualClock(sandbox.latest.closeTime * 1000);
  const dueMs = clock.date() + dueInMs;
  const worker = {
    id: "daily",
    network: "local",
    operator: operator.publicKey(),
    targetContractId: target,
    functionName: "work",
    catchUp: "fire-once",
    giveUpErrors: [1],
    trigger: { kind: "time", schedule: { kind: "interval", everyMs: DAY_MS, startAt: dueMs, timezone: "UTC" } },
  };
  const directory = tempDir();
  const networks = localNetwork(sandbox, { anchor: undefined });
  const given = { store: join(directory, "store.db"), server: false, networks, workers: [worker] };

  /** The ledger that was the tip when each transaction was sent. */
  const sentAt: number[] = [];
  let requests = 0;
  vi.stubGlobal("fetch", (url, init) => {
    requests++;
    if (init.body.includes("sendTransaction")) sentAt.push(sandbox.latest.sequence);
    return sandbox.node.fetch(url, init);
  });
  const env = { SIDEREAL_OPERATOR_SECRET: operator.secret() };
  const daemon = await Daemon.open(await resolveConfig(given, { directory }), { env, clock });
  const verdicts = [];
  daemon.context.events.on("verdict", (_network, verdict) => verdicts.push(verdict));
  const closing = (async () => {
    while (!daemon.context.signal.aborted) await clock.sleep(5_000).then(() => sandbox.closeLedger());
  })();
  daemon.start();
  onTestFinished(() => Promise.all([daemon.stop(), closing]).then(() => void vi.unstubAllGlobals()));
  const network = daemon.networks.get("local");
  function command(...args: string[]) {
    const file = join(directory, "sidereal.json");
    writeFileSync(file, JSON.stringify(given));
    return runHere([...args, "--config", file]);
  }
  async function replica(more = {}) {
    // An order is stored with its date, which a real clock gives in whole milliseconds.
    const options = { env, clock: { ...clock, date: () => Math.floor(clock.date()) } };
    const other = await Daemon.open(await resolveConfig({ ...given, ...more }, { directory }), options);
    other.start();
    onTestFinished(() => other.stop());
    return other;
  }
  const dozing = () => clock.until(() => network.context.tip.isDozing, 5 * MINUTE_MS);
  await dozing();
  return {
    ...{ sandbox, clock, daemon, network, job, dueMs, sentAt, verdicts, dozing, replica, command },
    controls: new WorkerControls(daemon.context.database, [operator.publicKey()]),
    concerns: async () => (await daemon.concerns()).map(({ id }) => id),
    async requestsDuring(work: () => Promise<unknown>) {
      const before = requests;
      await work();
      return requests - before;
    },
    /** Resolves just after a ledger has closed that the daemon has not seen, nor the three before it. */
    untilBehind: () => clock.until(() => sandbox.latest.sequence === network.context.tip.latest.sequence + 4),
  };
}

test("a day with one daily worker takes under 5,000 requests, its call lands in the next ledger, and all is well", async () => {
  const { sandbox, clock, daemon, network, dueMs, sentAt, verdicts, ...scene } = await idleDaemon(
    13 * MINUTE_MS + 1_000,
  );
  expect(sentAt, "its anchor").toHaveLength(1);
  const idle = await scene.requestsDuring(async () => {
    for (let looks = 0; looks < 50; looks++) {
      await clock.sleep(12_000);
      const { state, cursor, lag } = network.monitors.source.status();
      expect([daemon.problems(), await scene.concerns(), state]).toEqual([[], [], "live"]);
      expect(lag).toBeLessThanOrEqual(sandbox.latest.sequence - cursor);
      expect(sandbox.latest.sequence - cursor).toBeLessThanOrEqual(7);
    }
  });
  const aroundCall = await scene.requestsDuring(() => clock.sleep(dueMs - clock.date()).then(scene.dozing));
  expect(idle * (DAY_MS / (10 * MINUTE_MS)) + aroundCall).toBeLessThan(5_000);
  expect(verdicts.at(-1)).toMatchObject({ status: "fired", latencyLedgers: 1 });
}, 120_000);

test("a monitor that is added to a dozing daemon gets each new ledger at once, and none from before", async () => {
  const { sandbox, clock, daemon, network, ...scene } = await idleDaemon(DAY_MS / 2);
  const contract = sandbox.deploy(emitter);
  const ping = () => sandbox.emit(contract, [sc.symbol("ping")], sc.u32(1));
  await scene.untilBehind();
  await ping();
  await sandbox.closeLedger();
  const body = { id: "pings", network: "local", select: { events: ["ping"] }, notify: [] };
  await daemon.change({ kind: "monitors", id: "pings", body });
  const matches = () => network.monitors.reports.statusOf("pings").matches;
  for (let sent = 1; sent <= 3; sent++) {
    await ping();
    expect(await clock.until(() => matches() >= sent)).toBeLessThan(5_500);
  }
  await clock.sleep(10_000);
  expect([matches(), network.context.tip.isDozing]).toEqual([3, false]);

  await daemon.change({ kind: "monitors", id: "pings", body: undefined });
  await scene.dozing();
}, 60_000);

test("a monitor that is resumed without catching up gets nothing from its pause", async () => {
  const { sandbox, clock, daemon, network, ...scene } = await idleDaemon(DAY_MS / 2);
  const contract = sandbox.deploy(emitter);
  const ping = () => sandbox.emit(contract, [sc.symbol("ping")], sc.u32(1)).then(() => sandbox.closeLedger());
  const body = { id: "pings", network: "local", select: { events: ["ping"] }, notify: [], paused: true };
  await daemon.change({ kind: "monitors", id: "pings", body });
  const server = await startServer(daemon, { host: "127.0.0.1", port: 0, requestsPerMinute: 100 });
  onTestFinished(server.close);
  await scene.dozing();
  await scene.untilBehind();
  await ping();
  const resumed = await apiClient(server.url).post("/v1/monitors/pings/resume", { catchUp: false });
  expect(resumed.status).toBe(200);
  await clock.until(() => !network.context.tip.isDozing);
  await ping();
  await clock.sleep(10_000);
  expect(network.monitors.reports.statusOf("pings").matches).toBe(1);
}, 60_000);

test("a monitor that another process adds, resumes or starts with gets nothing from before", async () => {
  const { sandbox, clock, network, ...scene } = await idleDaemon(DAY_MS / 2);
  const contract = sandbox.deploy(emitter);
  const ping = () => sandbox.emit(contract, [sc.symbol("ping")], sc.u32(1)).then(() => sandbox.closeLedger());
  const monitor = (id) => ({ id, network: "local", select: { events: ["ping"] }, notify: [] });
  const standby = await scene.replica();
  const server = await startServer(standby, { host: "127.0.0.1", port: 0, requestsPerMinute: 100 });
  onTestFinished(server.close);
  const order = (path, body) => apiClient(server.url).post(`/v1/monitors/pings/${path}`, body);
  async function matchesAround(id, step: () => Promise<unknown>) {
    await scene.dozing();
    await scene.untilBehind();
    const matches = () => network.monitors.reports.statusOf(id).matches;
    const before = matches();
    await ping();
    await step();
    await ping();
    await clock.sleep(10_000);
    return matches() - before;
  }

  const added = await matchesAround("pings", () =>
    standby.change({ kind: "monitors", id: "pings", body: monitor("pings") }),
  );
  await order("pause", {});
  const resumed = await matchesAround("pings", () => order("resume", { catchUp: false }));
  await order("pause", {});
  const byCommand = await matchesAround("pings", () => scene.command("monitor", "resume", "pings", "--no-catch-up"));
  await order("pause", {});
  const started = await matchesAround("filed", () => scene.replica({ monitors: [monitor("filed")] }));
  expect({ added, resumed, byCommand, started }).toEqual({ added: 1, resumed: 1, byCommand: 1, started: 1 });
}, 120_000);

test("an order that another process stores is obeyed within a ledger", async () => {
  const { sandbox, clock, job, dueMs, sentAt, ...scene } = await idleDaemon(4 * MINUTE_MS);
  job.isClosed = true;
  await clock.sleep(dueMs + 10_000 - clock.date());
  await clock.until(() => scene.network.context.tip.isDozing, 30 * MINUTE_MS);
  await scene.untilBehind();
  job.isClosed = false;
  const ordered = sandbox.latest.sequence;
  await scene.controls.retry("daily");
  await clock.until(() => sentAt.length === 2);
  expect(sentAt[1]).toBe(ordered);
}, 120_000);

test.each([
  ["is down", () => ({ down: true })],
  ["stands still", (sequence) => ({ stalledAt: sequence })],
])(
  "a node that %s is noticed while the daemon dozes, and the call after that is on time",
  async (_what, faults) => {
    const { sandbox, clock, daemon, dueMs, verdicts, ...scene } = await idleDaemon(7 * MINUTE_MS + 1_000);
    sandbox.node.faults = faults(sandbox.latest.sequence);
    expect(await clock.until(() => daemon.problems().length > 0)).toBeLessThanOrEqual(70_000);
    await clock.sleep(MINUTE_MS + 10_000);
    expect(await scene.concerns()).toEqual([expect.stringContaining("network.rpc_down")]);

    sandbox.node.faults = {};
    expect(await clock.until(() => daemon.problems().length === 0)).toBeLessThan(10_000);
    await scene.dozing();
    expect(await scene.concerns()).toEqual([]);
    const { items } = await new OutboxHistory(daemon.context.database).notices({}, { limit: 10 });
    expect(items.map(({ type }) => type)).toEqual(["network.rpc_recovered", "network.rpc_down"]);
    await clock.sleep(dueMs + 20_000 - clock.date());
    expect(verdicts.at(-1)).toMatchObject({ status: "fired", latencyLedgers: 1 });
  },
  120_000,
);
