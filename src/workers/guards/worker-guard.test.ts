import { expect, test } from "vitest";
import { testDatabase } from "../../../test/support/database.js";
import { testSubmitter } from "../../../test/support/submitter.js";
import type { Notice } from "../../notify/notice.js";
import { oracle } from "../../sandbox/index.js";
import { SqlBreakerStore } from "../../store/workers/breaker-store.js";
import { WorkerGuard } from "./worker-guard.js";

/** One oracle that knows the asset by symbol, with 14 decimals, and one that knows it by contract, with 7. */
async function setUp() {
  const { sb, node, client, operator, contractId: token, worker } = await testSubmitter();
  const primary = { contractId: sb.deploy(oracle, { args: [14, 1] }), asset: "BTC" };
  const secondary = { contractId: sb.deploy(oracle, { args: [7, 1] }), asset: token };
  const bounds = { staleness: { maxAgeSeconds: 600 }, deviation: { maxDivergenceBps: 100 } };
  const guards = { primary, secondary, ...bounds, breaker: { maxConsecutiveTrips: 2 } };
  const publish = (feed, tag: string, price: bigint) =>
    sb.call(operator, feed.contractId, "set_price", [
      { tag, values: [feed.asset] },
      price,
      BigInt(sb.latest.closeTime),
    ]);
  const quote = async (secondPrice: bigint) => {
    await publish(primary, "Other", 10n ** 14n);
    await publish(secondary, "Stellar", secondPrice);
  };
  const store = new SqlBreakerStore(await testDatabase());
  const notices: Notice[] = [];
  const start = (notify = async (notice: Notice) => void notices.push(notice)) => {
    const guard = new WorkerGuard({ client, store, notify });
    return (windowId = "one", changes = {}, tip = sb.latest) =>
      guard.check(worker({ guards: { ...guards, ...changes } }), tip, { windowId });
  };
  return { sb, node, token, quote, store, notices, start };
}

test("passes prices that agree after scaling, and says what is wrong with others", async () => {
  const { sb, token, quote, start } = await setUp();
  const check = start();
  const unbroken = (changes = {}) => check("one", { breaker: undefined, ...changes });
  expect(await unbroken()).toMatchObject({ kind: "no-price", reason: expect.stringContaining("has no price for BTC") });
  await quote(10_100_000n);
  expect(await unbroken()).toEqual({ ok: true });
  expect(await unbroken({ secondary: { contractId: token, asset: "BTC" } })).toMatchObject({ kind: "no-price" });
  await quote(10_100_900n);
  expect(await unbroken()).toEqual({
    ok: false,
    kind: "diverging",
    reason: "The prices are 100.9 bps apart, and the bound is 100",
  });
  await sb.closeLedger({ seconds: 591 });
  expect(await unbroken()).toMatchObject({ kind: "stale", reason: expect.stringContaining("is 601 s old") });
});

test("a price newer than the caller's tip is not from the future, and a node's fault is not a trip", async () => {
  const { sb, node, quote, start, store } = await setUp();
  const [check, earlier] = [start(), sb.latest];
  await quote(10_000_000n);
  expect(await check("one", {}, earlier)).toEqual({ ok: true });
  for (const faults of [{ down: true }, { lag: 1 }]) {
    node.faults = faults;
    expect(await check()).toMatchObject({ ok: false, kind: "unreachable" });
  }
  expect(await store.countTrips({})).toBe(0);
});

test("an answer of a type that no release knows yet is no price", async () => {
  const { sb, node, start } = await setUp();
  const results = [{ xdr: Buffer.of(0, 0, 0, 99).toString("base64") }];
  const result = { results, transactionData: "AAAA", minResourceFee: "1", latestLedger: sb.latest.sequence };
  node.failNext({ result }, { method: "simulateTransaction", times: 4 });
  expect(await start()()).toMatchObject({ kind: "no-price", reason: expect.stringContaining("as SEP-40 says") });
});

test("retries do not open the breaker, a second window does, and it holds until it is re-enabled", async () => {
  const { sb, quote, start, store, notices } = await setUp();
  const check = start();
  await quote(20_000_000n);
  await check("zero");
  await quote(10_000_000n);
  await check("zero");
  await quote(20_000_000n);
  for (let retry = 0; retry < 3; retry++) {
    expect(await check("one")).toMatchObject({ kind: "diverging" });
    await sb.closeLedger();
  }
  expect(notices).toEqual([]);
  await check("two");
  await quote(10_000_000n);
  expect([await check("two"), await start()("two")]).toMatchObject([
    { kind: "breaker-open" },
    { kind: "breaker-open" },
  ]);
  // The restarted guard says it again under the same id, which the outbox folds.
  expect(notices).toEqual([expect.objectContaining({ type: "worker.breaker_opened", workerId: "ticker" }), notices[0]]);

  await store.reenable("ticker", { reenabledBy: "ops", reenabledAtUnix: 1, rationale: "the feed is back" });
  expect(await check("two")).toEqual({ ok: true });
});

test("an opening that could not be announced is announced by the next check", async () => {
  const { start } = await setUp();
  let calls = 0;
  const check = start(async () => {
    if (++calls === 1) throw new Error("the outbox is away");
  });
  for (let look = 0; look < 3; look++) await check("one", { breaker: { maxConsecutiveTrips: 1 } });
  expect(calls).toBe(2);
});
