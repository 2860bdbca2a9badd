import { expect, test } from "vitest";
import { resolveConfig } from "../../src/app/config/resolve-config.js";
import { networkCosts } from "../../src/app/cost/network-costs.js";
import { SqlWorkerStore } from "../../src/store/workers/worker-store.js";
import { runHere } from "../support/cli.js";
import { eventually, localNetwork } from "../support/daemon.js";
import { counter, guarded, testSandbox } from "../support/sandbox.js";
import { tempDir } from "../support/temp-dir.js";
import { DAY, testUpkeep, XLM } from "../support/upkeep.js";

async function setUp() {
  const sandbox = await testSandbox();
  const upkeep = await testUpkeep(sandbox);
  const id = sandbox.deploy(counter);
  await sandbox.call(sandbox.createAccount(), id, "bump", ["a"]);
  const call = {
    network: "local",
    operator: upkeep.operator.publicKey(),
    targetContractId: id,
    functionName: "bump",
    args: ["a"],
  };
  const schedule = { kind: "interval", everyMs: DAY * 1000, timezone: "UTC" };
  const daily = { id: "daily", ...call, trigger: { kind: "time", schedule }, catchUp: "fire-once" };
  const onEvent = {
    id: "on-event",
    ...call,
    trigger: { kind: "event", contractId: id, eventTopic: "bumped" },
    catchUp: "fire-all",
  };
  return { sandbox, id, daily, onEvent, ...upkeep };
}

test("a worker is estimated until it has history, and then costs what it was charged", async () => {
  const { daily, start, close, reports, spent, balance, cost, sent } = await setUp();
  const input = { workers: [daily] };
  const [estimate] = (await cost({}, input)).rows;
  expect([estimate.basis, estimate.callsPerMonth, sent()]).toEqual(["simulation", 30, 0]);
  // A day here is one ledger and brings no rent, so the charge is compared with that of a call which has next to none.
  const often = { ...daily, trigger: { kind: "time", schedule: { ...daily.trigger.schedule, everyMs: 5_000 } } };
  const [{ stroopsPerCall }] = (await cost({}, { workers: [often] })).rows;
  const engine = await start({}, input);
  for (let day = 1; day <= 3; day++) {
    await close(DAY);
    await eventually(sent).toBe(day);
    await close();
    await eventually(() => reports.length).toBe(day);
  }
  await engine.stop();
  expect(Math.abs(stroopsPerCall / (spent() / 3) - 1)).toBeLessThan(0.01);
  const [worker, account] = (await cost({}, input)).rows;
  expect(worker).toMatchObject({ basis: "history", stroopsPerMonth: spent() * 10 });
  expect(account).toMatchObject({ kind: "account", basis: "sum", spendableStroops: balance() - XLM });
  expect(account.daysLeft).toBeCloseTo((balance() - XLM) / (spent() / 3), 0);

  const edited = { ...daily, functionName: "count" };
  expect((await cost({}, { workers: [edited] })).rows[0].basis).toBe("simulation");
});

test("where the rate is unknown there is a call's cost and no total", async () => {
  const { sandbox, daily, onEvent, cost } = await setUp();
  const alone = (await cost({}, { workers: [onEvent] })).rows;
  expect(alone).toMatchObject([
    { stroopsPerCall: expect.any(Number), stroopsPerMonth: null, note: expect.stringContaining("rate is unknown") },
    { kind: "account", basis: "unknown", stroopsPerMonth: null, daysLeft: null },
  ]);
  const feeBump = { sourceAccount: sandbox.createAccount(BigInt(5 * XLM)).publicKey() };
  const broken = { ...daily, id: "broken", targetContractId: sandbox.deploy(guarded), functionName: "boom", args: [] };
  const theirs = { ...daily, id: "theirs", role: "verify", operator: feeBump.sourceAccount, activeFrom: 1 };
  const workers = [
    daily,
    onEvent,
    broken,
    theirs,
    { ...daily, id: "bumped", feeBump: { ...feeBump, maxFeeStroops: XLM } },
  ];
  const backstops = [{ subscriptionId: "cover", workerId: "theirs", tier: "time-insensitive", graceLedgers: 12 }];
  const { rows } = await cost({ anchor: true }, { workers, backstops });
  const of = (id) => rows.find((row) => row.id === id);
  expect(of("broken")).toMatchObject({ basis: "unknown", note: expect.stringContaining("trapped") });
  expect(of("theirs")).toMatchObject({ kind: "backstop", payer: daily.operator, stroopsPerMonth: null });
  expect(of("local")).toMatchObject({ kind: "anchors", stroopsPerCall: 100 });
  expect(of(daily.operator)).toMatchObject({ basis: "partial", stroopsPerMonth: of("daily").stroopsPerMonth });
  expect(of(feeBump.sourceAccount)).toMatchObject({
    spendableStroops: 4 * XLM,
    stroopsPerMonth: of("bumped").stroopsPerMonth,
  });
});

