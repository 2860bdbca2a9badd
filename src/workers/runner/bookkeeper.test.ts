import { xdr } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import { BUMP, every, testFleet } from "../../../test/support/workers.js";
import { defineContract, emitter } from "../../sandbox/index.js";

describe("what the chain shows as settled", () => {
  test.each([
    ["distinct arguments", BUMP],
    ["no arguments", { catchUp: "fire-all" }],
  ])("is not fired by a runner restored from an old backup, with %s", async (_name, terms) => {
    const { fleet, worker, run, total } = await testFleet();
    const job = worker({ ...terms, trigger: every(20) });
    const backup = await fleet.database();
    await (await run([job], { database: backup })).stop();
    const { stop } = await run([job]);
    await fleet.advance(13);
    await stop();
    expect(await total()).toBe(3);
    await fleet.advance(3);
    await run([job], { database: backup });
    await fleet.advance(2);
    expect(await total()).toBe(4);
  });

  test("includes a stranger's call with the right arguments, and not one with others", async () => {
    const { sb, fleet, key, contractId, worker, run, windows } = await testFleet();
    const job = worker({ ...BUMP, trigger: every(100) });
    await (await run([job])).stop();
    await fleet.advance(40);
    const stranger = sb.createAccount();
    await sb.call(stranger, contractId, "bump", ["job:t:1767225700000"]);
    await sb.call(stranger, contractId, "bump", ["something else"]);
    await run([job]);
    await fleet.advance(2);
    expect((await windows()).map((window) => window.settlement.by)).toEqual([stranger.publicKey(), key.publicKey()]);
  });

  test("includes the runner's own call in a ledger that cannot be decoded", async () => {
    const { sb, fleet, worker, run, windows, total } = await testFleet();
    await run([worker({ catchUp: "fire-all" })]);
    await fleet.advance(11);
    sb.node.faults.undecodable = [sb.latest.sequence + 1];
    await fleet.advance(14);
    expect((await windows()).map(({ state }) => state)).toEqual(["settled", "settled"]);
    expect(await total()).toBe(2);
  });
});

describe("history that the node has dropped", () => {
  test("leaves a journalled call unknown and frees its account, until a person decides", async () => {
    const { sb, fleet, history, worker, run, windows, total, noticeTypes } = await testFleet({ retention: 20 });
    const job = worker({ catchUp: "fire-all", trigger: every(300) });
    const { stop } = await run([job]);
    await fleet.advance(1, { seconds: 295 });
    await stop();
    await sb.closeLedgers(30);
    await run([job]);
    await fleet.advance(32);
    const [lost, next] = await windows();
    expect([lost.state, next.state]).toEqual(["unknown", "settled"]);
    expect(noticeTypes()).toEqual(["worker.unknown"]);
    expect(await total()).toBe(2);
    await history.resolve(lost.windowId, { as: "settled", by: "ops", reason: "seen in an explorer" });
    await fleet.advance(3);
    expect(await total()).toBe(2);
  });

  test("keeps fire-all from firing the windows that came due in it, until a person says that they are owed", async () => {
    const { sb, fleet, history, worker, run, windows, total } = await testFleet({ retention: 20 });
    const job = worker({ catchUp: "fire-all", trigger: every(300) });
    await (await run([job])).stop();
    await sb.closeLedgers(95);
    await run([job]);
    await fleet.advance(3);
    const [window] = await windows();
    expect([window.state, await total()]).toEqual(["unknown", 0]);
    await history.resolve(window.windowId, { as: "unsettled", by: "ops", reason: "nobody was paid" });
    await fleet.advance(3);
    expect(await total()).toBe(1);
  });

  test("does not let its windows take the calls of later ones, which an old backup would then repeat", async () => {
    const { fleet, worker, run, total, noticeTypes } = await testFleet({ retention: 30 });
    const job = worker({ catchUp: "fire-all", trigger: every(50) });
    const backup = await fleet.database();
    await (await run([job], { database: backup })).stop();
    const { stop } = await run([job]);
    await fleet.advance(65);
    await stop();
    expect(await total()).toBe(6);
    await run([job], { database: backup });
    await fleet.advance(3);
    expect([await total(), noticeTypes()]).toEqual([6, ["worker.unknown"]]);
  });

  test("does not hold back a window that came due after it, however long ago the last one was", async () => {
    const { sb, fleet, worker, run, total } = await testFleet({ retention: 20 });
    const job = worker({ catchUp: "fire-all", trigger: every(300) });
    await (await run([job])).stop();
    await sb.closeLedgers(75);
    await run([job]);
    await fleet.advance(2);
    expect([await total(), fleet.notices]).toEqual([1, []]);
  });

  test("does not stop fire-once, whose newest window is in sight", async () => {
    const { sb, fleet, worker, run, windows, total } = await testFleet({ retention: 20 });
    await (await run([worker()])).stop();
    await sb.closeLedgers(50);
    await run([worker()]);
    await fleet.advance(2);
    expect((await windows()).map(({ state }) => state)).toEqual(Array(4).fill("settled"));
    expect([await total(), fleet.notices]).toEqual([1, []]);
  });
});

