import { describe, expect, test } from "vitest";
import { eventually, localNetwork, testDaemon } from "../../../../test/support/daemon.js";
import { untilConcerns } from "../../../../test/support/health.js";
import { sc } from "../../../../test/support/ledgers.js";
import { testReceiver } from "../../../../test/support/receiver.js";
import { testSandbox } from "../../../../test/support/sandbox.js";
import { defineContract } from "../../../sandbox/index.js";
import { OutboxHistory } from "../../../store/notify/outbox-history.js";
import { SuspensionStore } from "../../../store/notify/suspension-store.js";
import { monitorSchema } from "../../../watch/monitors/monitor-schema.js";
import { MonitorPlan } from "./monitor-plan.js";
import { replaySuspension } from "./replay-suspension.js";

const payments = { id: "payments", network: "local", select: { operations: ["payment"] }, notify: ["hook"] };
const argsOf = (receiver) => receiver.accepted().flatMap(({ json }) => json.data.occurrence?.args ?? []);
const amounts = (receiver) => argsOf(receiver).map(({ amount }) => Number(amount));

async function setUp(answer?) {
  const sandbox = await testSandbox();
  const receiver = await testReceiver(answer);
  const [from, to] = [sandbox.createAccount(), sandbox.createAccount().publicKey()];
  const pay = async (amount, options?) => sandbox.confirm(await sandbox.pay(from, to, BigInt(amount), options));
  return { sandbox, receiver, pay, from, sinks: { hook: { type: "webhook", url: receiver.url, retryMs: 10 } } };
}

test("a payment alerts, also inside a fee bump, and a failed one does not", async () => {
  const { sandbox, receiver, pay, sinks } = await setUp();
  await testDaemon(sandbox, { sinks, monitors: [payments] });
  await pay(1);
  expect((await pay(10n ** 15n)).status).toBe("FAILED");
  await pay(2, { feeBump: sandbox.createAccount() });
  await eventually(() => amounts(receiver)).toEqual([1, 2]);
});

test("what closed while the daemon was stopped is delivered, once and in order", async () => {
  const { sandbox, receiver, pay, sinks } = await setUp();
  const first = await testDaemon(sandbox, { sinks, monitors: [payments] });
  await pay(1);
  await eventually(() => new OutboxHistory(first.daemon.context.database).deliveries({}, { limit: 1 })).toMatchObject({
    items: [{ state: "delivered" }],
  });
  await first.stop();
  await pay(2);
  await sandbox.closeLedgers(600);
  await pay(3);
  await testDaemon(sandbox, first.config);
  await eventually(() => amounts(receiver)).toEqual([1, 2, 3]);
});

test("a daemon that starts while its node is down says so, and recovers", async () => {
  const { sandbox, receiver, pay, sinks } = await setUp();
  sandbox.node.faults.httpError = 503;
  const engine = await testDaemon(sandbox, { sinks, monitors: [payments] });
  expect(engine.problems().join()).toMatch(/^local: .*node/);
  sandbox.node.faults = {};
  await eventually(() => engine.problems()).toEqual([]);
  await pay(1);
  await eventually(() => amounts(receiver)).toEqual([1]);
});

test("a filter that fails is counted and told of", async () => {
  const { sandbox, receiver, pay, sinks } = await setUp();
  const networks = localNetwork(sandbox, { notify: ["hook"] });
  const { network } = await testDaemon(sandbox, {
    networks,
    sinks,
    monitors: [{ ...payments, where: "10 / (args.amount - 1) > 0" }],
  });
  await pay(1);
  await eventually(() => receiver.requests.map(({ json }) => json.type)).toEqual(["monitor.where_error"]);
  expect(network.monitors.reports.statusOf("payments")).toMatchObject({ matches: 0, whereErrors: 1 });
});

