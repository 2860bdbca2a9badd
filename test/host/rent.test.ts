import { createHash } from "node:crypto";
import { Address, xdr } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { resolveConfig } from "../../src/app/config/resolve-config.js";
import { inspect } from "../../src/app/health/inspect/inspect.js";
import { deployWasmPayroll, startWasmHost } from "../../src/sandbox/index.js";
import { mayExtendCode } from "../../src/workers/forecast/wasm-imports.js";
import { eventually, localNetwork, testDaemon } from "../support/daemon.js";
import { testReceiver } from "../support/receiver.js";
import { testSandbox } from "../support/sandbox.js";
import { tempDir } from "../support/temp-dir.js";
import { dataKey, wasm } from "./real-host.js";

const DAY = 86_400;
const XLM = 10_000_000;

const codeKey = (code: Uint8Array) =>
  xdr.LedgerKey.contractCode(new xdr.LedgerKeyContractCode({ hash: createHash("sha256").update(code).digest() }));

async function setUp(days: number, rentFactor = 1) {
  const sandbox = await testSandbox({ host: await startWasmHost() });
  const [owner, operator, payee] = Array.from({ length: 3 }, () => sandbox.createAccount());
  const { id, token } = await deployWasmPayroll(sandbox, owner);
  const recipients = [{ address: payee.publicKey(), amount: 100n }];
  await sandbox.call(owner, id, "configure", [owner.publicKey(), token, recipients, days * DAY]);
  await sandbox.call(owner, id, "fund", [owner.publicKey(), 1000n]);
  sandbox.conditions.rentFactor = rentFactor;
  const firstDue = Number(await sandbox.view(id, "next_due"));
  const before = sandbox.balance(payee.publicKey());
  const schedule = { kind: "interval", everyMs: days * DAY * 1000, startAt: firstDue * 1000, timezone: "UTC" };
  const worker = {
    id: "payroll",
    network: "local",
    operator: operator.publicKey(),
    targetContractId: id,
    functionName: "disburse",
    trigger: { kind: "time", schedule },
    activeFrom: sandbox.latest.sequence + 1,
    catchUp: "fire-all",
    notDueErrors: [3],
  };

  const balance = xdr.ScVal.scvVec([xdr.ScVal.scvSymbol("Balance"), new Address(id).toScVal()]);
  const rented = [dataKey(id), codeKey(wasm.payroll), dataKey(token), dataKey(token, balance)];
  /** One ledger stands for the hundreds of thousands in between, so the entries lose that many from their TTL. */
  const pass = (seconds: number) => {
    for (const key of rented) sandbox.entry(key).liveUntil -= Math.round(seconds / 5) - 1;
    return sandbox.closeLedger({ seconds });
  };
  const reachDue = () => pass(firstDue - sandbox.latest.closeTime);

  const check = async (settings = {}, changes = {}) => {
    const input = { networks: localNetwork(sandbox, settings), workers: [{ ...worker, ...changes }] };
    const found = [];
    for await (const one of inspect(await resolveConfig(input, { directory: tempDir() }))) found.push(one);
    return found.filter(({ subject }) => subject === "worker payroll");
  };
  const receiver = await testReceiver();
  const heard = (type) => receiver.requests.flatMap(({ json }) => (json.type === type ? [json.data] : []));
  const reports = [];
  const start = async (settings = {}, input = {}, key = operator) => {
    const config = {
      networks: localNetwork(sandbox, { notify: ["hook"], ...settings }),
      sinks: { hook: { type: "webhook", url: receiver.url } },
      workers: [worker],
      ...input,
    };
    const engine = await testDaemon(sandbox, config, { env: { SIDEREAL_OPERATOR_SECRET: key.secret() } });
    engine.daemon.context.events.on("submission", (report) => reports.push(report));
    return engine;
  };
  const landed = async () => {
    await eventually(() => sandbox.node.count("sendTransaction")).toBeGreaterThan(0);
    await sandbox.closeLedger();
    await eventually(() => reports.at(-1)?.status).toBe("submitted");
    expect(sandbox.balance(payee.publicKey()) - before).toBe(100n);
    return reports.at(-1);
  };
  /** What simulation asks for now, as a check under a cap that is too low tells it. */
  const neededNow = async () => Number(/A fee of (\d+)/.exec((await check({ maxFeeStroops: 200 }))[0].detail)[1]);
  return { sandbox, id, worker, pass, reachDue, check, start, heard, landed, neededNow };
}

const estimateIn = ({ detail }) => Number(/about ([\d.]+) XLM/.exec(detail)[1]) * XLM;

