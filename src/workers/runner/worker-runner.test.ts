import { Keypair } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import { cooldown, counter, deployPayroll, guarded, START_TIME } from "../../../test/support/sandbox.js";
import { BUMP, every, testFleet } from "../../../test/support/workers.js";
import { ContractError, defineContract, oracle } from "../../sandbox/index.js";

const DAY = 86_400;
const dueMs = (seconds: number) => (START_TIME + seconds) * 1000;

describe("time triggers", () => {
  test("a payroll's call lands in the ledger after each due time", async () => {
    const { sb, fleet, worker, run, windows } = await testFleet();
    const { id, recipients, firstDue } = await deployPayroll(sb, { period: 60 });
    const before = sb.balance(recipients[0].address);
    const schedule = { ...every(60).schedule, startAt: firstDue * 1000 };
    const { runner } = await run([
      worker({ targetContractId: id, functionName: "disburse", trigger: { kind: "time", schedule } }),
    ]);
    await fleet.advance(38);
    const all = await windows();
    expect(all.map((window) => window.windowId)).toEqual([0, 60, 120].map((at) => `job:t:${(firstDue + at) * 1000}`));
    expect(all.map((window) => window.settlement.ledger - window.conditionLedger)).toEqual([1, 1, 1]);
    expect(sb.balance(recipients[0].address) - before).toBe(300n);
    expect(fleet.reports.map((report) => report.status)).toEqual(["submitted", "submitted", "submitted"]);
    expect(runner.workerStatus("job")).toMatchObject({ owed: 0, nextDueMs: (firstDue + 180) * 1000 });
  });

  test.each([
    ["fire-all", 5],
    ["fire-once", 1],
  ])("after an outage of five windows, %s makes %i calls, oldest first", async (catchUp, calls) => {
    const { sb, fleet, worker, run, windows, total, channels } = await testFleet();
    const options = { channels: await channels(3) };
    const job = worker({ ...BUMP, catchUp, trigger: every(100) });
    await (await run([job], options)).stop();
    await sb.closeLedgers(50, { seconds: 10 });
    await run([job], options);
    await fleet.advance(7);
    expect(await total()).toBe(calls);
    const landed = (await windows()).map((window) => window.settlement.ledger);
    expect(landed).toEqual([0, 1, 2, 3, 4].map((index) => landed[0] + Math.min(index, calls - 1)));
  });

  test("a long backlog costs no claim for the windows that wait their turn", async () => {
    const { sb, fleet, worker, run, total } = await testFleet();
    const job = worker({ ...BUMP, trigger: every(5) });
    await (await run([job])).stop();
    await sb.closeLedger({ seconds: 1000 });
    let claims = 0;
    await run([job], { step: (name) => void (claims += Number(name === "before claim")) });
    await fleet.advance(3);
    expect([await total(), claims]).toEqual([3, 4]);
  });

  test("buildArgs is given the condition ledger's state, however late it runs", async () => {
    const { sb, fleet, contractId, worker, run } = await testFleet();
    const buildArgs = (state) => ({ window: `${state.closeTimeUnix} ${state.dueMs}` });
    const job = worker({ functionName: "bump", buildArgs, trigger: every(600) });
    await (await run([job])).stop();
    const startedAt = sb.latest.closeTime;
    await sb.closeLedgers(12, { seconds: 70 });
    await run([job]);
    await fleet.advance();
    expect(await sb.view(contractId, "count", [`${startedAt + 630} ${dueMs(600)}`])).toBe(1);
  });

  test("a contract with a 24-hour cooldown is called for 60 days without a miss", async () => {
    const { sb, fleet, worker, run, windows, total } = await testFleet();
    const target = sb.deploy(cooldown);
    const trigger = { kind: "time", schedule: { kind: "after-last", everyMs: DAY * 1000 } };
    await run([worker({ targetContractId: target, functionName: "distribute", trigger, notDueErrors: [1000] })]);
    await fleet.advance(2);
    for (let day = 0; day < 60; day++) {
      await fleet.advance(1, { seconds: DAY - 3 });
      await fleet.advance(2);
    }
    const all = await windows();
    expect(all).toHaveLength(61);
    expect(all.filter((window) => window.settlement.ledger !== window.conditionLedger + 1)).toEqual([]);
    expect(await total(target)).toBe(61);
    expect(fleet.reports.filter((report) => report.status !== "submitted")).toEqual([]);
  });

  test("workers with `after` go in order, though accounts are free", async () => {
    const { sb, fleet, worker, run, windows, channels } = await testFleet();
    const step = (id, after?) => worker({ id, after, targetContractId: sb.deploy(counter) });
    await run([step("third", "second"), step("second", "first"), step("first")], { channels: await channels(3) });
    await fleet.advance(15);
    const delays = (await windows()).map((window) => [
      window.workerId,
      window.settlement.ledger - window.conditionLedger,
    ]);
    expect(Object.fromEntries(delays)).toEqual({ first: 1, second: 2, third: 3 });
  });

  test("workers that are due together land together, each from its own channel, and read each ledger once", async () => {
    const { sb, fleet, worker, run, windows, channels } = await testFleet();
    const jobs = Array.from({ length: 20 }, (_, index) => worker({ ...BUMP, id: `job-${index}` }));
    await run(jobs, { channels: await channels(20) });
    await fleet.advance(13);
    expect((await windows()).map((window) => window.settlement.ledger - window.conditionLedger)).toEqual(
      Array(20).fill(1),
    );
    expect(sb.node.count("getTransactions")).toBe(2);
  });

  test("an idle ledger costs the same store calls and requests for 300 workers as for one", async () => {
    const cost = async (count: number) => {
      const { fleet, worker, run } = await testFleet();
      const steps: string[] = [];
      const jobs = Array.from({ length: count }, (_, index) => worker({ id: `job-${index}`, trigger: every(DAY) }));
      await run(jobs, { step: (name) => void steps.push(name) });
      await fleet.advance();
      steps.length = 0;
      await fleet.advance();
      return steps;
    };
    const few = await cost(1);
    expect(few).toHaveLength(6);
    expect(await cost(300)).toEqual(few);
  });
});

