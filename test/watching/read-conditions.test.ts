import { Asset, Keypair, Operation } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { ContractError, defineContract } from "../../src/sandbox/index.js";
import { eventually } from "../support/daemon.js";
import { testPagerDuty } from "../support/pagerduty.js";
import { stage } from "./stage.js";

const gauge = defineContract({
  errors: { Broken: 7 },
  functions: {
    set: { inputs: { level: "i128" }, run: (env, level) => env.set("Level", level) },
    put: { inputs: { who: "address", amount: "i128" }, run: (env, who, amount) => env.set(["Debt", who], amount) },
    level: {
      output: "i128",
      run(env) {
        if (env.get("Level") < 0n) throw new ContractError(7);
        return env.get("Level") ?? 0n;
      },
    },
  },
});

/** Waits until a monitor has been read as of the latest ledger. */
const readNow = (api, sandbox, id = "m") =>
  eventually(async () => (await api.status(id)).reading?.ledger).toBe(sandbox.latest.sequence);

async function gaugeStage() {
  const staged = await stage();
  const contractId = staged.sandbox.deploy(gauge);
  const set = (level) => staged.sandbox.call(staged.payer, contractId, "set", [BigInt(level)]);
  await set(100);
  const low = staged.monitor({ read: { contractId, functionName: "level" }, when: "result < 10", everyLedgers: 1 });
  return { ...staged, contractId, set, low };
}

test("a view call alarms once while its test holds, across a restart", async () => {
  const { sandbox, set, low, alerts, start } = await gaugeStage();
  const first = await start({ monitors: [low] });
  await readNow(first, sandbox);
  await set(5);
  await readNow(first, sandbox);
  await first.drained();
  await first.stop();
  await set(4);
  const second = await start(first.config);
  await readNow(second, sandbox);
  await set(10);
  await eventually(alerts).toMatchObject([
    {
      type: "monitor.alarm",
      data: { condition: "read", result: "5", message: "result < 10 is true: the result is 5" },
    },
    { type: "monitor.resolved", data: { result: "10" } },
  ]);
});

test("a restart on a node that lags does not end an alarm with an older value", async () => {
  const { sandbox, set, low, types, start } = await gaugeStage();
  await sandbox.closeLedgers(6);
  await set(5);
  const first = await start({ monitors: [low] });
  await eventually(types).toEqual(["alarm"]);
  await first.stop();
  sandbox.node.faults.lag = 3;
  const second = await start(first.config);
  await eventually(async () => (await second.status()).reading?.result).toBe("100");
  expect((await second.status()).alarms).toHaveLength(1);
  await second.drained();
  expect(types()).toEqual(["alarm"]);
});

test("an alarm that ends and begins again within one ledger is sent again", async () => {
  const { set, low, types, start } = await gaugeStage();
  await set(5);
  const api = await start({});
  await api.post("/v1/monitors", low);
  await eventually(types).toEqual(["alarm"]);
  await api.put("/v1/monitors/m", { ...low, when: "result < 20" });
  await eventually(types).toEqual(["alarm", "resolved", "alarm"]);
});

test("a change from absentFor to read leaves the new incident open", async () => {
  const { set, low, monitor, start } = await gaugeStage();
  const pager = await testPagerDuty();
  await set(5);
  const api = await start({ sinks: { hook: pager.settings } });
  await api.post("/v1/monitors", monitor({ select: { events: ["ping"] }, absentFor: "5s" }));
  await api.close();
  await api.close();
  await eventually(() => pager.pages).toBe(1);
  await api.put("/v1/monitors/m", low);
  await eventually(() => pager.pages).toBe(2);
  await api.close();
  await eventually(() => [...pager.open.values()].map(({ payload }) => payload.summary)).toEqual([
    expect.stringContaining("result < 10"),
  ]);
});

