import { describe, expect, onTestFinished, test, vi } from "vitest";
import { eventually, localNetwork, testDaemon } from "../../../../test/support/daemon.js";
import { testReceiver } from "../../../../test/support/receiver.js";
import { counter, START_TIME, testSandbox } from "../../../../test/support/sandbox.js";
import { systemClock } from "../../../base/clock.js";
import { sourceStore } from "../../../store/watch/source-store.js";
import { WorkerRunner } from "../../../workers/runner/worker-runner.js";

const PACE = 50;
const fastClock = {
  ...systemClock,
  now: () => systemClock.now() * PACE,
  sleep: (ms, signal) => systemClock.sleep(ms / PACE, signal),
};

/** A daemon with a monitor of payments and a worker that is due every minute. */
async function setUp() {
  const sandbox = await testSandbox({ startLedger: 1_000 });
  const receiver = await testReceiver();
  const [operator, payer] = [sandbox.createAccount(), sandbox.createAccount()];
  const target = sandbox.deploy(counter);
  await sandbox.closeLedger();
  const schedule = { kind: "interval", everyMs: 60_000, startAt: (sandbox.latest.closeTime + 60) * 1000 };
  const worker = {
    id: "tick",
    network: "local",
    operator: operator.publicKey(),
    targetContractId: target,
    functionName: "bump",
    buildArgs: ({ windowId }) => [windowId],
    trigger: { kind: "time", schedule: { ...schedule, timezone: "UTC" } },
    catchUp: "fire-all",
  };
  const monitor = { id: "payments", network: "local", select: { operations: ["payment"] }, notify: ["hook"] };
  // A daemon that is stopped during a delivery repeats it, with the same id.
  const alerts = () => new Map(receiver.requests.map(({ headers, json }) => [headers["webhook-id"], json]));
  const heard = (prefix) => [...alerts().values()].filter(({ type }) => type.startsWith(prefix));
  return {
    sandbox,
    heard,
    start: ({ store, ...settings } = {}, options = {}) =>
      testDaemon(
        sandbox,
        {
          ...(store && { store }),
          networks: localNetwork(sandbox, { channels: [], ...settings }),
          sinks: { hook: { type: "webhook", url: receiver.url } },
          monitors: [monitor],
          workers: [worker],
        },
        { env: { SIDEREAL_OPERATOR_SECRET: operator.secret() }, ...options },
      ),
    /** Resolves once a payment has been reported and the worker's next window fired. */
    works: async () => {
      const before = heard("monitor.match").length;
      await sandbox.confirm(await sandbox.pay(payer, operator.publicKey(), 1n));
      await eventually(() => heard("monitor.match").length).toBe(before + 1);
      const calls = await sandbox.view(target, "total");
      await sandbox.closeLedger({ seconds: 60 });
      await eventually(() =>
        sandbox.closeLedger({ seconds: 1 }).then(() => sandbox.view(target, "total")),
      ).toBeGreaterThan(calls);
    },
  };
}

describe("the daemon goes on alerting and firing", () => {
  test("after a node refuses the tip poll as invalid", async () => {
    const { sandbox, start, works } = await setUp();
    const engine = await start();
    sandbox.node.failNext({ error: { code: -32602, message: "invalid parameters" } }, { method: "getHealth" });
    await works();
    expect(engine.problems()).toEqual([]);
  });

  test.each(["getTransactions", "simulateTransaction", "sendTransaction", "getTransaction", "getLedgerEntries"])(
    "through its spare while a node refuses every %s",
    async (refused) => {
      const { sandbox, start, works } = await setUp();
      const error = { code: -32602, message: "invalid parameters" };
      const primary = await sandbox.addNode({ onRequest: ({ method }) => (method === refused ? { error } : {}) });
      await start({
        rpc: [
          { name: "primary", url: primary.url },
          { name: "spare", url: sandbox.url },
        ],
      });
      await works();
    },
  );

  test("after its only node has come back on another network, and then been mended", async () => {
    const { sandbox, start, works } = await setUp();
    sandbox.node.faults.down = true;
    const engine = await start();
    sandbox.node.faults = { networkPassphrase: "Another" };
    await eventually(() => engine.problems().join()).toContain('serves "Another"');
    sandbox.node.faults = {};
    await eventually(() => engine.network.workers.registered).toHaveLength(1);
    await works();
  });

  test("after one of its loops has thrown, and says so", async () => {
    const { start, works } = await setUp();
    const run = vi.spyOn(WorkerRunner.prototype, "run").mockRejectedValueOnce(new TypeError("a bug"));
    onTestFinished(() => run.mockRestore());
    const engine = await start();
    await eventually(engine.problems).toEqual(["local: the runner failed and is being restarted: a bug"]);
    await works();
  });

  test("after the host's clock is set back an hour", async () => {
    const { start, works } = await setUp();
    await start();
    await works();
    const real = Date.now;
    const now = vi.spyOn(Date, "now").mockImplementation(() => real() - 3_600_000);
    onTestFinished(() => now.mockRestore());
    await works();
  });
});