test("a full backlog suspends the monitor, and a replay delivers what was left out", async () => {
  let down = true;
  const { sandbox, receiver, pay, sinks } = await setUp(() => (down ? 503 : 200));
  const { daemon, caughtUp } = await testDaemon(sandbox, { sinks, monitors: [{ ...payments, maxBacklog: 2 }] });
  const suspensions = () => new SuspensionStore(daemon.context.database).find({});
  const ledgers = [];
  for (const amount of [1, 2, 3, 4, 5]) ledgers.push((await pay(amount)).ledger);
  await caughtUp();
  expect(await suspensions()).toMatchObject([{ fromLedger: ledgers[2], toLedger: ledgers[4], state: "suspended" }]);
  const replay = () => replaySuspension(daemon.context, daemon.desired.config.networks, daemon.desired.resources, 1);
  await expect(replay()).rejects.toThrow("still in force");
  await untilConcerns({ daemon }, "monitor.suspended", `since ledger ${ledgers[2]}: its backlog is full`);

  down = false;
  const drained = () => eventually(() => new OutboxHistory(daemon.context.database).backlogs()).toEqual([]);
  await drained();
  await sandbox.closeLedger();
  await caughtUp();
  await untilConcerns({ daemon }, "monitor.suspended");
  await untilConcerns({ daemon }, "monitor.replay_due", `ledgers ${ledgers[2]} to ${ledgers[4]}`);
  expect(await replay()).toMatchObject({ queued: 2, suspension: { state: "ended", fromLedger: ledgers[4] } });
  await drained();
  expect(await replay()).toMatchObject({ queued: 1, suspension: { state: "replayed" } });
  await untilConcerns({ daemon }, "monitor.replay_due");
  await eventually(() => amounts(receiver)).toEqual([1, 2, 3, 4, 5]);
  const { items } = await new OutboxHistory(daemon.context.database).messages(
    { stream: "network:local" },
    { limit: 9 },
  );
  expect(items.map(({ type }) => type)).toEqual(["monitor.resumed", "monitor.suspended"]);
});

test("a token is asked once for its decimals, and one that has none still alerts", async () => {
  const { sandbox, from } = await setUp();
  const decimals = { output: "u32", run: () => 6 };
  const [token, silent] = [{ decimals }, {}].map((functions) => sandbox.deploy(defineContract({ functions })));
  const party = sc.address(from.publicKey());
  for (const id of [token, silent, token]) {
    await sandbox.confirm(await sandbox.emit(id, [sc.symbol("transfer"), party, party], sc.i128(1_500_000n)));
  }
  const simulated = sandbox.node.count("simulateTransaction");
  const titles = [];
  const memory = (_, { present }) => ({ send: async ([message]) => titles.push(present(message).title) && 1 });
  const monitors = [{ id: "m", network: "local", select: { events: ["transfer"] }, notify: ["chat"] }];
  const networks = localNetwork(sandbox, { startLedger: sandbox.latest.sequence - 2 });
  const sinks = { chat: { type: "memory" } };
  await testDaemon(sandbox, { networks, sinks, monitors }, { components: { sinks: { memory } } });
  await eventually(() => titles).toEqual(["m: transfer of 1.5", "m: transfer", "m: transfer of 1.5"]);
  expect(sandbox.node.count("simulateTransaction") - simulated).toBe(2);
});

test("an embedding program can add a sink by name", async () => {
  const { sandbox, pay } = await setUp();
  const seen = [];
  const memory = ({ label }) => ({
    send: async (messages) => seen.push(...messages.map(({ stream }) => label + stream)),
  });
  const sinks = { hook: { type: "memory", label: "got " } };
  await testDaemon(sandbox, { sinks, monitors: [payments] }, { components: { sinks: { memory } } });
  await pay(1);
  await eventually(() => seen).toEqual(["got payments"]);
});

