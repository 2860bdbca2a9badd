import { expect, test } from "vitest";
import { eventually } from "../support/daemon.js";
import { counter, guarded, testSandbox } from "../support/sandbox.js";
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
