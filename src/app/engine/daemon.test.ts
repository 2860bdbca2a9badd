import { nativeToScVal, xdr } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { eventually, localNetwork, testDaemon } from "../../../test/support/daemon.js";
import { testReceiver } from "../../../test/support/receiver.js";
import { counter, deployPayroll, testSandbox } from "../../../test/support/sandbox.js";
import { emitter } from "../../sandbox/index.js";
import { OutboxHistory } from "../../store/notify/outbox-history.js";
import { SqlVerdictStore } from "../../store/verify/verdict-store.js";
import { monitorSchema } from "../../watch/monitors/monitor-schema.js";
import { workerConfigSchema } from "../../workers/definition/worker-schema.js";

const payments = { id: "payments", network: "local", select: { operations: ["payment"] } };
const streams = async ({ daemon }) =>
  (await new OutboxHistory(daemon.context.database).messagesAfter(0, 100)).map(({ stream }) => stream);
const verdicts = async ({ daemon }) =>
  (await new SqlVerdictStore(daemon.context.database).list({ limit: 100 })).items.map(({ status }) => status);

async function setUp() {
  const sandbox = await testSandbox();
  const operator = sandbox.createAccount();
  const payer = sandbox.createAccount();
  const target = sandbox.deploy(counter);
  const source = sandbox.deploy(emitter);
  const onEvent = {
    id: "echo",
    network: "local",
    operator: operator.publicKey(),
    targetContractId: target,
    functionName: "bump",
    trigger: { kind: "event", contractId: source, eventTopic: "ping" },
    catchUp: "fire-all",
  };
  return {
    sandbox,
    operator,
    target,
    onEvent,
    key: { env: { SIDEREAL_OPERATOR_SECRET: operator.secret() } },
    pay: async () => sandbox.confirm(await sandbox.pay(payer, operator.publicKey(), 1n)),
    ping: async () => sandbox.confirm(await sandbox.emit(source, [xdr.ScVal.scvSymbol("ping")], nativeToScVal(1))),
    /** Closes a ledger once the daemon has sent its nth transaction. */
    land: async (sent) => {
      await eventually(() => sandbox.node.count("sendTransaction")).toBeGreaterThanOrEqual(sent);
      await sandbox.closeLedger();
    },
  };
}

test("a program's event worker fires from the monitors' source, and is judged", async () => {
  const { sandbox, onEvent, key, ping, land, target } = await setUp();
  const engine = await testDaemon(sandbox, { workers: [{ ...onEvent, buildArgs: ({ windowId }) => [windowId] }] }, key);
  await ping();
  await land(1);
  await eventually(() => verdicts(engine)).toEqual(["fired"]);
  expect(await sandbox.view(target, "total")).toBe(1);
});

test("a time worker fires while the source is paused, and an unexpected refusal reaches its sink", async () => {
  const { sandbox, operator, key, land } = await setUp();
  const receiver = await testReceiver();
  const { id, firstDue } = await deployPayroll(sandbox, { period: 60, amounts: [5n], funds: 5n });
  const schedule = { kind: "interval", everyMs: 60_000, startAt: firstDue * 1000, timezone: "UTC" };
  const worker = {
    id: "pay",
    network: "local",
    operator: operator.publicKey(),
    targetContractId: id,
    functionName: "disburse",
    catchUp: "fire-all",
  };
  const workers = [{ ...worker, trigger: { kind: "time", schedule }, notDueErrors: [3], notify: ["hook"] }];
  const engine = await testDaemon(sandbox, { sinks: { hook: { type: "webhook", url: receiver.url } }, workers }, key);
  await engine.network.monitors.source.pause();
  await sandbox.closeLedger({ seconds: 60 });
  await land(1);
  await eventually(() => verdicts(engine)).toEqual(["fired"]);
  await sandbox.closeLedger({ seconds: 60 });
  await eventually(() => receiver.requests[0]?.json).toMatchObject({
    type: "worker.rejected",
    data: { worker: "pay", message: expect.stringContaining("InsufficientBalance") },
  });
});

