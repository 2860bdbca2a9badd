import { StrKey } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import { testSubmitter } from "../../../test/support/submitter.js";
import { BUMP, every, testFleet } from "../../../test/support/workers.js";
import { askDecimals } from "../../app/engine/sinks/ask-decimals.js";
import { ContractError, defineContract, oracle } from "../../sandbox/index.js";
import { SqlBreakerStore } from "../../store/workers/breaker-store.js";
import { parseWorker, toManifest } from "../definition/worker-schema.js";
import { dryRunWorkers } from "../forecast/dry-run.js";

const FAULTS = [{ coreAway: true }, { preflightQueueFull: true }];
const SIMULATION = { method: "simulateTransaction" };
const ABSENT = StrKey.encodeContract(Buffer.alloc(32, 9));

/** The contract exists, and each of its functions calls one that does not. */
const callsNothing = (env) => env.call(ABSENT, "tick", []);
const dangling = defineContract({
  functions: {
    tick: { run: callsNothing },
    level: { output: "u32", run: callsNothing },
    decimals: { run: callsNothing },
    lastprice: { inputs: { asset: "val" }, run: callsNothing },
  },
});

/** Core is back by the time that anything but a simulation is asked. */
const FLICKERING = { onRequest: ({ method }) => ({ coreAway: method === SIMULATION.method }) };
const delays = (windows) => windows.map((window) => window.settlement?.ledger - window.conditionLedger);

async function advanceUntilDue({ sb, fleet }) {
  while ((sb.latest.closeTime + 5) % 60 !== 0) await fleet.advance();
}

describe("a worker", () => {
  test.each(FAULTS)("is on time after one simulation with %j", async (faults) => {
    const { sb, fleet, worker, run, windows } = await testFleet();
    await run([worker()]);
    sb.node.failNext(faults, SIMULATION);
    await fleet.advance(14);
    expect([delays(await windows()), fleet.notices]).toEqual([[1], []]);
  });

  test.each([
    ["has lost its core", { coreAway: true }],
    ["keeps losing its core", FLICKERING],
    ["has a full queue", { preflightQueueFull: true }],
  ])("is on time through a spare while its node %s", async (_, faults) => {
    const { sb, fleet, worker, run, windows } = await testFleet();
    await run([worker()], { spare: await sb.addNode() });
    sb.node.faults = faults;
    await fleet.advance(26);
    expect([delays(await windows()), fleet.notices]).toEqual([[1, 1], []]);
  });

  test.each([
    [1, "finds nothing", FLICKERING, 2],
    [3, "has lost its core", { coreAway: true }, 4],
    [3, "has a full queue", { preflightQueueFull: true }, 4],
  ])("goes on after %i ledgers in which its only node %s", async (ledgers, _, faults, delay) => {
    const world = await testFleet();
    const { sb, fleet, worker, run, windows } = world;
    await run([worker()]);
    await advanceUntilDue(world);
    sb.node.faults = faults;
    await fleet.advance(ledgers);
    sb.node.faults = {};
    await fleet.advance(3);
    expect([delays(await windows()), fleet.notices]).toEqual([[delay], []]);
  });

  test("pauses and alerts once a value is missing again in a later ledger, and no node is blamed", async () => {
    const world = await testFleet();
    const { sb, fleet, worker, run, windows, key, noticeTypes } = world;
    const { client } = await run([worker({ targetContractId: sb.deploy(dangling) })], { spare: await sb.addNode() });
    await advanceUntilDue(world);
    const pause = async () => {
      await fleet.advance();
      return (await windows())[0].tries[key.publicKey()].retryAt - sb.latest.sequence;
    };
    expect([await pause(), noticeTypes()]).toEqual([1, []]);
    expect([await pause(), noticeTypes()]).toEqual([60, ["worker.failed"]]);
    expect(client.endpoints().map(({ state }) => state)).toEqual(["healthy", "healthy"]);
  });

  test("is excused at its deadline though an older window's value is missing", async () => {
    const { sb, fleet, worker, run, windows } = await testFleet();
    const refuseSecond = (env, window) => {
      if (Number(window.split(":").at(-1)) % 10_000 === 0) throw new ContractError(1);
      callsNothing(env);
    };
    const target = sb.deploy(
      defineContract({ functions: { bump: { inputs: { window: "string" }, run: refuseSecond } } }),
    );
    const terms = { trigger: every(1), latencyBoundLedgers: 1, graceLedgers: 0, activeUntil: sb.latest.sequence + 1 };
    await run([worker({ ...BUMP, targetContractId: target, ...terms })]);
    await fleet.advance(4);
    expect((await windows()).map(({ excused }) => excused)).toEqual([false, false, false, false, true]);
  });
});

test("a backstop fires through a spare while its node's core is away", async () => {
  const { sb, fleet, database, worker, run, windows } = await testFleet();
  const job = worker({ latencyBoundLedgers: 2, graceLedgers: 2 });
  const { stop, registered } = await run([job]);
  await stop();
  const { runner, setWorkers } = fleet.process({ key: sb.createAccount(), database, spare: await sb.addNode() });
  const subscription = { subscriptionId: "s", workerId: "job", tier: "time-insensitive", graceLedgers: 4 } as const;
  await setWorkers([toManifest(job, registered[0].revisions)], [subscription]);
  fleet.start(runner);
  sb.node.faults = FLICKERING;
  await fleet.advance(20);
  expect(delays(await windows())).toEqual([8]);
});

