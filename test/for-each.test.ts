import { scValToNative, xdr } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import { loadConfig } from "../src/app/config/load-config.js";
import { targetKey } from "../src/chain/ledger/calls/call-finder.js";
import { readLedger } from "../src/chain/ledger/read-ledger.js";
import { ContractError, defineContract } from "../src/sandbox/index.js";
import { SqlWorkerStore } from "../src/store/workers/worker-store.js";
import { parseWorker } from "../src/workers/definition/worker-schema.js";
import { dryRunWorkers } from "../src/workers/forecast/dry-run.js";
import { valuesOf } from "../src/workers/items/polled-window.js";
import { mortalRunner } from "./support/crashing.js";
import { eventually, testDaemon } from "./support/daemon.js";
import { finderOf } from "./support/found-calls.js";
import { testFleet } from "./support/workers.js";

const due = (account: string, amount = 1n) => ({ account, amount });
const names = (prefix: string, count: number) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
const textIn = ([arg]: readonly string[]) => scValToNative(xdr.ScVal.fromXdr(arg, "base64"));
const NO_BUDGET = { limits: { dailyFeeStroops: 1 } };

/**
 * A contract whose list is set by a transaction, and whose `claim` accepts a repeat. It refuses the accounts that begin
 * with "bad". With `lingers`, a claim leaves its item in the list, and with `logs` it adds to an entry that all share.
 */
async function listed({ lingers = false, logs = false } = {}) {
  const world = await testFleet();
  const { sb, fleet } = world;
  const outside = { numbers: [] as number[], refuses: true };
  const contractId = sb.deploy(
    defineContract({
      structs: { Due: { account: "string", amount: "i128" } },
      functions: {
        set: { inputs: { list: { vec: "Due" } }, run: (env, list) => env.set("list", list) },
        claimable: { output: { vec: "Due" }, run: (env) => env.get("list") ?? [] },
        numbers: { output: { vec: "u32" }, run: () => outside.numbers },
        count: { output: "u32", run: (env) => env.get("list")?.length ?? 0 },
        broken: {
          output: { vec: "Due" },
          run() {
            throw new ContractError(9);
          },
        },
        claim: {
          inputs: { account: "string" },
          run(env, account) {
            if (outside.refuses && account.startsWith("bad")) throw new ContractError(7);
            if (logs) env.set("log", [...(env.get("log") ?? []), account]);
            const others = (env.get("list") ?? []).filter((each) => each.account !== account);
            if (!lingers) env.set("list", others);
          },
        },
      },
    }),
  );
  const stranger = sb.createAccount();
  const view = { kind: "computation", contractId, functionName: "claimable" };
  const job = (trigger = {}, changes = {}) =>
    world.worker({
      targetContractId: contractId,
      functionName: "claim",
      args: [{ expr: "item.account" }],
      trigger: { ...view, forEach: "result", key: "item.account", ...trigger },
      ...changes,
    });
  const send = async (name: string, arg: unknown, ledgers: number) => {
    await sb.invoke(stranger, contractId, name, [arg]);
    await fleet.advance(ledgers);
  };
  const set = (list, ledgers = 1) =>
    send(
      "set",
      list.map((each) => (typeof each === "string" ? due(each) : each)),
      ledgers,
    );
  const first = sb.latest.sequence;
  /** The account of every successful claim on the chain, by anyone, in order. */
  const calls = async () => {
    const target = { contractId, functionName: "claim" };
    const accounts: string[] = [];
    for (let sequence = first; sequence <= sb.latest.sequence; sequence++) {
      const found = finderOf(target).find(readLedger(sb.ledgerXdr(sequence), sb.networkPassphrase));
      for (const { args } of found.get(targetKey(target))?.calls ?? []) accounts.push(textIn(args));
    }
    return accounts;
  };
  const states = async () => (await world.windows()).map(({ windowId, state }) => `${windowId.split(":")[3]} ${state}`);
  const owed = async () => (await new SqlWorkerStore(world.database).snapshot("job")).windows;
  const check = async (worker) => (await dryRunWorkers([parseWorker(worker)], fleet.process(world)))[0];
  return { ...world, contractId, outside, view, job, send, set, calls, states, owed, check };
}