test("it prints CSV and a table, and refuses what it does not know", async () => {
  const { id, operator, cost } = await setUp();
  const settings = { keepAlive: [{ contractId: id }] };
  expect((await cost(settings)).stderr).toContain("--operator");
  const csv = await cost(settings, {}, ["--format", "csv", "--operator", operator.publicKey()]);
  expect(csv.stdout).toMatch(
    /^network,kind,id,payer,basis,callsPerMonth,.*\nlocal,keep-alive,C.*\nlocal,account,G.*\n$/,
  );
  expect((await cost(settings, {}, ["--format", "table"])).stdout).toContain("XLM/MONTH");
  expect(await cost(settings, {}, ["--network", "moon"])).toMatchObject({ code: 2 });
  const mistaken = await cost(settings, {}, ["--operator", operator.secret()]);
  expect([mistaken.code, mistaken.stderr.includes(operator.secret())]).toEqual([2, false]);
});

test("a worker costs nothing while it is paused or ended, and its rent goes to the one that still calls", async () => {
  const { daily, start, cost, configFile } = await setUp();
  const input = { workers: [daily, { ...daily, id: "other", functionName: "count" }] };
  await (await start({}, input)).stop();
  const [running] = (await cost({}, input)).rows;
  const [alone] = (await cost({}, { workers: input.workers.slice(1) })).rows;
  const after = async (order) => {
    expect(await runHere(["worker", order, "daily", "--config", configFile({}, input)])).toMatchObject({ code: 0 });
    return (await cost({}, input)).rows;
  };
  const rest = [alone, { basis: "sum", stroopsPerMonth: alone.stroopsPerMonth }];
  const paused = { stroopsPerMonth: 0, note: expect.stringMatching(/paused; once resumed .* XLM a month/) };
  expect(await after("pause")).toMatchObject([paused, ...rest]);
  expect((await after("resume"))[0]).toEqual(running);
  expect(await after("end")).toMatchObject([{ stroopsPerMonth: 0, note: "it has ended" }, ...rest]);
  expect((await after("start"))[0]).toEqual(running);
});

test("a backstop costs nothing once its worker is paused here or has ended", async () => {
  const { daily, start, cost, configFile, close } = await setUp();
  const own = { workers: [daily] };
  const engine = await start({}, own);
  const [{ activeFrom }] = await new SqlWorkerStore(engine.daemon.context.database).revisions("daily");
  await close();
  await close();
  await engine.stop();
  const backstops = [{ subscriptionId: "cover", workerId: "daily", tier: "time-insensitive", graceLedgers: 12 }];
  const covering = { workers: [{ ...daily, role: "verify", activeFrom }], backstops };
  for (const [order, note] of [
    ["pause", "it is paused"],
    ["end", "it has ended"],
  ]) {
    await runHere(["worker", order, "daily", "--config", configFile({}, own)]);
    expect((await cost({}, covering)).rows).toMatchObject([
      { kind: "backstop", stroopsPerMonth: 0, note: expect.stringContaining(note) },
    ]);
  }
});

test("a buildArgs that throws makes its own row unknown, and no key is quoted", async () => {
  const { sandbox, daily, operator } = await setUp();
  const secret = operator.secret();
  const builders = [() => JSON.parse("boom"), () => [BigInt(secret)], () => Promise.reject(new Error("late"))];
  const broken = builders.map((buildArgs, n) => ({ ...daily, id: `broken-${n}`, args: undefined, buildArgs }));
  const input = { networks: localNetwork(sandbox), workers: [...broken, daily] };
  const resources = await resolveConfig(input, { directory: tempDir() });
  const rows = await networkCosts({ network: "local", settings: resources.networks.local, resources });
  expect(rows).toMatchObject([
    { basis: "unknown", note: expect.stringMatching(/buildArgs.*boom/) },
    { basis: "unknown" },
    { basis: "unknown", note: expect.stringContaining("must return a list") },
    { basis: "simulation" },
    { basis: "partial" },
  ]);
  expect(JSON.stringify(rows)).not.toContain(secret);
});

test("signer.account names the operator, and --operator cannot name another", async () => {
  const { sandbox, id, daily, operator, cost, balance } = await setUp();
  const account = operator.publicKey();
  const settings = { keepAlive: [{ contractId: id }], signer: { command: ["never-run"], account } };
  const { rows, stderr } = await cost(settings);
  expect([rows.at(-1), stderr]).toMatchObject([{ id: account, spendableStroops: balance() - XLM }, ""]);
  const stranger = ["--operator", sandbox.createAccount().publicKey()];
  const refused = { code: 2, stderr: expect.stringContaining(`the operator of local is ${account}`) };
  expect(await cost(settings, {}, stranger)).toMatchObject(refused);
  expect(await cost({}, { workers: [daily] }, stranger)).toMatchObject(refused);
  expect(await cost({}, { workers: [daily] }, ["--operator", account])).toMatchObject({ code: 0 });
});

test("a month is held to the daily budget, and a limit that will stop calls is named", async () => {
  const { daily, cost } = await setUp();
  const trigger = { kind: "time", schedule: { ...daily.trigger.schedule, everyMs: 5_000 } };
  const workers = [{ ...daily, trigger, limits: { dailyFeeStroops: XLM / 10 } }];
  expect((await cost({}, { workers })).rows).toMatchObject([
    { stroopsPerMonth: 3 * XLM, note: expect.stringContaining("dailyFeeStroops of 1000000 will stop it") },
    { kind: "account", stroopsPerMonth: 3 * XLM },
  ]);
  const [capped] = (await cost({ maxFeeStroops: 200 }, { workers: [daily] })).rows;
  expect(capped.note).toContain("over the maxFeeStroops of 200");
});