describe("a computation", () => {
  const trigger = (contractId, functionName) => ({
    kind: "computation",
    contractId,
    functionName,
    when: "result == 0",
  });

  test("raises no alarm over one ledger in which its node finds nothing", async () => {
    const { sb, fleet, contractId, worker, run, total } = await testFleet();
    await run([worker({ trigger: trigger(contractId, "total") })]);
    sb.node.faults = FLICKERING;
    await fleet.advance();
    sb.node.faults = {};
    await fleet.advance(2);
    expect([await total(), fleet.notices]).toEqual([1, []]);
  });

  test("alerts when the value is missing in a second ledger", async () => {
    const { sb, fleet, worker, run, noticeTypes } = await testFleet();
    await run([worker({ trigger: trigger(sb.deploy(dangling), "level") })]);
    await fleet.advance();
    expect(noticeTypes()).toEqual([]);
    await fleet.advance();
    expect(noticeTypes()).toEqual(["worker.condition"]);
  });
});

describe("a guard whose breaker opens at the first trip", () => {
  async function guardedWorker(secondary?) {
    const world = await testFleet();
    const { sb, key, database, worker, run } = world;
    const feeds = [0, 1].map(() => sb.deploy(oracle, { args: [14, 300] }));
    for (const feed of feeds) {
      await sb.call(key, feed, "set_price", [{ tag: "Other", values: ["BTC"] }, 100n, sb.latest.closeTime]);
    }
    const guards = {
      primary: { contractId: feeds[0], asset: "BTC" },
      secondary: { contractId: secondary ? sb.deploy(secondary) : feeds[1], asset: "BTC" },
      staleness: { maxAgeSeconds: 900 },
      deviation: { maxDivergenceBps: 100 },
      breaker: { maxConsecutiveTrips: 1 },
    };
    await run([worker({ guards })]);
    await advanceUntilDue(world);
    return { ...world, trips: () => new SqlBreakerStore(database).countTrips({}) };
  }

  test.each([
    [1, "finds nothing", FLICKERING, 2],
    [3, "has lost its core", { coreAway: true }, 4],
  ])("does not trip over %i ledgers in which its node %s", async (ledgers, _, faults, delay) => {
    const { sb, fleet, windows, trips } = await guardedWorker();
    sb.node.faults = faults;
    await fleet.advance(ledgers);
    sb.node.faults = {};
    await fleet.advance(3);
    expect([delays(await windows()), await trips()]).toEqual([[delay], 0]);
  });

  test("trips when an oracle's value is missing in a second ledger", async () => {
    const { fleet, trips } = await guardedWorker(dangling);
    await fleet.advance();
    expect(await trips()).toBe(0);
    await fleet.advance();
    expect(await trips()).toBe(1);
  });
});

test.each(FAULTS)("a dry run and a token's decimals get past one simulation with %j", async (faults) => {
  const { sb, fleet, key, database, worker } = await testFleet();
  const { client } = fleet.process({ key, database });
  sb.node.failNext(faults, SIMULATION);
  expect(await dryRunWorkers([parseWorker(worker())], { client })).toMatchObject([{ status: "ok" }]);
  sb.node.failNext(faults, SIMULATION);
  expect(await askDecimals(() => client)("local", sb.deployAsset(), new AbortController().signal)).toBe(7);
});

describe("the library's submitter", () => {
  test("says at once that a contract does not exist", async () => {
    const { submitter, worker } = await testSubmitter();
    expect(await submitter.submit(worker({ targetContractId: ABSENT }))).toEqual({
      status: "failed",
      retryable: false,
      reason: `The contract ${ABSENT} does not exist on this network: HostError: Error(Storage, MissingValue)`,
    });
  });

  test("believes in a missing entry only when it is missing in a later ledger too", async () => {
    const { sb, submitter, worker } = await testSubmitter();
    const job = worker({ targetContractId: sb.deploy(dangling) });
    const outcomes = [await submitter.submit(job), await submitter.submit(job)];
    await sb.closeLedger();
    outcomes.push(await submitter.submit(job));
    expect(outcomes.map(({ retryable }) => retryable)).toEqual([true, true, false]);
    expect(outcomes[2].reason).toBe(
      "The contract, or an entry that it reads, does not exist: HostError: Error(Storage, MissingValue)",
    );
  });

  test("does not add up two lapses that have a sound answer between them", async () => {
    const { node, submitter, worker } = await testSubmitter();
    const outcomes = [];
    for (const faults of [FLICKERING, {}, FLICKERING]) {
      node.faults = faults;
      outcomes.push(await submitter.submit(worker()));
    }
    expect(outcomes).toMatchObject([{ retryable: true }, { status: "submitted" }, { retryable: true }]);
  });
});