describe("each item", () => {
  test.each(["fire-once", "fire-all"])("gets one call under %s, side by side over channels", async (catchUp) => {
    const { run, job, channels, set, calls, fleet, database } = await listed();
    await run([job({}, { catchUp })], { channels: await channels(3) });
    await set(names("a", 6), 5);
    expect((await calls()).toSorted()).toEqual(names("a", 6));
    expect(new Set(fleet.reports.map(({ ledger }) => ledger)).size).toBe(2);
    expect([await new SqlWorkerStore(database).keys("job"), fleet.notices]).toEqual([[], []]);
  });

  test("whose call another's has spoilt is sent again alone", async () => {
    const { run, job, channels, set, calls, fleet } = await listed({ lingers: true, logs: true });
    await run([job()], { channels: await channels(8) });
    await set(names("a", 8), 12);
    expect((await calls()).toSorted()).toEqual(names("a", 8));
    expect(fleet.reports.filter(({ status }) => status === "failed")).toHaveLength(7);
  });

  test("goes alone once calls have spoilt each other, so that later lists cost no failed call", async () => {
    const { run, job, channels, set, calls, fleet } = await listed({ lingers: true, logs: true });
    const failed = () => fleet.reports.filter(({ status }) => status === "failed").length;
    await run([job()], { channels: await channels(4) });
    await set(names("a", 4), 8);
    expect(failed()).toBe(3);
    await set(names("b", 6), 8);
    expect([(await calls()).toSorted(), failed()]).toEqual([[...names("a", 4), ...names("b", 6)], 3]);
  });

  test("is called by a daemon that was given no catchUp", async () => {
    const { sb, key, job, set, calls } = await listed();
    await set(["ann"]);
    await testDaemon(sb, { workers: [job()] }, { env: { SIDEREAL_OPERATOR_SECRET: key.secret() } });
    await sb.closeLedger();
    await eventually(() => sb.node.count("sendTransaction")).toBe(1);
    await sb.closeLedger();
    expect(await calls()).toEqual(["ann"]);
  });

  test("must pass when, and counts once however often its key is listed", async () => {
    const { run, job, set, calls } = await listed({ lingers: true });
    await run([job({ when: "item.amount > 5" })]);
    await set([due("ann", 1n), due("ann", 6n), due("ann", 7n), due("bob", 5n)], 6);
    expect(await calls()).toEqual(["ann"]);
  });

  test("is its own key by default", async () => {
    const { run, job, set, calls } = await listed({ lingers: true });
    await run([job({ key: undefined })]);
    await set([due("ann", 1n), due("ann", 1n), due("ann", 2n)], 6);
    expect(await calls()).toEqual(["ann", "ann"]);
  });

  test("lapses if it leaves the list before its call is sent", async () => {
    const { run, job, set, calls, states } = await listed();
    await run([job()]);
    await set(["a", "b", "c"]);
    await set(["c"], 4);
    expect([await calls(), await states()]).toEqual([
      ["a", "c"],
      ["a settled", "b lapsed", "c settled"],
    ]);
  });

  test("lapses while its call is being prepared, which is then not sent", async () => {
    const { run, job, set, calls, states, fleet } = await listed();
    let resume;
    const held = new Promise((resolve) => (resume = resolve));
    await run([job()], { step: (name) => (name === "before journal" ? held : undefined) });
    await set(["ann"]);
    await set([]);
    resume();
    await fleet.advance(3);
    expect([await calls(), await states()]).toEqual([[], ["ann lapsed"]]);
  });

  test("is settled by a stranger who calls first, even though it stays in the list", async () => {
    const { run, job, set, send, calls, fleet, states } = await listed({ lingers: true });
    await run([job()]);
    await set(["a", "b", "c"]);
    await send("claim", "c", 6);
    expect((await calls()).toSorted()).toEqual(["a", "b", "c"]);
    expect([fleet.reports.length, (await states())[2]]).toEqual([2, "c settled"]);
  });
});

