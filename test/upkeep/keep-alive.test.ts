import { StrKey } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { defineContract } from "../../src/sandbox/index.js";
import { eventually } from "../support/daemon.js";
import { counter, testSandbox } from "../support/sandbox.js";
import { DAY, keysOf, testUpkeep, XLM } from "../support/upkeep.js";

/** At this rate the counter's rent is of the order of a real contract's, and outweighs a transaction's own fee. */
const RENT_FACTOR = 100;

async function setUp(item = {}) {
  const sandbox = await testSandbox();
  const id = sandbox.deploy(counter);
  sandbox.conditions.rentFactor = RENT_FACTOR;
  const upkeep = await testUpkeep(sandbox);
  const keepAlive = [{ contractId: id, belowDays: 10, ...item }];
  const landed = () => Number(sandbox.sequence(upkeep.operator.publicKey()) & 0xffffffffn);
  return { sandbox, id, keys: keysOf(sandbox, id), keepAlive, landed, ...upkeep };
}

test("an extension that is over the cap is made in slices under it", async () => {
  const { id, keepAlive, start, close, untilQuiet, daysLeft, spent, landed, heard } = await setUp();
  const maxFeeStroops = XLM / 5;
  await start({ keepAlive, maxFeeStroops });
  await close();
  expect(spent()).toBeLessThanOrEqual(maxFeeStroops);
  await untilQuiet();
  expect(daysLeft(id)).toBeGreaterThan(9.99);
  expect(spent()).toBeGreaterThan(maxFeeStroops);
  expect(spent()).toBeLessThanOrEqual(landed() * maxFeeStroops);
  expect(heard()).toEqual([]);
});

test("two replicas pay for one extension once", async () => {
  const { id, keepAlive, start, untilQuiet, daysLeft, landed } = await setUp({ dailyFeeStroops: 50 * XLM });
  const settings = { keepAlive, maxFeeStroops: 50 * XLM };
  await Promise.all([start(settings), start(settings)]);
  await untilQuiet();
  expect([landed(), daysLeft(id) > 10]).toEqual([1, true]);
});

test("the budget holds across a restart, is told of, and starts again the next day", async () => {
  const dailyFeeStroops = XLM / 2;
  const { keepAlive, start, untilQuiet, close, spent, heard } = await setUp({ belowDays: 100, dailyFeeStroops });
  const first = await start({ keepAlive });
  await untilQuiet();
  await eventually(heard).toMatchObject([{ cause: "budget", message: expect.stringContaining("left today") }]);
  const today = spent();
  expect(today).toBeGreaterThan(dailyFeeStroops * 0.8);
  expect(today).toBeLessThanOrEqual(dailyFeeStroops);
  await first.stop();
  await start({ keepAlive });
  await untilQuiet();
  expect(spent()).toBe(today);
  await close(DAY);
  await close();
  expect(spent()).toBeGreaterThan(today);
});

test("an upgrade to huge code spends no more than its contract's budget, and takes none from another", async () => {
  const { sandbox, id, start, untilQuiet, spent, heard, daysLeft } = await setUp();
  const functions = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`function_number_${n}`, { run() {} }]));
  sandbox.conditions.rentFactor = 1;
  await sandbox.confirm(await sandbox.upgrade(id, defineContract({ functions })));
  const other = sandbox.deployAsset();
  sandbox.conditions.rentFactor = RENT_FACTOR;
  await start({ keepAlive: [id, other].map((contractId) => ({ contractId, belowDays: 8, dailyFeeStroops: XLM })) });
  await untilQuiet();
  expect(daysLeft(other)).toBeGreaterThan(8);
  expect(spent()).toBeLessThanOrEqual(2 * XLM);
  await eventually(() => heard().map((data) => [data.id, data.cause])).toEqual([
    [id, "rent"],
    [id, "budget"],
  ]);
});

test("the operator is not taken below lowBalanceStroops", async () => {
  const { keepAlive, start, untilQuiet, balance, spent, heard } = await setUp({ belowDays: 100 });
  // An account's reserve is 1 XLM.
  const lowBalanceStroops = balance() - XLM - XLM / 4;
  await start({ keepAlive, lowBalanceStroops });
  await untilQuiet();
  expect(spent()).toBeGreaterThan(0);
  expect(spent()).toBeLessThanOrEqual(XLM / 4);
  await eventually(heard).toMatchObject([{ cause: "balance" }]);
});

test("a cap too small for any slice, a missing contract and a missing key are told, by check too", async () => {
  const { id, keepAlive, start, heard, check, sent } = await setUp();
  const missing = StrKey.encodeContract(Buffer.alloc(32, 7));
  const settings = { keepAlive: [...keepAlive, { contractId: missing }], maxFeeStroops: 1_000 };
  expect((await check(settings)).filter(({ status }) => status === "error")).toMatchObject([
    { subject: `keepAlive ${id}`, detail: expect.stringContaining("Raise the network's maxFeeStroops") },
    { subject: `keepAlive ${missing}`, detail: expect.stringContaining("does not have the contract") },
  ]);
  const first = await start(settings);
  await eventually(heard).toMatchObject([
    { id, cause: "fee_cap", daysLeft: 7 },
    { id: missing, cause: "missing" },
  ]);
  await first.stop();
  await start({ keepAlive }, {}, {});
  await eventually(() => heard().at(-1)).toMatchObject({ id, cause: "no_key" });
  expect(sent()).toBe(0);
});

test("an extension that passes over an archived entry is noticed, and the contract is restored", async () => {
  const { sandbox, id, keepAlive, start, untilQuiet, heard, daysLeft } = await setUp();
  sandbox.conditions.rentFactor = 1;
  await start({ keepAlive });
  sandbox.archive(id);
  await untilQuiet();
  await eventually(heard).toMatchObject([{ cause: "skipped", daysLeft: 0 }]);
  expect(daysLeft(id)).toBeGreaterThan(10);
});

test("a call goes before a slice that is due in the same ledger, and after a slice that a stopped daemon left", async () => {
  const { sandbox, id, keys, keepAlive, operator, start, pass, close, untilQuiet, reports, daysLeft } = await setUp();
  sandbox.conditions.rentFactor = 1;
  const schedule = {
    kind: "interval",
    everyMs: 9 * DAY * 1000,
    startAt: sandbox.latest.closeTime * 1000,
    timezone: "UTC",
  };
  const call = { operator: operator.publicKey(), targetContractId: sandbox.deploy(counter), functionName: "tick" };
  const workers = [
    { id: "tick", network: "local", ...call, trigger: { kind: "time", schedule }, catchUp: "fire-once" },
  ];
  await (await start({ keepAlive }, { workers })).stop();
  // With no keepAlive, it still frees the account.
  const plain = await start({}, { workers });
  await untilQuiet();
  await plain.stop();
  await start({ keepAlive }, { workers });
  await pass(9 * DAY, keys);
  const due = sandbox.latest.sequence;
  expect(daysLeft(id)).toBeLessThan(10);
  await close();
  await eventually(() => reports.at(-1)).toMatchObject({ status: "submitted", ledger: due + 1 });
  await untilQuiet();
  expect(daysLeft(id)).toBeGreaterThan(10);
});

test.each([
  [(id) => [{ contractId: id }, { contractId: id }], /listed twice/],
  [() => [{ contractId: "CABC" }], /must be a contract/],
  [(id) => [{ contractId: id, belowDays: 0 }], /belowDays/],
])("a mistake in the list is refused (%#)", async (list, message) => {
  const { id, check } = await setUp();
  await expect(check({ keepAlive: list(id) })).rejects.toThrow(message);
});