describe("failures and retries", () => {
  test("a refusal is tried again more slowly, every 12 ledgers after grace, alerts once, and is excused at the deadline", async () => {
    const { sb, fleet, key, worker, run, windows, noticeTypes } = await testFleet();
    const target = sb.deploy(cooldown);
    await sb.call(key, target, "distribute", []);
    const tried: number[] = [];
    const job = { targetContractId: target, functionName: "distribute", latencyBoundLedgers: 4, graceLedgers: 4 };
    const trigger = { kind: "time", schedule: { kind: "after-last", everyMs: DAY * 1000 } };
    await run([worker({ ...job, trigger })], { onSubmission: () => tried.push(sb.latest.sequence) });
    await fleet.advance(40);
    expect(tried.map((ledger) => ledger - tried[0])).toEqual([0, 1, 3, 7, 11, 23, 35]);
    expect(noticeTypes()).toEqual(["worker.rejected"]);
    expect(await windows()).toMatchObject([{ state: "owed", excused: true }]);
    await fleet.advance(1, { seconds: DAY });
    await fleet.advance(28);
    expect(await windows()).toMatchObject([{ state: "settled" }]);
  });

  test("a refusal in notDueErrors does not alert", async () => {
    const { sb, fleet, key, worker, run } = await testFleet();
    const target = sb.deploy(cooldown);
    await sb.call(key, target, "distribute", []);
    await run([worker({ targetContractId: target, functionName: "distribute", notDueErrors: [1000] })]);
    await fleet.advance(12);
    expect(fleet.reports[0]).toMatchObject({ status: "contract_rejected", code: 1000 });
    expect(fleet.notices).toEqual([]);
  });

  test.each([
    [{}, []],
    [{ NotYet: 1000 }, ["worker.rejected"]],
  ])(
    "a called contract's code counts as not due unless the target, declaring %j, has its own",
    async (errors, notices) => {
      const { sb, fleet, key, worker, run, noticeTypes } = await testFleet();
      const inner = sb.deploy(cooldown);
      await sb.call(key, inner, "distribute", []);
      const target = sb.deploy(
        defineContract({ errors, functions: { tick: { run: (env) => env.call(inner, "distribute", []) } } }),
      );
      await run([worker({ targetContractId: target, notDueErrors: [1000] })]);
      await fleet.advance(12);
      expect([fleet.reports[0].code, noticeTypes()]).toEqual([1000, notices]);
    },
  );

  test("a call that passes simulation and fails on chain is paid for only as often as allowed", async () => {
    const { sb, fleet, history, worker, run, noticeTypes } = await testFleet();
    const failOnChain = (env) => {
      if (env.ledger.sequence > sb.latest.sequence) throw new ContractError(1);
    };
    const target = sb.deploy(defineContract({ functions: { tick: { run: failOnChain } } }));
    const activeUntil = sb.latest.sequence + 15;
    await run([worker({ targetContractId: target, activeUntil, limits: { paidAttemptsPerWindow: 2 } })]);
    await fleet.advance(35);
    expect((await history.submissions({ limit: 10 })).items.map(({ status }) => status)).toEqual(["failed", "failed"]);
    expect(noticeTypes()).toEqual(["worker.failed", "worker.attempts"]);
  });

  test("the daily budget stops a worker until the next day", async () => {
    const { sb, fleet, key, worker, run, total, noticeTypes } = await testFleet();
    const { setWorkers } = await run([worker({ trigger: every(10) })]);
    const before = sb.balance(key.publicKey());
    await fleet.advance(2);
    const dailyFeeStroops = 3 * fleet.reports[0].fee;
    await setWorkers([worker({ trigger: every(10), limits: { dailyFeeStroops } })]);
    await fleet.advance(30);
    expect(Number(before - sb.balance(key.publicKey()))).toBeLessThanOrEqual(dailyFeeStroops);
    expect(noticeTypes()).toEqual(["worker.budget"]);
    const made = await total();
    await setWorkers([worker({ trigger: every(DAY), limits: { dailyFeeStroops } })]);
    await fleet.advance(1, { seconds: DAY });
    await fleet.advance();
    expect(await total()).toBe(made + 1);
  });

  test("a worker whose operator ran out of funds goes on within a minute of getting more", async () => {
    const { sb, fleet, worker, run, total } = await testFleet();
    const key = sb.createAccount(10_000_000n);
    await run([worker({ operator: key.publicKey(), activeUntil: sb.latest.sequence + 15 })], { key });
    await fleet.advance(200);
    expect(await total()).toBe(0);
    sb.fund(key.publicKey(), 100_000_000n);
    await fleet.advance(13);
    expect(await total()).toBe(1);
  });

  test("a call that needs an authorization is refused unsigned, and does not hold up the next worker", async () => {
    const { sb, fleet, key, history, worker, run, total, noticeTypes } = await testFleet();
    const transfer = { targetContractId: sb.deployAsset(), functionName: "transfer" };
    await run([
      worker({
        id: "act",
        targetContractId: sb.deploy(guarded),
        functionName: "act",
        args: [Keypair.random().publicKey()],
      }),
      worker({ id: "drain", ...transfer, args: [key.publicKey(), sb.createAccount().publicKey(), 5] }),
      worker(),
    ]);
    await fleet.advance(12);
    expect((await history.submissions({ limit: 10 })).items.map(({ workerId }) => workerId)).toEqual(["job"]);
    expect(await total()).toBe(1);
    expect(noticeTypes()).toEqual(["worker.failed", "worker.failed"]);
  });

  test.each([1, 0])("a channel that the key cannot sign for is passed over, with %i others", async (others) => {
    const { sb, fleet, worker, run, windows, channels } = await testFleet();
    await run([worker()], { channels: [sb.createAccount().publicKey(), ...(await channels(others))] });
    await fleet.advance(26);
    expect((await windows()).map((window) => window.settlement.ledger - window.conditionLedger)).toEqual([2, 1]);
  });

  test("a worker that a guard held back for long goes on within a minute", async () => {
    const { fleet, worker, run, total } = await testFleet();
    const feed = (contractId) => ({ contractId, asset: "BTC" });
    const guards = {
      primary: feed(worker().targetContractId),
      secondary: feed(fleet.sb.deploy(counter)),
      staleness: { maxAgeSeconds: 900 },
      deviation: { maxDivergenceBps: 100 },
    };
    const verdict = { ok: false, reason: "The breaker is open" };
    const trigger = { kind: "time", schedule: { kind: "after-last", everyMs: DAY * 1000 } };
    await run([worker({ guards, trigger, latencyBoundLedgers: 1, graceLedgers: 0 })], {
      guard: { check: async () => verdict },
    });
    await fleet.advance(34);
    verdict.ok = true;
    await fleet.advance(13);
    expect(await total()).toBe(1);
  });

  test("a tripped guard frees the claim, and the window is fired once the prices agree", async () => {
    const { sb, fleet, key, worker, run, total } = await testFleet();
    const [a, b] = [0, 1].map(() => sb.deploy(oracle, { args: [14, 300] }));
    const publish = (feed, price) =>
      sb.call(key, feed, "set_price", [{ tag: "Other", values: ["BTC"] }, price, sb.latest.closeTime]);
    await publish(a, 100n);
    await publish(b, 150n);
    const feeds = { primary: { contractId: a, asset: "BTC" }, secondary: { contractId: b, asset: "BTC" } };
    await run([
      worker({ guards: { ...feeds, staleness: { maxAgeSeconds: 900 }, deviation: { maxDivergenceBps: 100 } } }),
    ]);
    await fleet.advance(10);
    expect(fleet.reports[0].status).toBe("guarded");
    expect(await total()).toBe(0);
    await publish(b, 100n);
    await fleet.advance(4);
    expect(await total()).toBe(1);
  });

  test("while the store is away nothing is sent, and the runner says so and recovers", async () => {
    const { sb, fleet, worker, run, total } = await testFleet();
    let away = false;
    const step = (name) => {
      away ||= name === "after claim" && sb.latest.closeTime === START_TIME + 60;
      if (away && /^before (live|owing|account|journal|relinquish|finish)$/.test(name)) throw new Error("disk full");
    };
    const { runner } = await run([worker()], { step });
    await fleet.advance(14);
    expect(runner.status().error).toBe("disk full");
    expect(sb.node.count("sendTransaction")).toBe(0);
    away = false;
    await fleet.advance(6);
    expect(runner.status().error).toBeUndefined();
    expect(await total()).toBe(1);
  });
});