describe("a contract's own spec", () => {
  const version = (field) =>
    defineContract({
      events: { Paid: { prefix: ["paid"], data: { [field]: "u32" } } },
      functions: { pay: { inputs: { n: "u32" }, run: (env, n) => env.publish("Paid", { [field]: n }) } },
    });

  async function watched(where?) {
    const { sandbox, receiver, from, sinks } = await setUp();
    const id = sandbox.deploy(version("old"));
    const monitors = [
      { id: "own", network: "local", select: { events: ["paid"], addresses: [id] }, where, notify: ["hook"] },
    ];
    const config = { networks: localNetwork(sandbox, { notify: ["hook"] }), sinks, monitors };
    const upgrade = async () => sandbox.confirm(await sandbox.upgrade(id, version("fresh")));
    return { sandbox, receiver, config, upgrade, call: (n) => sandbox.call(from, id, "pay", [n]) };
  }

  test("is imported, kept across a restart, and replaced from the ledger after an upgrade", async () => {
    const { sandbox, receiver, config, upgrade, call } = await watched();
    const first = await testDaemon(sandbox, config);
    await first.stop();
    await call(1);
    await upgrade();
    await call(2);
    await testDaemon(sandbox, first.config);
    await eventually(() => argsOf(receiver)).toEqual([{ old: 1 }, { fresh: 2 }]);
  });

  test("is replaced although the upgrade's event was skipped", async () => {
    const { sandbox, receiver, config, upgrade, call } = await watched();
    const { network, caughtUp } = await testDaemon(sandbox, config);
    const { source } = network.monitors;
    await call(1);
    await caughtUp();
    await source.pause();
    await upgrade();
    await sandbox.closeLedgers(60);
    await source.skip(sandbox.latest.sequence);
    await source.resume();
    await caughtUp();
    await call(2);
    await eventually(() => argsOf(receiver)).toEqual([{ old: 1 }, { fresh: 2 }]);
  });

  test("checks the filter at the start", async () => {
    const { sandbox, config } = await watched("args.olt > 1");
    await expect(testDaemon(sandbox, config)).rejects.toThrow(/no field olt. Did you mean old.*\^/s);
  });

  test("moves on for each monitor that fits it, also in the next process to read", async () => {
    const { sandbox, receiver, from, sinks } = await setUp();
    const pool = (borrowed, swapped) =>
      defineContract({
        events: {
          Borrow: { prefix: ["borrow"], topics: borrowed, data: { amount: "u32" } },
          Swap: { prefix: ["swap"], data: { [swapped]: "u32" } },
        },
        functions: { go: { inputs: { n: "u32" }, run: (env, n) => env.publish("Borrow", { term: 9, amount: n }) } },
      });
    const id = sandbox.deploy(pool({}, "amount_in"));
    const monitor = (name, where) => ({ ...payments, id: name, select: { events: [name], addresses: [id] }, where });
    const monitors = [monitor("borrow", "args.amount > 0"), monitor("swap", "args.amount_in > 0")];
    const first = await testDaemon(sandbox, { sinks, monitors });
    const { context, plan: standby } = first.network.monitors;
    await sandbox.confirm(await sandbox.upgrade(id, pool({ term: "u32" }, "sold")));
    await sandbox.call(from, id, "go", [1]);
    await eventually(() => amounts(receiver)).toEqual([1]);
    const notices = () => receiver.accepted().filter(({ json }) => json.type !== "monitor.match");
    await eventually(notices).toMatchObject([{ json: { type: "monitor.spec_outdated", data: { monitor: "swap" } } }]);
    // A replica that takes the source over has a plan from before the upgrade.
    const adopted = await MonitorPlan.compile(context, standby.input, standby);
    const fieldsOf = ({ spec }) => spec.events.flatMap(({ params }) => params.map(({ name }) => name));
    expect([...adopted.onOldSpecs()]).toEqual([["swap", [id]]]);
    expect([...adopted.tracker.oldSpecs.values()].map(fieldsOf)).toEqual([expect.arrayContaining(["amount_in"])]);
    expect(fieldsOf(adopted.tracker.contracts.get(id))).toContain("term");
    await first.stop();

    const second = await testDaemon(sandbox, first.config);
    await sandbox.call(from, id, "go", [2]);
    await eventually(() => [...new Set(amounts(receiver))]).toEqual([1, 2]);
    const body = monitorSchema.parse({ ...monitors[1], id: "new" });
    await expect(second.daemon.change({ kind: "monitors", id: "new", body })).rejects.toThrow("no field amount_in");
  });

  test("stays when the filter does not fit the upgrade, until the filter is mended", async () => {
    const { sandbox, receiver, config, upgrade, call } = await watched("args.old > 0");
    const first = await testDaemon(sandbox, config);
    await upgrade();
    await eventually(() => receiver.requests.map(({ json }) => json.type)).toEqual(["monitor.spec_outdated"]);
    await first.stop();
    const second = await testDaemon(sandbox, first.config);
    await second.reload({ ...first.config, monitors: [{ ...config.monitors[0], where: "args.fresh > 0" }] });
    await call(2);
    await eventually(() => argsOf(receiver)).toEqual([{ fresh: 2 }]);
  });
});