describe("a key", () => {
  test("arms again once it has been absent, or after its own cooldown", async () => {
    const { run, job, set, calls, fleet, channels } = await listed({ lingers: true });
    await run([job({ cooldownLedgers: 10 })], { channels: await channels(2) });
    const counts = async () => {
      const all = await calls();
      return ["ann", "bob"].map((name) => all.filter((each) => each === name).length);
    };
    await set(["ann", "bob"], 2);
    await set(["bob"]);
    await set(["ann", "bob"], 2);
    expect(await counts()).toEqual([2, 1]);
    // Bob's call landed three ledgers ago, and the next lands one ledger after its window opens.
    await fleet.advance(7);
    expect(await counts()).toEqual([2, 1]);
    await fleet.advance();
    expect(await counts()).toEqual([2, 2]);
  });

  test("stays unarmed through a restart, and through an edit of key", async () => {
    const { run, job, set, calls, fleet } = await listed({ lingers: true });
    const first = await run([job()]);
    await set(["ann"], 3);
    await first.stop();
    const second = await run([job()]);
    await fleet.advance(3);
    await second.setWorkers([job({ key: "[item.account]" })]);
    await set(["ann", "bob"], 5);
    expect(await calls()).toEqual(["ann", "bob"]);
  });

  test.each([true, false])("is never armed by a lagging node, where items linger: %s", async (lingers) => {
    const { sb, run, job, set, calls, fleet } = await listed({ lingers });
    await run([job()]);
    await fleet.advance(6);
    await set(["ann"], 2);
    // Behind by one, the node has the item as it was before its call. Behind by more, it has an empty list.
    for (const lag of [1, 4, 0, 6, 0]) {
      sb.node.faults = { balancer: [0, lag] };
      await fleet.advance();
    }
    sb.node.faults = {};
    await fleet.advance(4);
    expect(await calls()).toEqual(["ann"]);
  });

  test("that one node has shown absent is not brought back by an older answer", async () => {
    const { sb, run, job, set, calls, fleet, states } = await listed({ lingers: true });
    const viewer = await sb.addNode();
    const fetch = (url, init) =>
      (JSON.parse(init.body).method === "simulateTransaction" ? viewer : sb.node).fetch(url, init);
    await run([job()], { node: { url: sb.node.url, fetch } });
    await set(["ann"], 3);
    const start = sb.latest.sequence;
    /** Closes a ledger, after which the tip and the simulations are these many ledgers past the start. */
    const show = async (tip: number, simulated: number) => {
      const closed = sb.latest.sequence + 1 - start;
      [sb.node.faults, viewer.faults] = [{ lag: closed - tip }, { lag: closed - simulated }];
      await fleet.advance();
    };
    await show(0, 0);
    await show(0, 0);
    await set([], 0);
    await show(1, 3);
    await show(2, 2);
    await show(5, 5);
    await fleet.advance(3);
    expect([await calls(), await states()]).toEqual([["ann"], ["ann settled"]]);
  });

  test("of any text gives a window id that is safe in a URL, and a call of its own", async () => {
    const { run, job, set, calls, windows } = await listed();
    const keys = ["", "a:b", "../x?y#z", "7", "é\n\0", "<b>", "x".repeat(500), "__proto__", "plain"];
    await run([job()]);
    await set(keys, keys.length + 2);
    expect((await calls()).toSorted()).toEqual(keys.toSorted());
    for (const { windowId } of await windows()) expect(windowId).toMatch(/^job:c:\d+:\w{1,69}$/);
  });
});

describe("a list longer than maxItems", () => {
  test("is served in turn, though its items linger and new ones are put at its head", async () => {
    const { run, job, set, calls, owed } = await listed({ lingers: true });
    await run([job({ maxItems: 2, cooldownLedgers: 1 })]);
    for (let round = 0; round < 8; round++) {
      await set([...names("new", round), ...names("a", 6)]);
      expect((await owed()).length).toBeLessThanOrEqual(2);
    }
    expect((await calls()).slice(0, 6)).toEqual(names("a", 6));
  });

  test("gets past items that the contract keeps refusing, and comes back to them", async () => {
    const { run, job, set, calls, fleet, outside, windows } = await listed();
    await run([job({ maxItems: 2, cooldownLedgers: 5 }, { latencyBoundLedgers: 2, notDueErrors: [7] })]);
    await set([...names("bad", 4), "ann"], 10);
    expect(await calls()).toEqual(["ann"]);
    await fleet.advance(70);
    // Without a pause that grows, two windows would make way every three ledgers.
    expect((await windows()).length).toBeLessThan(20);
    outside.refuses = false;
    await fleet.advance(60);
    expect((await calls()).toSorted()).toEqual(["ann", ...names("bad", 4)]);
  });

  test("keeps a refused item's window while no other waits", async () => {
    const { run, job, set, states } = await listed();
    await run([job({ maxItems: 1 }, { latencyBoundLedgers: 2 })]);
    await set(["bad"], 8);
    expect(await states()).toEqual(["bad owed"]);
  });

  test("opens 100 windows of 50,000, and none for a result over the limit", async () => {
    const { run, job, outside, fleet, owed } = await listed();
    outside.numbers = Array.from({ length: 50_000 }, (_, index) => index);
    const numbers = job(
      { functionName: "numbers", key: undefined },
      { args: [{ expr: "string(item)" }], ...NO_BUDGET },
    );
    await run([numbers]);
    await fleet.advance();
    await eventually(async () => (await owed()).map(({ window }) => window.key)).toEqual(names("", 100));
    outside.numbers = Array.from({ length: 140_000 }, (_, index) => index + 100);
    await fleet.advance();
    await eventually(() => fleet.notices.at(-1)?.message).toMatch(/1120012 bytes; the limit is 1048576/);
    expect(await owed()).toHaveLength(100);
  }, 120_000);
});

