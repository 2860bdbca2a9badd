import { expect, test } from "vitest";
import { sc } from "../../../test/support/ledgers.js";
import { payrollFleet } from "../../../test/support/payroll-fleet.js";
import { testFleet } from "../../../test/support/workers.js";
import { ContractError, defineContract, emitter } from "../../sandbox/index.js";

/** Refuses until it is opened, and then accepts repeats. */
const gate = defineContract({
  functions: {
    open: { run: (env) => env.set("open", true) },
    pass: {
      inputs: { id: "u32" },
      run(env) {
        if (!env.get("open")) throw new ContractError(7);
        env.set("total", (env.get<number>("total") ?? 0) + 1);
      },
    },
    total: { output: "u32", run: (env) => env.get("total") ?? 0 },
  },
});

test("a payroll without funds costs a simulation every 12 ledgers and no download, and is paid soon after a refund", async () => {
  const { sb, fleet, payroll, job, dueAt, passBy, periodsPaid, runVerified, statuses } = await payrollFleet({
    funds: 1n,
  });
  await runVerified([job()]);
  await passBy(dueAt(0));
  const counts = () => ["simulateTransaction", "getTransactions", "getLedgers"].map((method) => sb.node.count(method));
  const before = counts();
  await fleet.advance(240);
  expect(counts().map((count, index) => count - before[index])).toEqual([20, 0, 0]);

  sb.fund(payroll.id, 1000n);
  await fleet.advance(13);
  expect([await periodsPaid(), await statuses()]).toEqual([1, ["missed grace-ended"]]);
  await passBy(dueAt(1));
  expect([await periodsPaid(), await statuses()]).toEqual([2, ["missed grace-ended", "fired"]]);
});

/** One ledger's events open windows that the gate refuses. `id` gives each one's argument. */
async function refusedBurst(count: number, id: unknown) {
  const world = await testFleet();
  const { sb, fleet, database, worker } = world;
  const [source, target] = [sb.deploy(emitter), sb.deploy(gate)];
  const trigger = { kind: "event", contractId: source, eventTopic: "ping" };
  const terms = { catchUp: "fire-all", latencyBoundLedgers: 2, graceLedgers: 2 };
  const { runner } = await world.runVerified([
    worker({ targetContractId: target, functionName: "pass", args: [id], trigger, ...terms }),
  ]);
  for (let ping = 0; ping < count; ping++) await sb.emit(source, [sc.symbol("ping"), sc.u32(ping)], sc.u32(ping));
  await fleet.advance();
  await fleet.ingest(runner, database);
  return { ...world, target };
}

test("every window of a burst that shares its arguments is excused, however short its grace", async () => {
  const { fleet, verdicts } = await refusedBurst(150, 1);
  await fleet.advance(6);
  expect((await verdicts()).map(({ status, excused }) => [status, excused?.code])).toEqual(
    Array(150).fill(["missed", 7]),
  );
});

test("a crowd of different calls costs no download once its grace has ended, and each is made once if allowed", async () => {
  const { sb, fleet, target, total } = await refusedBurst(60, { expr: "event.args.data" });
  await fleet.advance(6);
  const downloads = sb.node.count("getTransactions");
  await fleet.advance(24);
  expect(sb.node.count("getTransactions")).toBe(downloads);

  await sb.invoke(sb.createAccount(), target, "open");
  await fleet.advance(90);
  expect(await total(target)).toBe(60);
});

async function refused(changes: object = {}) {
  const world = await testFleet();
  const { sb, worker } = world;
  const target = sb.deploy(gate);
  const startAt = (sb.latest.closeTime + 5) * 1000;
  const trigger = { kind: "time", schedule: { kind: "interval", everyMs: 300_000, startAt, timezone: "UTC" } };
  const job = worker({
    targetContractId: target,
    functionName: "pass",
    args: [1],
    catchUp: "fire-all",
    trigger,
    ...changes,
  });
  return { ...world, target, job };
}

