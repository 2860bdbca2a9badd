import { Address, xdr } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { deployWasmPayroll, startWasmHost } from "../../src/sandbox/index.js";
import { eventually } from "../support/daemon.js";
import { testSandbox } from "../support/sandbox.js";
import { DAY, keysOf, testUpkeep, XLM } from "../support/upkeep.js";
import { dataKey, wasm } from "./real-host.js";

async function withProbe() {
  const sandbox = await testSandbox({ host: await startWasmHost() });
  const id = await sandbox.deployWasm(sandbox.createAccount(), wasm.probe);
  return { sandbox, id, keys: keysOf(sandbox, id), ...(await testUpkeep(sandbox)) };
}

async function withPayroll(days: number) {
  const sandbox = await testSandbox({ host: await startWasmHost() });
  const [owner, payee] = [sandbox.createAccount(), sandbox.createAccount()];
  const { id, token } = await deployWasmPayroll(sandbox, owner);
  await sandbox.call(owner, id, "configure", [
    owner.publicKey(),
    token,
    [{ address: payee.publicKey(), amount: 100n }],
    days * DAY,
  ]);
  await sandbox.call(owner, id, "fund", [owner.publicKey(), 1000n]);
  const upkeep = await testUpkeep(sandbox);
  const firstDue = Number(await sandbox.view(id, "next_due"));
  const schedule = { kind: "interval", everyMs: days * DAY * 1000, startAt: firstDue * 1000, timezone: "UTC" };
  const call = {
    operator: upkeep.operator.publicKey(),
    targetContractId: id,
    functionName: "disburse",
    notDueErrors: [3],
  };
  const workers = [
    { id: "payroll", network: "local", ...call, trigger: { kind: "time", schedule }, catchUp: "fire-all" },
  ];
  const held = xdr.ScVal.scvVec([xdr.ScVal.scvSymbol("Balance"), new Address(id).toScVal()]);
  const keys = [...keysOf(sandbox, id), dataKey(token), dataKey(token, held)];
  const before = sandbox.balance(payee.publicKey());
  const reachDue = () => upkeep.pass(firstDue - sandbox.latest.closeTime, keys);
  const pay = async () => {
    const sent = upkeep.sent();
    await reachDue();
    await eventually(upkeep.sent).toBeGreaterThan(sent);
    await upkeep.close();
    await eventually(() => upkeep.reports.at(-1)?.status).toBe("submitted");
  };
  return {
    sandbox,
    id,
    keys,
    workers,
    reachDue,
    pay,
    paid: () => sandbox.balance(payee.publicKey()) - before,
    ...upkeep,
  };
}

test("a contract that never extends itself outlives its TTL, for what check said that it would cost", async () => {
  const { id, keys, start, untilQuiet, pass, daysLeft, spent, check, heard } = await withProbe();
  const settings = { keepAlive: [{ contractId: id }] };
  expect(daysLeft(id)).toBeCloseTo(7, 1);
  const { detail } = (await check(settings)).find(({ subject }) => subject === `keepAlive ${id}`);
  const [now, daily] = [...detail.matchAll(/about ([\d.]+) XLM/g)].map(([, xlm]) => Number(xlm) * XLM);
  await start(settings);
  await untilQuiet();
  const first = spent();
  expect(first / now).toBeCloseTo(1, 1);
  for (let step = 0; step < 2; step++) {
    await pass(20 * DAY, keys);
    await untilQuiet();
    expect(daysLeft(id)).toBeGreaterThanOrEqual(30);
  }
  expect((spent() - first) / (40 * daily)).toBeCloseTo(1, 1);
  expect(heard()).toEqual([]);
});

test("an archived contract is restored, and then extended", async () => {
  const { sandbox, id, start, untilQuiet, daysLeft } = await withProbe();
  sandbox.archive(id);
  await start({ keepAlive: [{ contractId: id, belowDays: 10 }] });
  await untilQuiet();
  expect(daysLeft(id)).toBeGreaterThanOrEqual(10);
});

test("without keepAlive, a monthly payroll is not paid under the default cap", async () => {
  const { workers, start, reachDue, untilQuiet, reports, paid, spent } = await withPayroll(30);
  await start({}, { workers });
  await reachDue();
  await eventually(() => reports.at(0)).toMatchObject({ reason: expect.stringContaining("over the cap of 10000000") });
  await untilQuiet();
  expect([paid(), spent()]).toEqual([0n, 0]);
});

test("with keepAlive, a monthly payroll is paid under the default cap, and the month costs what cost said", async () => {
  const { id, keys, workers, start, pass, pay, untilQuiet, reports, paid, spent, heard, check, cost } =
    await withPayroll(30);
  const settings = { keepAlive: [{ contractId: id, belowDays: 30 }] };
  const findings = await check(settings, { workers });
  expect(findings.filter(({ status, subject }) => status !== "ok" && subject !== "key")).toEqual([]);
  const { rows } = await cost(settings, { workers });
  await start(settings, { workers });
  for (const days of [14, 14]) {
    await pass(days * DAY, keys);
    await untilQuiet();
  }
  await pay();
  expect(paid()).toBe(100n);
  expect(reports.at(-1).fee).toBeLessThan(XLM / 2);
  expect(Math.abs(rows.at(-1).stroopsPerMonth / spent() - 1)).toBeLessThan(0.02);
  expect([...heard(), ...heard("worker.fee_forecast")]).toEqual([]);
});

test("cost foretells what a weekly payroll is charged", async () => {
  const { workers, start, pay, spent, cost } = await withPayroll(7);
  const [row] = (await cost({}, { workers })).rows;
  await start({}, { workers });
  await pay();
  expect(Math.abs(row.stroopsPerCall / spent() - 1)).toBeLessThan(0.02);
});

test("cost foretells what a call that pays no rent is charged", async () => {
  const { id, operator, start, close, sent, spent, cost } = await withProbe();
  const call = { operator: operator.publicKey(), targetContractId: id, functionName: "ping", catchUp: "fire-once" };
  const trigger = { kind: "time", schedule: { kind: "interval", everyMs: 60_000, timezone: "UTC" } };
  const workers = [{ id: "ping", network: "local", ...call, trigger }];
  const [row] = (await cost({}, { workers })).rows;
  await start({}, { workers });
  await close(60);
  await eventually(sent).toBe(1);
  await close(1);
  expect(row.basis).toBe("simulation");
  expect(Math.abs(row.stroopsPerCall / spent() - 1)).toBeLessThan(0.06);
});