describe("event triggers", () => {
  async function pinged(changes: object) {
    const world = await testFleet();
    const { sb, fleet, worker, run, channels } = world;
    const source = sb.deploy(emitter);
    const spec = { events: { ping: { data: [{ n: "u32" }] } } };
    const trigger = { kind: "event", contractId: source, eventTopic: "ping", where: "args.n != 0", spec };
    const { runner } = await run([worker({ trigger, ...changes })], { channels: await channels(3) });
    const ping = async (...numbers: number[]) => {
      for (const n of numbers)
        await sb.emit(source, [xdr.ScVal.scvSymbol("ping")], xdr.ScVal.scvVec([xdr.ScVal.scvU32(n)]));
      await fleet.advance();
      return sb.latest.sequence;
    };
    return { ...world, ping, ingest: (ledger: number) => fleet.ingest(runner, world.database, ledger) };
  }

  test("fire-all makes a call for each matching event, side by side, and a replay adds none", async () => {
    const { sb, fleet, contractId, ping, ingest, total } = await pinged({
      ...BUMP,
      args: { window: { expr: "string(event.args.n)" } },
    });
    const ledger = await ping(1, 0, 2, 3);
    await ingest(ledger);
    await fleet.advance();
    expect([await total(), await sb.view(contractId, "count", ["2"])]).toEqual([3, 1]);
    await ingest(ledger);
    await fleet.advance(3);
    expect(await total()).toBe(3);
  });

  test.each([
    ["fire-once", 1],
    ["fire-all", 2],
  ])(
    "under %s, an event that is stored after the call that followed it makes %i calls in all",
    async (catchUp, calls) => {
      const { fleet, ping, ingest, total, windows } = await pinged({ catchUp });
      const [first, second] = [await ping(1), await ping(2)];
      await ingest(first);
      await fleet.advance(3);
      await ingest(second);
      await fleet.advance(3);
      expect(await total()).toBe(calls);
      expect((await windows()).map(({ state }) => state)).toEqual(["settled", "settled"]);
    },
  );

  test("an event whose arguments cannot be built alerts, and the next is fired", async () => {
    const args = [{ expr: "string(10 / (event.args.n - 1))" }];
    const { fleet, ping, ingest, windows, noticeTypes } = await pinged({ ...BUMP, args });
    await ingest(await ping(1));
    await ingest(await ping(2));
    await fleet.advance(2);
    expect((await windows()).map(({ state }) => state)).toEqual(["unbuildable", "settled"]);
    expect(noticeTypes()).toEqual(["worker.unbuildable"]);
  });
});

describe("computation triggers", () => {
  const gauge = defineContract({
    functions: {
      set: { inputs: { level: "u32" }, run: (env, level) => env.set("level", level) },
      level: { output: "u32", run: (env) => env.get("level") ?? 0 },
    },
  });

  async function gauged(changes: object = {}) {
    const world = await testFleet();
    const { sb, fleet, worker, run } = world;
    const [contractId, stranger] = [sb.deploy(gauge), sb.createAccount()];
    const trigger = { kind: "computation", contractId, functionName: "level", when: "result > 5", cooldownLedgers: 10 };
    await run([worker({ trigger, ...changes })]);
    const set = async (level: number, ledgers: number) => {
      await sb.invoke(stranger, contractId, "set", [level]);
      await fleet.advance(ledgers);
    };
    return { ...world, set };
  }

  test("fire once while the condition holds, and again after it was false or after the cooldown", async () => {
    const { fleet, set, total } = await gauged();
    await set(5, 3);
    expect(await total()).toBe(0);
    await set(6, 6);
    expect(await total()).toBe(1);
    await set(0, 1);
    await set(9, 2);
    expect(await total()).toBe(2);
    await fleet.advance(10);
    expect(await total()).toBe(2);
    await fleet.advance();
    expect(await total()).toBe(3);
  });

  test("drop a window whose condition turns false before it could be fired", async () => {
    const { set, windows } = await gauged({ limits: { dailyFeeStroops: 1 } });
    await set(6, 3);
    await set(0, 1);
    expect((await windows()).map(({ state }) => state)).toEqual(["lapsed"]);
  });
});