test.each([37, 40, 50, 58])(
  "a stranger's call in ledger %i, which nobody was reading, is found before signing",
  async (ledger) => {
    const { sb, fleet, target, job, run, total, windows } = await refused();
    const stranger = sb.createAccount();
    await run([job]);
    await fleet.advance(ledger);
    await sb.invoke(stranger, target, "open", []);
    await sb.closeLedger();
    await sb.invoke(stranger, target, "pass", [1]);
    await sb.closeLedger();
    await fleet.advance(75 - ledger);
    expect([await total(target), (await windows())[0].settlement.by]).toEqual([2, stranger.publicKey()]);
  },
);

test("calls that others made for a refused window and for the next, while the daemon was down, count as two", async () => {
  const { sb, fleet, target, job, run, total } = await refused();
  const stranger = sb.createAccount();
  const { stop } = await run([job]);
  await fleet.advance(40);
  await stop();
  await sb.call(stranger, target, "open", []);
  await sb.call(stranger, target, "pass", [1]);
  await sb.closeLedgers(22);
  await sb.call(stranger, target, "pass", [1]);
  await run([job]);
  await fleet.advance(20);
  expect(await total(target)).toBe(2);
});

test.each(["an event", "a token"])("a call between two refusals that sends %s is not repeated", async (trace) => {
  const { sb, fleet, job, run, total, windows } = await refused();
  const [owner, token] = [sb.createAccount(), sb.deployAsset()];
  const prepaid = defineContract({
    functions: {
      allow: { run: (env) => env.set("allowed", (env.get<number>("allowed") ?? 0) + 1) },
      pay: {
        run(env) {
          const paid = env.get<number>("total") ?? 0;
          if (paid >= (env.get<number>("allowed") ?? 0)) throw new ContractError(7);
          env.set("total", paid + 1);
          if (trace === "an event") env.emit([sc.symbol("paid")], sc.u32(paid));
          else env.call(token, "transfer", [sc.address(target), sc.address(owner.publicKey()), sc.i128(1n)]);
        },
      },
      total: { output: "u32", run: (env) => env.get("total") ?? 0 },
    },
  });
  const target = sb.deploy(prepaid);
  sb.fund(target, 10n);
  await run([{ ...job, targetContractId: target, functionName: "pay", args: [], activeUntil: sb.latest.sequence + 9 }]);
  await fleet.advance(40);
  await sb.call(owner, target, "allow", []);
  await sb.call(owner, target, "pay", []);
  await fleet.advance(30);
  await sb.call(owner, target, "allow", []);
  await fleet.advance(30);
  expect([await total(target), (await windows())[0].settlement.by]).toEqual([1, owner.publicKey()]);
});

test("a great many refused windows cost eight simulations a ledger, two notices, and all get their turn", async () => {
  const { sb, fleet, database, target, job, runVerified, total, channels, noticeTypes } = await refused();
  const source = sb.deploy(emitter);
  const trigger = { kind: "event", contractId: source, eventTopic: "ping" };
  const { runner } = await runVerified([{ ...job, trigger, args: [{ expr: "event.args.data" }] }], {
    channels: await channels(8),
  });
  for (let id = 0; id < 150; id++) {
    await sb.emit(source, [sc.symbol("ping")], sc.u32(id));
    if (id % 30 < 29) continue;
    await fleet.advance();
    await fleet.ingest(runner, database);
  }
  await fleet.advance(60);
  expect(noticeTypes()).toEqual(["worker.rejected", "worker.missed"]);
  expect(fleet.notices[1].data.misses).toBe(150);
  const before = sb.node.count("simulateTransaction");
  await fleet.advance(10);
  expect(sb.node.count("simulateTransaction") - before).toBe(80);

  await sb.invoke(sb.createAccount(), target, "open", []);
  await fleet.advance(50);
  expect(await total(target)).toBe(150);
}, 60_000);