test("a weekly payroll is paid under the default cap, and nobody is alarmed", async () => {
  const { reachDue, check, start, heard, landed } = await setUp(7);
  expect(await check()).toMatchObject([{ status: "ok", detail: expect.stringMatching(/NotDue.*about 0\.6\d+ XLM/) }]);
  await start();
  await reachDue();
  const { fee, feeCharged } = await landed();
  expect(fee).toBeLessThanOrEqual(XLM);
  expect(feeCharged / XLM).toBeCloseTo(0.59, 1);
  expect(heard("worker.fee_forecast")).toEqual([]);
});

test("a backstop pays a weekly payroll under the default cap too", async () => {
  const { sandbox, worker, reachDue, start, landed } = await setUp(7);
  const workers = [{ ...worker, role: "verify", latencyBoundLedgers: 1, graceLedgers: 1 }];
  const backstops = [{ subscriptionId: "cover", workerId: "payroll", tier: "time-insensitive", graceLedgers: 1 }];
  await start({}, { workers, backstops }, sandbox.createAccount());
  await reachDue();
  await sandbox.closeLedgers(4);
  expect(await landed()).toMatchObject({ subscriptionId: "cover" });
});

test("a monthly payroll is announced a month ahead, once, and is paid under the cap that was suggested", async () => {
  const { sandbox, pass, reachDue, check, start, heard, landed, neededNow } = await setUp(30);
  const [, warning] = await check();
  expect(warning).toMatchObject({ status: "warning", detail: expect.stringMatching(/will not fit.*maxFeeStroops/) });

  const first = await start();
  await eventually(() => heard("worker.fee_forecast")).toHaveLength(1);
  const [{ estimateStroops, suggestedStroops, message }] = heard("worker.fee_forecast");
  for (const text of [message, warning.detail]) expect(text).toContain(`maxFeeStroops to ${suggestedStroops}`);
  for (let day = 0; day < 3; day++) {
    const simulations = sandbox.node.count("simulateTransaction");
    await pass(DAY);
    await eventually(() => sandbox.node.count("simulateTransaction")).toBeGreaterThan(simulations);
  }
  const [, later] = await check();
  await first.stop();

  await reachDue();
  const needed = await neededNow();
  for (const estimate of [estimateStroops, estimateIn(warning), estimateIn(later)]) {
    expect(Math.abs(estimate / needed - 1)).toBeLessThan(0.02);
  }
  await start({ maxFeeStroops: suggestedStroops }, { store: first.config.store });
  const { feeCharged } = await landed();
  expect(feeCharged / XLM).toBeCloseTo(2.51, 1);
  expect(heard("worker.fee_forecast")).toHaveLength(1);
});

test("the estimate follows the network's rate of rent", async () => {
  const { reachDue, check, neededNow } = await setUp(1, 12);
  const [, warning] = await check();
  await reachDue();
  const needed = await neededNow();
  expect(Math.abs(estimateIn(warning) / needed - 1)).toBeLessThan(0.02);
});

test("a contract that never extends its TTL costs no rent until it is archived, and then its restoring", async () => {
  const sandbox = await testSandbox({ host: await startWasmHost() });
  const operator = sandbox.createAccount();
  const id = await sandbox.deployWasm(operator, wasm.probe);
  expect([mayExtendCode(Buffer.from(wasm.probe)), mayExtendCode(Buffer.from(wasm.payroll))]).toEqual([false, true]);
  const check = async (days: number, settings = {}) => {
    const schedule = {
      kind: "interval",
      everyMs: days * DAY * 1000,
      startAt: sandbox.latest.closeTime * 1000,
      timezone: "UTC",
    };
    const worker = {
      id: "w",
      network: "local",
      operator: operator.publicKey(),
      targetContractId: id,
      functionName: "ping",
    };
    const workers = [{ ...worker, trigger: { kind: "time", schedule }, catchUp: "fire-once" }];
    const config = await resolveConfig(
      { networks: localNetwork(sandbox, settings), workers },
      { directory: tempDir() },
    );
    const found = [];
    for await (const one of inspect(config)) found.push(one);
    return found.find(({ subject }) => subject === "worker w");
  };
  // A new entry lives for seven days.
  expect(estimateIn(await check(6))).toBeLessThan(30_000);
  const late = await check(30);
  expect(late.detail).toContain("restoring entries that will have been archived");

  sandbox.archive(id);
  const needed = Number(/A fee of (\d+)/.exec((await check(30, { maxFeeStroops: 200 })).detail)[1]);
  expect(Math.abs(estimateIn(late) / needed - 1)).toBeLessThan(0.02);
});