describe("a bad item", () => {
  const list = [due("zero", 0n), due("nought", 0n), due("ann")];
  test.each([
    ["when", { when: "10 / item.amount > 0" }, {}, list, "worker.condition"],
    ["key", { key: "10 / item.amount" }, {}, list, "worker.condition"],
    ["size", {}, {}, ["x".repeat(20_000), "ann"], "worker.condition"],
    ["arguments", {}, { args: [{ expr: '10 / item.amount > 0 ? item.account : ""' }] }, list, "worker.unbuildable"],
  ])("is announced once and holds up no other, where the fault is in its %s", async (_, trigger, more, items, type) => {
    const { run, job, set, calls, noticeTypes } = await listed();
    await run([job({ maxItems: 1, ...trigger }, more)]);
    await set(items, 4);
    expect([await calls(), noticeTypes()]).toEqual([["ann"], [type]]);
  });

  test("does not arm its key by failing when", async () => {
    const { run, job, set, calls } = await listed({ lingers: true });
    await run([job({ when: "10 / item.amount > 0" })]);
    for (const amount of [1n, 0n, 1n]) await set([due("ann", amount)], 3);
    expect(await calls()).toEqual(["ann"]);
  });
});

describe("arguments", () => {
  const buildArgs = ({ item, result }) => [`${item.account} ${item.amount} of ${result.length}`];
  const expr = 'item.account + " " + string(item.amount) + " of " + string(size(result))';

  test.each([{ args: [{ expr }] }, { args: undefined, buildArgs }])(
    "are built from item and result as they were when the window opened, also after a restart: %#",
    async (args) => {
      const { run, job, set, calls, fleet, owed } = await listed();
      const first = await run([job({}, { ...args, ...NO_BUDGET })]);
      const ann = due("ann", 2n ** 100n);
      await set([ann]);
      await first.stop();
      expect(valuesOf((await owed())[0].window)).toEqual({ item: ann, result: [ann] });
      await set([due("ann", 5n)]);
      await run([job({}, args)]);
      await fleet.advance(4);
      expect(await calls()).toEqual([`ann ${2n ** 100n} of 1`]);
    },
  );

  test("that an edit changes make a window lapse and open again, and others keep it", async () => {
    const { run, job, set, fleet, states, owed } = await listed();
    const { setWorkers } = await run([job({}, NO_BUDGET)]);
    await set(["ann"]);
    await setWorkers([job({}, { ...NO_BUDGET, args: [{ expr: '"" + item.account' }], catchUp: "fire-all" })]);
    await fleet.advance(2);
    expect(await states()).toEqual(["ann owed"]);
    await setWorkers([job({}, { ...NO_BUDGET, args: [{ expr: '"x" + item.account' }] })]);
    await fleet.advance(2);
    expect(await states()).toEqual(["ann lapsed", "ann owed"]);
    expect(textIn((await owed())[0].window.args)).toBe("xann");
  });

  test.each([{ args: [{ expr: "result[0].account" }] }, { args: undefined, buildArgs: (s) => [s.result[0].account] }])(
    "of a computation without forEach can read result: %#",
    async (args) => {
      const { run, job, view, set, calls, check } = await listed();
      const worker = job({}, { trigger: { ...view, when: "size(result) > 0" }, ...args });
      expect(await check(worker)).toMatchObject({ status: "not-simulated" });
      await set(["ann"]);
      expect(await check(worker)).toMatchObject({ status: "ok" });
      await run([worker]);
      await set(["ann"], 3);
      expect(await calls()).toEqual(["ann"]);
    },
  );
});

test("two replicas make each call once, though items linger", async () => {
  const { run, job, set, calls, channels } = await listed({ lingers: true });
  const options = { channels: await channels(3) };
  await run([job({ maxItems: 4 })], options);
  await run([job({ maxItems: 4 })], options);
  await set(names("a", 10), 14);
  expect((await calls()).toSorted()).toEqual(names("a", 10));
});

