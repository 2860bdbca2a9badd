import { expect, test } from "vitest";
import { eventually, localNetwork, testDaemon } from "../../../test/support/daemon.js";
import { testReceiver } from "../../../test/support/receiver.js";
import { counter, deployPayroll, testSandbox } from "../../../test/support/sandbox.js";
import { tempDir } from "../../../test/support/temp-dir.js";
import { resolveConfig } from "../config/resolve-config.js";
import { inspect } from "./inspect/inspect.js";

const DAY = 86_400;

/** A payroll that is due in 30 days, when it will need about 0.06 XLM. */
async function setUp() {
  const sandbox = await testSandbox();
  const operator = sandbox.createAccount();
  const { id, firstDue } = await deployPayroll(sandbox, { period: 30 * DAY });
  const schedule = { kind: "interval", everyMs: 30 * DAY * 1000, startAt: firstDue * 1000, timezone: "UTC" };
  const worker = {
    id: "pay",
    network: "local",
    operator: operator.publicKey(),
    targetContractId: id,
    functionName: "disburse",
    trigger: { kind: "time", schedule },
    catchUp: "fire-all",
    notDueErrors: [3],
  };
  const receiver = await testReceiver();
  const heard = (type) => receiver.requests.flatMap(({ json }) => (json.type === type ? [json.data] : []));
  const configOf = (workers, settings, more) => ({
    networks: localNetwork(sandbox, { notify: ["hook"], ...settings }),
    sinks: { hook: { type: "webhook", url: receiver.url } },
    workers,
    ...more,
  });
  const start = (workers, settings = {}, more = {}) =>
    testDaemon(sandbox, configOf(workers, settings, more), { env: { SIDEREAL_OPERATOR_SECRET: operator.secret() } });
  const warnings = async (workers, settings = {}, more = {}) => {
    const found = [];
    const config = await resolveConfig(configOf(workers, settings, more), { directory: tempDir() });
    for await (const one of inspect(config)) if (one.subject === "worker pay" && one.status !== "ok") found.push(one);
    return found.map(({ detail }) => detail);
  };
  const simulations = () => sandbox.node.count("simulateTransaction");
  return { sandbox, operator, worker, heard, start, warnings, simulations };
}