test("a worker of another operator, or one without a key, does not start", async () => {
  const { sandbox, onEvent } = await setUp();
  const workers = [{ ...onEvent, args: ["x"] }];
  await expect(testDaemon(sandbox, { workers })).rejects.toThrow("SIDEREAL_OPERATOR_SECRET");
  const env = { SIDEREAL_OPERATOR_SECRET: sandbox.createAccount().secret() };
  await expect(testDaemon(sandbox, { workers }, { env })).rejects.toThrow("its operator is");
});

test("endpoints of another network, or a start before their history, are refused", async () => {
  const { sandbox } = await setUp();
  const refused = (settings) => testDaemon(sandbox, { networks: localNetwork(sandbox, settings) });
  await expect(refused({ passphrase: "Another" })).rejects.toMatchObject({ code: "wrong_network" });
  await expect(refused({ startLedger: 5 })).rejects.toMatchObject({ code: "start_out_of_range" });
  await expect(refused({ source: "stellar-rcp" })).rejects.toThrow('Did you mean "stellar-rpc"?');
});

test("a reload counts from the next ledger, and a bad one changes nothing", async () => {
  const { sandbox, pay, onEvent, key } = await setUp();
  const engine = await testDaemon(sandbox, { monitors: [payments] }, key);
  const renamed = { ...engine.config, monitors: [{ ...payments, id: "renamed" }] };
  const workers = [{ ...onEvent, functionName: "absent" }];
  await expect(engine.reload({ ...renamed, workers })).rejects.toThrow("absent");
  await expect(engine.reload({ ...renamed, leaseMs: 999 })).rejects.toThrow("leaseMs needs a restart");
  await pay();
  await engine.caughtUp();
  await engine.reload(renamed);
  await pay();
  await eventually(() => streams(engine)).toEqual(["payments", "renamed"]);
});

test("what is stored through one replica counts in the very next ledger that another reads", async () => {
  const { sandbox, pay, ping, land, onEvent, key, target } = await setUp();
  const reader = await testDaemon(sandbox, {}, key);
  await reader.caughtUp();
  const other = await testDaemon(sandbox, reader.config, key);
  await other.daemon.change({ kind: "monitors", id: "payments", body: monitorSchema.parse(payments) });
  await pay();
  await eventually(() => streams(reader)).toEqual(["payments"]);
  await other.daemon.change({
    kind: "workers",
    id: "echo",
    body: workerConfigSchema.parse({ ...onEvent, args: [{ expr: "windowId" }] }),
  });
  await ping();
  await land(1);
  await eventually(() => verdicts(reader)).toEqual(["fired"]);
  expect(await sandbox.view(target, "total")).toBe(1);
});

test("a file cannot drop a sink that a stored monitor uses", async () => {
  const { sandbox } = await setUp();
  const engine = await testDaemon(sandbox, { sinks: { out: { type: "stdout" } } });
  await engine.daemon.change({
    kind: "monitors",
    id: "payments",
    body: monitorSchema.parse({ ...payments, notify: ["out"] }),
  });
  await expect(engine.reload({ ...engine.config, sinks: {} })).rejects.toThrow(
    'monitors/payments: there is no sink "out"',
  );
  await expect(engine.daemon.change({ kind: "sinks", id: "out", body: undefined })).rejects.toMatchObject({
    code: "read_only",
  });
});

test("a change that waits for the RPC holds up no other, and both are kept", async () => {
  const { sandbox, target } = await setUp();
  const { daemon, caughtUp } = await testDaemon(sandbox);
  await caughtUp();
  let answer;
  const answered = new Promise<void>((resolve) => (answer = resolve));
  sandbox.node.faults.onRequest = ({ method }) => (method === "getLedgerEntries" ? answered : undefined);
  const body = monitorSchema.parse({ id: "bumps", network: "local", select: { addresses: [target] } });
  const slow = daemon.change({ kind: "monitors", id: "bumps", body });
  await eventually(() => sandbox.node.count("getLedgerEntries")).toBeGreaterThan(0);
  await daemon.change({ kind: "monitors", id: "payments", body: monitorSchema.parse(payments) });
  const ids = () => daemon.desired.resources.monitors.map(({ id }) => id);
  expect(ids()).toEqual(["payments"]);
  answer();
  await slow;
  expect(ids()).toEqual(["bumps", "payments"]);
});
