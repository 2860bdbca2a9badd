import { StrKey } from "@stellar/stellar-sdk";
import { expect, test, vi } from "vitest";
import { defineContract } from "../../src/sandbox/index.js";
import { eventually } from "../support/daemon.js";
import { untilConcerns } from "../support/health.js";
import { counter, testSandbox } from "../support/sandbox.js";
import { testSigner } from "../support/signers.js";
import { DAY, keysOf, LEDGERS_A_DAY, testUpkeep, XLM } from "../support/upkeep.js";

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
  const { sandbox, operator, keepAlive, start, untilQuiet, close, balance, spent, heard } = await setUp({
    belowDays: 100,
  });
  // An account's reserve is 1 XLM.
  const lowBalanceStroops = balance() - XLM - XLM / 4;
  const daemon = await start({ keepAlive, lowBalanceStroops });
  await untilQuiet();
  expect(spent()).toBeGreaterThan(0);
  expect(spent()).toBeLessThanOrEqual(XLM / 4);
  await eventually(heard).toMatchObject([{ cause: "balance" }]);
  await untilConcerns(daemon, "operator.keep_alive_failed", "below lowBalanceStroops");
  sandbox.fund(operator.publicKey(), BigInt(100 * XLM));
  await close(600);
  await close();
  await untilConcerns(daemon, "operator.keep_alive_failed");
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

/** A daemon with an asynchronous signer, whose contract is well until `comeDue` takes 20 days off its life. */
async function withSigner(inputOf = (_stage) => ({})) {
  const stage = await setUp();
  const { sandbox, keys, keepAlive, operator, start, pass } = stage;
  sandbox.conditions.rentFactor = 1;
  for (const key of keys) sandbox.entry(key).liveUntil += 20 * LEDGERS_A_DAY;
  const signer = testSigner(operator);
  const engine = await start({ keepAlive, channels: [] }, { leaseMs: 500, ...inputOf(stage) }, {}, { local: signer });
  return { ...stage, signer, engine, comeDue: () => pass(20 * DAY, keys) };
}

const away = () => Promise.reject(new Error("away"));

test("a signer's outage is one alert, and the extension follows in the ledger after it", async () => {
  const { id, signer, comeDue, close, heard, daysLeft, sent } = await withSigner();
  signer.before = away;
  await comeDue();
  for (let hour = 0; hour < 12; hour++) await close(3_600);
  await eventually(() => heard("operator.signer_down")).toHaveLength(1);
  signer.before = () => new Promise((resolve) => setTimeout(resolve, 20));
  await eventually(() => heard("operator.signer_recovered")).toHaveLength(1);
  await close(5);
  expect(sent()).toBe(1);
  await close(5);
  expect([daysLeft(id) > 10, heard()]).toEqual([true, []]);
});

test("a contract that is archived while the signer is down is told of, and restored after", async () => {
  const { sandbox, id, signer, comeDue, close, heard, daysLeft, untilQuiet } = await withSigner();
  signer.before = away;
  await comeDue();
  sandbox.archive(id);
  await close(600);
  await eventually(heard).toMatchObject([{ id, cause: "signer", daysLeft: 0 }]);
  await eventually(() => heard("operator.signer_down")).toHaveLength(1);
  signer.before = () => {};
  await eventually(() => heard("operator.signer_recovered")).toHaveLength(1);
  await untilQuiet();
  expect(daysLeft(id)).toBeGreaterThan(10);
});

test.each([
  [12, true, []],
  [2, false, ["failure"]],
])(
  "beside an event worker with a bound of %i, a slice that needs two ledgers lands: %s",
  async (latencyBoundLedgers, lands, causes) => {
    const { sandbox, id, engine, comeDue, daysLeft, heard } = await withSigner(({ id, operator }) => {
      const call = { operator: operator.publicKey(), targetContractId: id, functionName: "tick" };
      const trigger = { kind: "event", contractId: id, eventTopic: "bumped" };
      return {
        workers: [{ id: "tick", network: "local", ...call, trigger, catchUp: "fire-all", latencyBoundLedgers }],
      };
    });
    // No transaction lands in the first ledger after it was signed.
    const seen = new Set();
    sandbox.node.faults.onRequest = ({ method, params }) => {
      if (method !== "sendTransaction" || seen.has(params.transaction)) return {};
      seen.add(params.transaction);
      return { dropTransactions: true };
    };
    await comeDue();
    for (let ledger = 0; ledger < 8; ledger++) {
      const sends = sandbox.node.count("sendTransaction");
      await sandbox.closeLedger({ seconds: 60 });
      await eventually(
        () =>
          sandbox.node.count("sendTransaction") > sends || engine.network.keeper.doneThrough >= sandbox.latest.sequence,
      ).toBe(true);
    }
    expect(daysLeft(id) > 10).toBe(lands);
    await eventually(() => heard().map(({ cause }) => cause)).toEqual(causes);
  },
);

test("an hour in which calls want every account is told of", async () => {
  const { sandbox, id, keys, engine, heard, sent } = await withSigner();
  const asked = vi.spyOn(engine.network.workers.anchors, "mayTakeAccount").mockResolvedValue(false);
  for (const key of keys) sandbox.entry(key).liveUntil -= 20 * LEDGERS_A_DAY;
  for (let hour = 0; hour < 3; hour++) {
    await sandbox.closeLedger({ seconds: 3_600 });
    await eventually(() => engine.network.keeper.doneThrough).toBe(sandbox.latest.sequence - 1);
    await eventually(() => asked.mock.lastCall).toEqual([sandbox.latest.sequence]);
  }
  await eventually(heard).toMatchObject([{ id, cause: "busy" }]);
  expect(sent()).toBe(0);
});

test("a belowDays that no entry can reach is told of", async () => {
  const { sandbox, id, keepAlive, start, heard } = await setUp({ belowDays: 3_650 });
  sandbox.conditions.rentFactor = 1;
  await start({ keepAlive });
  await eventually(heard).toMatchObject([{ id, cause: "lifetime" }]);
});