test("a crash at any step repeats no call and loses none", async () => {
  const world = await listed({ lingers: true });
  const { fleet, job, set, calls, windows, run } = world;
  const workers = [job({ cooldownLedgers: 100_000 })];
  const deaths = new Set();
  const all: string[] = [];
  /** Lists a new item, and has a second runner finish what the first one left. False if the first one lived. */
  async function crashAt(lifetime: number | string, ledgers: number) {
    const mortal = await mortalRunner(fleet, { key: world.key, database: world.database }, workers, lifetime);
    const item = `a${all.length}`;
    all.push(item);
    await set([item], ledgers);
    await mortal.stop();
    if (!mortal.diedAt) return false;
    deaths.add(mortal.diedAt);
    const next = await run(workers);
    const isDone = async () => {
      const last = (await windows()).at(-1);
      return last?.windowId.endsWith(`:${item}`) && last.state === "settled";
    };
    for (let ledger = 0; ledger < 30 && !(await isDone()); ledger++) await fleet.advance();
    await fleet.advance(2);
    await next.stop();
    return true;
  }
  for (let lifetime = 1; await crashAt(lifetime, 3); lifetime++);
  // Steps run side by side and their number varies, so counting can pass over one.
  const names = ["advance", "keys", "claim", "journal", "sendTransaction", "finish"];
  const steps = names.flatMap((name) => [`before ${name}`, `after ${name}`]);
  for (const step of steps.filter((each) => !deaths.has(each))) await crashAt(step, 6);
  expect(await calls()).toEqual(all);
  expect([...deaths]).toEqual(expect.arrayContaining(steps));
}, 120_000);

describe("a check", () => {
  test("tries the view and the first item's call", async () => {
    const { job, set, check } = await listed();
    expect(await check(job())).toMatchObject({ status: "not-simulated", reason: "Its list has no item now" });
    expect(await check(job({ functionName: "broken" }))).toMatchObject({
      status: "failed",
      reason: expect.stringMatching(/#9/),
    });
    await set(["bad", "ann"]);
    expect(await check(job())).toMatchObject({ status: "rejected", warnings: [] });
    expect(await check(job({ when: 'item.account == "ann"' }))).toMatchObject({ status: "ok" });
    expect((await check(job({}, { args: [{ expr: "item" }] }))).reason).toMatch(/^Cannot build the arguments/);
    expect((await check(job({ key: undefined }))).warnings[0]).toMatch(/no key.*account, amount$/);
  });

  test.each([
    [{ key: "item.acount" }, {}, /item has no field acount/],
    [{ forEach: "result.filter(x, x.amount > 0)", key: "item.acount" }, {}, /item has no field acount/],
    [{ when: "item.amount" }, {}, /true or false/],
    [{ when: "size(result) > 0" }, {}, /The variables are item/],
    [{ functionName: "count" }, {}, /must be a list/],
    [{}, { args: [{ expr: "item.acount" }] }, /item has no field acount/],
    [{}, { args: [{ expr: "result[0].acount" }] }, /has no field acount/],
    [{ forEach: undefined, key: undefined, when: "true" }, {}, /Unknown variable: item/],
  ])("refuses %j %j by the view's spec", async (trigger, changes, message) => {
    const { job, check } = await listed();
    expect(await check(job(trigger, changes))).toMatchObject({
      status: "invalid",
      reason: expect.stringMatching(message),
    });
  });

  test.each([
    [{ forEach: undefined, key: undefined }, /trigger.when is required/],
    [{ forEach: undefined, when: "true" }, /trigger.key needs a forEach/],
    [{ maxItems: 0 }, /trigger.maxItems/],
    [{ maxItems: 1001 }, /trigger.maxItems/],
  ])("refuses %j without the chain", async (trigger, message) => {
    const { job } = await listed();
    expect(() => parseWorker(job(trigger))).toThrow(message);
  });
});

test("vesting.yaml passes over a grant that is not worth a fee", async () => {
  const { key, contractId, run, set, calls } = await listed();
  const env = { OPERATOR: key.publicKey(), VESTING: contractId };
  const { workers } = await loadConfig("examples/vesting.yaml", { env });
  await run([{ ...workers[0], network: "local" }]);
  await set([due("dust", 9_999_999n), due("ann", 10_000_000n)], 4);
  expect(await calls()).toEqual(["ann"]);
});