test("check names each limit that is too low for the next call", async () => {
  const { operator, worker, warnings } = await setUp();
  const feeBump = { sourceAccount: operator.publicKey(), maxFeeStroops: 100_000 };
  expect(await warnings([worker])).toEqual([]);
  expect(await warnings([{ ...worker, feeBump }])).toEqual([
    expect.stringMatching(/cap of 100000 stroops. Raise the worker's feeBump.maxFeeStroops to \d+$/),
  ]);
  expect(await warnings([{ ...worker, feeBump }], { maxFeeStroops: 200_000 })).toEqual([
    expect.stringContaining("the network's maxFeeStroops and the worker's feeBump.maxFeeStroops"),
  ]);
  expect(await warnings([{ ...worker, limits: { dailyFeeStroops: 100_000 } }])).toEqual([
    expect.stringContaining("daily budget of 100000 stroops. Raise the worker's limits.dailyFeeStroops"),
  ]);
});

test("a monthly cron is estimated by the month before its due time, however near that is", async () => {
  const { sandbox, worker, warnings } = await setUp();
  await sandbox.closeLedger({ seconds: 29 * DAY });
  const cron = (expression) => [
    { ...worker, trigger: { kind: "time", schedule: { kind: "cron", expression, timezone: "UTC" } } },
  ];
  expect(await warnings(cron("0 0 31 * *"), { maxFeeStroops: 200_000 })).toEqual([
    expect.stringContaining("The call due 2026-01-31T00:00:00.000Z"),
  ]);
  expect(await warnings(cron("0 0 * * *"), { maxFeeStroops: 200_000 })).toEqual([]);
});

test("another operator's worker is estimated only if it is backstopped", async () => {
  const { worker, warnings, start, heard } = await setUp();
  const watched = [{ ...worker, role: "verify" }];
  const backstops = [{ subscriptionId: "cover", workerId: "pay", tier: "time-insensitive", graceLedgers: 12 }];
  const low = { maxFeeStroops: 100_000 };
  expect(await warnings(watched, low)).toEqual([]);
  expect(await warnings(watched, low, { backstops })).toHaveLength(1);
  await start(watched, low, { backstops });
  await eventually(() => heard("worker.fee_forecast")).toMatchObject([{ worker: "pay", capStroops: 100_000 }]);
});

test("workers that call one function share a simulation and a notice, which a restart does not repeat", async () => {
  const { sandbox, worker, start, heard, simulations } = await setUp();
  const workers = Array.from({ length: 300 }, (_, index) => ({ ...worker, id: `pay-${index}` }));
  const engine = await start(workers, { maxFeeStroops: 100_000 });
  await eventually(() => heard("worker.fee_forecast")).toMatchObject([{ worker: "pay-0", workers: 300 }]);
  await sandbox.closeLedger({ seconds: DAY / 2 });
  await engine.caughtUp();
  await engine.stop();
  expect(simulations()).toBe(1);

  const added = { ...worker, id: "tick", targetContractId: sandbox.deploy(counter), functionName: "tick" };
  await start([...workers, added], { maxFeeStroops: 100_000 }, { store: engine.config.store });
  await eventually(() => heard("worker.fee_forecast").map((data) => data.worker)).toEqual(["pay-0", "tick"]);
});

test("at most five contracts are looked at in a ledger", async () => {
  const { sandbox, worker, start, heard, simulations } = await setUp();
  const ticker = (index) => ({ id: `w${index}`, targetContractId: sandbox.deploy(counter), functionName: "tick" });
  const workers = Array.from({ length: 7 }, (_, index) => ({ ...worker, ...ticker(index) }));
  await start(workers, { maxFeeStroops: 100_000 });
  await eventually(() => heard("worker.fee_forecast")).toHaveLength(5);
  expect(simulations()).toBe(5);
  await sandbox.closeLedger();
  await eventually(() => heard("worker.fee_forecast")).toHaveLength(7);
});

test("an estimate that cannot be made is said to be unknown, and is made once it can be", async () => {
  const { sandbox, worker, warnings, start, heard, simulations } = await setUp();
  const { host } = Reflect.get(sandbox, "chain");
  const { rentRates } = host;
  host.rentRates = undefined;
  expect(await warnings([worker])).toEqual([expect.stringMatching(/maxFeeStroops is not known: .*settings for rent/)]);

  const engine = await start([worker], { maxFeeStroops: 100_000 });
  const lookAgain = async () => {
    const before = simulations();
    await sandbox.closeLedger({ seconds: 600 });
    await eventually(simulations).toBeGreaterThan(before);
  };
  await eventually(simulations).toBe(2);
  for (let look = 0; look < 4; look++) await lookAgain();
  await engine.caughtUp();
  host.rentRates = rentRates;
  await sandbox.closeLedger({ seconds: 600 });
  await eventually(() => heard("worker.fee_forecast")).toHaveLength(1);
  await eventually(() => heard("operator.fee_unknown")).toHaveLength(1);
});

test("after a call, the estimate counts all that the call touched", async () => {
  const { sandbox, worker, start, heard } = await setUp();
  const { submitter } = (await start([worker])).network.workers;
  await sandbox.closeLedger({ seconds: 30 * DAY });
  await eventually(() => sandbox.node.count("sendTransaction")).toBe(1);
  await sandbox.closeLedger();
  await eventually(() => submitter.lastCall(worker.targetContractId, "disburse")).toBeDefined();
  sandbox.conditions.rentFactor = 100;
  const look = async () => {
    await sandbox.closeLedger({ seconds: DAY });
    return heard("worker.fee_forecast");
  };
  await expect
    .poll(look, { interval: 500, timeout: 10_000 })
    .toMatchObject([{ message: expect.stringContaining("XLM, rent included") }]);
});

test("the padding is trimmed to fit a fee account's cap", async () => {
  const { sandbox, operator, worker, start } = await setUp();
  const ticker = { ...worker, targetContractId: sandbox.deploy(counter), functionName: "tick" };
  const { submitter } = (await start([])).network.workers;
  const send = async (changes) => {
    const sent = sandbox.node.count("sendTransaction");
    const outcome = submitter.submit({ ...ticker, buildArgs: () => [], ...changes });
    await eventually(() => sandbox.node.count("sendTransaction")).toBeGreaterThan(sent);
    await sandbox.closeLedger();
    return outcome;
  };
  await send({});
  const maxFeeStroops = Math.floor((await send({})).fee.simulatedResourceFeeStroops * 1.2);
  const { status, fee } = await send({ feeBump: { sourceAccount: operator.publicKey(), maxFeeStroops } });
  expect(status).toBe("submitted");
  expect(fee.totalStroops).toBeLessThanOrEqual(maxFeeStroops);
  expect(fee.resourceFeeStroops).toBeGreaterThan(fee.simulatedResourceFeeStroops);
});