test("one getHealth from another network's node leaves an idle source's cursor on its own chain", async () => {
  const sandbox = await testSandbox({ startLedger: 1_006 });
  const engine = await testDaemon(sandbox);
  await engine.caughtUp();
  const closeTime = sandbox.latest.closeTime + 1;
  const range = { latestLedger: 63_000_000, oldestLedger: 62_880_000 };
  const result = { status: "healthy", ...range, latestLedgerCloseTime: closeTime, oldestLedgerCloseTime: 1 };
  const polls = sandbox.node.count("getHealth");
  sandbox.node.failNext({ result }, { method: "getHealth" });
  await eventually(() => sandbox.node.count("getHealth")).toBeGreaterThan(polls + 2);
  await sandbox.closeLedger();
  await engine.caughtUp();
  const { sequence } = sandbox.latest;
  expect(await sourceStore(engine.daemon.context.database).get("local")).toMatchObject({ cursor: sequence, gaps: 0 });
});

test("done resolves when the engine has stopped, and not before", async () => {
  const engine = await testDaemon(await testSandbox());
  const ended = vi.fn();
  const done = engine.done.then(ended);
  await engine.caughtUp();
  expect(ended).not.toHaveBeenCalled();
  await Promise.all([engine.stop(), done]);
  await expect(sourceStore(engine.daemon.context.database).get("local")).rejects.toThrow(/destroyed/);
});

test("reads that hang are an outage, though the tip can be read", async () => {
  const { sandbox, start, heard } = await setUp();
  const engine = await start({}, { clock: fastClock });
  await engine.caughtUp();
  sandbox.node.faults.onRequest = ({ method }) => ({ hang: method === "getTransactions" || method === "getLedgers" });
  const { sequence } = await sandbox.closeLedger();
  await eventually(() => heard("network.")).toMatchObject([
    { type: "network.rpc_down", data: { message: expect.stringContaining(`Ledger ${sequence} has closed`) } },
  ]);
  expect(engine.problems()).not.toEqual([]);
});

test("an outage of the endpoints is one notice and its end another, across replicas and a restart", async () => {
  const { sandbox, start, heard } = await setUp();
  const clock = fastClock;
  const first = await start({}, { clock });
  const settings = { store: first.config.store };
  const second = await start(settings, { clock });
  await first.caughtUp();
  sandbox.node.faults.down = true;
  await eventually(() => heard("network.")).toHaveLength(1);
  await Promise.all([first.stop(), second.stop()]);

  const third = await start(settings, { clock });
  await eventually(third.problems).not.toEqual([]);
  await clock.sleep(70_000);
  expect(heard("network.")).toHaveLength(1);
  sandbox.node.faults.down = false;
  await sandbox.closeLedger();
  await eventually(() => heard("network.").map(({ type }) => type)).toEqual([
    "network.rpc_down",
    "network.rpc_recovered",
  ]);
  expect(heard("network.")[0].data.message).toContain('on endpoint "node"');
});

test.each([
  ["a reset", false],
  ["a reset under a paused source", true],
])("%s is one notice, and no outage follows", async (_what, isPaused) => {
  const { start, heard } = await setUp();
  const first = await start();
  await first.caughtUp();
  if (isPaused) await first.network.monitors.source.pause();
  await first.stop();

  const other = await testSandbox({ startTime: START_TIME + 600 });
  await other.closeLedgers(30);
  const { rpc } = localNetwork(other).local;
  await start({ store: first.config.store, rpc }, { clock: fastClock });
  await eventually(() => heard("source.halted")).toHaveLength(1);
  await fastClock.sleep(80_000);
  expect([...heard("source.halted"), ...heard("network.")]).toMatchObject([{ data: { code: "network_reset" } }]);
});