test("simulations that hang show as a failure, and hold up no other read", async () => {
  const { sandbox, payee, low, types, monitor, start } = await gaugeStage();
  const rich = monitor({
    id: "rich",
    read: { balance: payee },
    when: `result > ${sandbox.balance(payee)}`,
    everyLedgers: 1,
  });
  const api = await start({ monitors: [low, rich] });
  await readNow(api, sandbox);
  sandbox.node.faults.onRequest = ({ method }) => (method === "simulateTransaction" ? { hang: true } : undefined);
  await api.close();
  await readNow(api, sandbox, "rich");
  sandbox.fund(payee, 1n);
  await api.close();
  await eventually(types).toEqual(["alarm"]);
  expect((await api.status()).readError).toBeUndefined();
  await expect.poll(async () => (await api.status()).readError, { timeout: 40_000 }).toMatch(/did not answer/);
});

test("a read that fails is told once, and leaves the alarm as it was", async () => {
  const { sandbox, set, low, types, alerts, start } = await gaugeStage();
  await set(5);
  const api = await start({ monitors: [low] });
  await eventually(types).toEqual(["alarm"]);
  await set(-1);
  await eventually(types).toEqual(["alarm", "read_failed"]);
  expect(alerts()[1].data.message).toMatch(/#7\): Broken/);
  await set(-2);
  expect(await api.status()).toMatchObject({ alarms: [{}], readError: expect.stringContaining("#7") });
  await set(6);
  await readNow(api, sandbox);
  await eventually(types).toEqual(["alarm", "read_failed", "read_recovered"]);
  expect((await api.status()).readError).toBeUndefined();
});

test("deleting a monitor whose read fails ends that trouble too", async () => {
  const { set, low, types, start } = await gaugeStage();
  await set(-1);
  const api = await start({});
  await api.post("/v1/monitors", low);
  await eventually(types).toEqual(["read_failed"]);
  await api.delete("/v1/monitors/m");
  await eventually(types).toEqual(["read_failed", "read_recovered"]);
});

test("a node that cannot read state is shown at once, and told of when that lasts", async () => {
  const { sandbox, payee, types, monitor, start } = await stage();
  const api = await start({ monitors: [monitor({ read: { balance: payee }, when: "result < 10", everyLedgers: 1 })] });
  await readNow(api, sandbox);
  sandbox.node.faults.coreAway = true;
  await api.close();
  await eventually(async () => (await api.status()).readError).toMatch(/captive core/);
  expect(types()).toEqual([]);
  await api.close(12);
  await eventually(types).toEqual(["read_failed"]);
});

test("stored values, lifetimes and balances are read, all in one request", async () => {
  const { sandbox, payer, payee, contractId, monitor, start } = await gaugeStage();
  const usd = new Asset("USD", sandbox.createAccount().publicKey());
  const asset = `USD:${usd.getIssuer()}`;
  const token = sandbox.deployAsset(usd);
  sandbox.deployAsset();
  await sandbox.confirm(await sandbox.send(payer, [Operation.changeTrust({ asset: usd })]));
  sandbox.fund(payer.publicKey(), 55n, usd);
  sandbox.fund(contractId, 66n, usd);
  await sandbox.call(payer, contractId, "put", [payee, 77n]);
  const reads = {
    lumens: [{ balance: payee }, `${sandbox.balance(payee)}`],
    line: [{ balance: payer.publicKey(), asset }, "55"],
    held: [{ balance: contractId, asset }, "66"],
    none: [{ balance: contractId }, "0"],
    name: [{ contractId, key: "Level" }, "100"],
    pair: [{ contractId, key: ["Debt", { string: payee }] }, "77"],
    typed: [
      { contractId: token, key: ["Balance", contractId] },
      { amount: "66", authorized: true, clawback: false },
    ],
    instance: [{ contractId: token, key: "Admin" }, usd.getIssuer()],
    absent: [{ contractId, key: "Nothing" }, null],
  };
  const asked = [];
  sandbox.node.faults.onRequest = ({ method, params }) => {
    if (method === "getLedgerEntries") asked.push(params.keys);
  };
  const api = await start({
    monitors: Object.entries(reads).map(([id, [read]]) => monitor({ id, read, when: "result == null" })),
  });
  await readNow(api, sandbox, "absent");
  for (const [id, [, expected]] of Object.entries(reads))
    expect([id, (await api.status(id)).reading?.result]).toEqual([id, expected]);
  expect(asked).toHaveLength(1);
  expect(new Set(asked[0]).size).toBe(asked[0].length);
});

test("a contract's lifetime counts down, and is 0 once it is archived", async () => {
  const { sandbox, contractId, types, monitor, start } = await gaugeStage();
  const api = await start({
    monitors: [monitor({ read: { ttl: contractId }, when: "result < 100", everyLedgers: 1 })],
  });
  await readNow(api, sandbox);
  const before = (await api.status()).reading.result;
  await api.close(7);
  await readNow(api, sandbox);
  expect([before > 107, (await api.status()).reading.result]).toEqual([true, before - 7]);
  sandbox.archive(contractId);
  await api.close();
  await eventually(types).toEqual(["alarm"]);
  expect((await api.status()).reading.result).toBe(0);
});

test("what the chain does not have is a failure, and never a quiet false", async () => {
  const { contractId, payee, alerts, monitor, start } = await gaugeStage();
  const nobody = Keypair.random().publicKey();
  await start({
    monitors: [
      monitor({ id: "a", read: { contractId, key: "Levle" }, when: 'result == "null"' }),
      monitor({ id: "b", read: { balance: nobody }, when: "result < 1" }),
      monitor({ id: "c", read: { balance: payee, asset: `USD:${nobody}` }, when: "result < 1" }),
      monitor({ id: "d", read: { balance: contractId, asset: `USD:${nobody}` }, when: "result > 1" }),
    ],
  });
  await eventually(() => alerts().map(({ data }) => data.message.split(": ")[1])).toEqual([
    `${contractId} stores nothing under that key`,
    `There is no account ${nobody}`,
    `${payee} has no trustline for USD:${nobody}`,
    expect.stringContaining("The asset has no contract"),
  ]);
});

test("a read takes its turn every twelve ledgers unless told otherwise", async () => {
  const { sandbox, low, start } = await gaugeStage();
  await sandbox.closeLedgers(12 - (sandbox.latest.sequence % 12));
  const api = await start({
    monitors: [
      { ...low, everyLedgers: undefined },
      { ...low, id: "often" },
    ],
  });
  await readNow(api, sandbox);
  const first = sandbox.latest.sequence;
  await api.close(11);
  await readNow(api, sandbox, "often");
  expect((await api.status()).reading.ledger).toBe(first);
  await api.close();
  await readNow(api, sandbox);
});

test("a read that does not fit its contract is refused, and a dry run says what it gives", async () => {
  const { contractId, low, start } = await gaugeStage();
  const api = await start({});
  const reasonFor = async (fields) => (await api.post("/v1/monitors", { ...low, ...fields })).body.error?.message;
  expect(await reasonFor({ read: { contractId, functionName: "levle" } })).toMatch(
    /no function levle; the nearest is level/,
  );
  expect(await reasonFor({ read: { contractId, functionName: "level", args: [1] } })).toMatch(/level/);
  expect(await reasonFor({ when: "result.amount < 10" })).toMatch(/amount/);
  expect(await reasonFor({ when: undefined })).toMatch(/needs a when/);
  expect(await reasonFor({ read: { contractId, key: 5 } })).toMatch(/names its type/);
  expect(await reasonFor({ read: { contractId, function: "level" } })).toMatch(/functionName/);
  const { body } = await api.post("/v1/dry-runs", { monitor: low });
  expect(body.warnings).toEqual(["result < 10 is false: the result is 100"]);
});
