import { FeeBumpTransaction, rpc } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import { sc } from "../../../test/support/ledgers.js";
import { DAY, HOUR, payrollFleet } from "../../../test/support/payroll-fleet.js";
import { counter } from "../../../test/support/sandbox.js";
import { BUMP, every, testFleet } from "../../../test/support/workers.js";
import { ContractError, defineContract, emitter } from "../../sandbox/index.js";
import { WorkerControls } from "../../store/workers/worker-controls.js";

const FIRE = { as: "unsettled", by: "ops", reason: "checked" } as const;
const statesOf = (windows) => windows.map(({ state }) => state);

describe("an edit while windows are owed", () => {
  /** Stops a worker, lets four windows come due, and starts it with other terms. */
  async function edited(before: object, after: object, sandboxOptions?: { retention: number }) {
    const world = await testFleet(sandboxOptions);
    const { sb, fleet, worker, run } = world;
    await (await run([worker({ catchUp: "fire-all", ...before })])).stop();
    await sb.closeLedgers(48);
    const daemon = await run([worker({ catchUp: "fire-all", ...after })]);
    await fleet.advance(8);
    const count = async (text: string) => Number(await sb.view(world.contractId, "count", [text]));
    const callByHand = async (text: string) => {
      const hash = await sb.invoke(sb.createAccount(), world.contractId, "bump", [text]);
      await fleet.advance();
      return hash;
    };
    return { ...world, daemon, count, callByHand };
  }
  const bump = (text: string) => ({ functionName: "bump", args: [text] });

  test("holds those with the wrong argument, says so once, and goes on with the new ones", async () => {
    const { fleet, windows, count } = await edited(bump("wrong"), bump("right"));
    await fleet.advance(6);
    const found = await windows();
    expect(statesOf(found)).toEqual([...Array(4).fill("held"), "settled"]);
    expect(found[0].problem).toMatch(/arguments.*edited/);
    expect([await count("wrong"), await count("right")]).toEqual([0, 1]);
    expect(fleet.notices).toMatchObject([{ type: "worker.held", data: { windowId: found[0].windowId, windows: 4 } }]);
  });

  test("fires a held window on the present terms, on its own, or not at all, as a person decides", async () => {
    const { fleet, history, windows, count } = await edited(bump("wrong"), bump("right"));
    const ids = (await windows()).map(({ windowId }) => windowId);
    await history.resolve(ids[0], FIRE);
    await history.resolve(ids[1], { ...FIRE, terms: "original" });
    await history.resolve(ids[2], { ...FIRE, as: "settled" });
    await fleet.advance(3);
    expect([await count("wrong"), await count("right")]).toEqual([1, 1]);
    expect(statesOf(await windows()).slice(0, 4)).toEqual(["settled", "settled", "settled", "held"]);
  });

  test.each([
    ["present", "right", [0, 5]],
    ["original", "wrong", [4, 1]],
  ] as const)(
    "released on the %s terms, repeats no call by hand and takes no other window's",
    async (terms, text, counts) => {
      const { fleet, history, windows, count, callByHand } = await edited(bump("wrong"), bump("right"));
      await callByHand(text);
      await fleet.advance(5);
      const before = await windows();
      expect(statesOf(before)).toEqual([...Array(4).fill("held"), "settled"]);
      for (const { windowId } of before.slice(0, 4)) await history.resolve(windowId, { ...FIRE, terms });
      await fleet.advance(5);
      expect(statesOf(await windows())).toEqual(Array(5).fill("settled"));
      expect([await count("wrong"), await count("right")]).toEqual(counts);
    },
  );

  test.each([
    ["present", "right", "before", [0, 5]],
    ["present", "right", "after", [0, 5]],
    ["original", "wrong", "before", [4, 1]],
    ["original", "wrong", "after", [4, 1]],
  ] as const)(
    "released on the %s terms (%s), leaves a call by hand to the window that is closed %s",
    async (terms, text, order, counts) => {
      const { fleet, history, windows, count, callByHand } = await edited(bump("wrong"), bump("right"));
      const tx = await callByHand(text);
      await fleet.advance(5);
      const [first, paid, ...others] = (await windows()).slice(0, 4).map(({ windowId }) => windowId);
      const close = () => history.resolve(paid, { ...FIRE, as: "settled", tx });
      if (order === "before") await close();
      for (const windowId of [first, ...others]) await history.resolve(windowId, { ...FIRE, terms });
      await fleet.advance(4);
      if (order === "after") await close();
      await fleet.advance(2);
      expect(statesOf(await windows())).toEqual(Array(5).fill("settled"));
      expect([await count("wrong"), await count("right")]).toEqual(counts);
    },
  );

  test("a closed window takes only the call that is named, and a dropped one takes none", async () => {
    const { fleet, history, windows, count, callByHand } = await edited(bump("wrong"), bump("right"));
    const [dropped, paid, ...released] = (await windows()).slice(0, 4).map(({ windowId }) => windowId);
    await history.resolve(dropped, { ...FIRE, as: "dropped" });
    const tx = await callByHand("right");
    await callByHand("right");
    await fleet.advance(4);
    await history.resolve(paid, { ...FIRE, as: "settled", tx });
    for (const windowId of released) await history.resolve(windowId, FIRE);
    await fleet.advance(5);
    expect(statesOf(await windows())).toEqual(["dropped", ...Array(4).fill("settled")]);
    // Two by hand, one for a released window, and the fifth window's.
    expect(await count("right")).toBe(4);
  });

  test("a call in a fee bump is passed on by its inner hash too", async () => {
    const { sb, fleet, history, contractId, windows, count } = await edited(bump("wrong"), bump("right"));
    const outer = await sb.invoke(sb.createAccount(), contractId, "bump", ["right"], { feeBump: sb.createAccount() });
    await fleet.advance();
    const { envelopeXdr } = await new rpc.Server(sb.url, { allowHttp: true }).getTransaction(outer);
    const { innerTransaction } = new FeeBumpTransaction(envelopeXdr, sb.networkPassphrase);
    const tx = Buffer.from(innerTransaction.hash()).toString("hex");
    const [paid, ...released] = (await windows()).slice(0, 4).map(({ windowId }) => windowId);
    for (const windowId of released) await history.resolve(windowId, FIRE);
    await fleet.advance(4);
    await history.resolve(paid, { ...FIRE, as: "settled", tx });
    await fleet.advance(4);
    expect([statesOf(await windows()), await count("right")]).toEqual([Array(5).fill("settled"), 5]);
    expect((await windows())[0].settlement.txHash).toBe(outer);
  });

  test("a hash that no node can check is believed, until another window takes a call that may be its own", async () => {
    const { fleet, history, windows, count, callByHand } = await edited(bump("wrong"), bump("right"), {
      retention: 50,
    });
    const tx = await callByHand("right");
    await fleet.advance(5);
    const [closed, , , released] = (await windows()).map(({ windowId }) => windowId);
    await history.resolve(closed, { ...FIRE, as: "settled", tx: "ab".repeat(32) });
    await fleet.advance(2);
    expect((await windows())[0].state).toBe("settled");
    await history.resolve(released, FIRE);
    await fleet.advance(2);
    expect((await windows())[0]).toMatchObject({ state: "held", problem: expect.stringContaining(tx) });
    await history.resolve(closed, { ...FIRE, as: "settled", tx });
    await fleet.advance(3);
    // By hand, for the released window, and for the fifth.
    expect(await count("right")).toBe(3);
  });

  test("a node that refuses to look a hash up stops no other window", async () => {
    const { fleet, history, windows, count } = await edited(bump("wrong"), bump("right"));
    const [closed, released] = (await windows()).map(({ windowId }) => windowId);
    await history.resolve(closed, { ...FIRE, as: "settled", tx: "refused as no hash" });
    await history.resolve(released, FIRE);
    await fleet.advance(3);
    expect(await count("right")).toBe(1);
  });

  test("a hash of a transaction that failed holds the window again", async () => {
    const { sb, fleet, history, windows } = await edited(bump("wrong"), bump("right"));
    const tx = await sb.pay(sb.createAccount(), sb.createAccount().publicKey(), 10n ** 17n);
    await fleet.advance();
    await history.resolve((await windows())[0].windowId, { ...FIRE, as: "settled", tx });
    await fleet.advance(2);
    expect((await windows())[0]).toMatchObject({ state: "held", problem: expect.stringContaining("which failed") });
  });

  test("of buildArgs holds a closed window whose rebuilt call another has taken, and no other", async () => {
    const before = { functionName: "bump", buildArgs: () => ["wrong"] };
    const after = { functionName: "bump", buildArgs: ({ dueMs }) => [`pool ${(dueMs / 60_000) % 2}`] };
    const { fleet, history, windows, count, callByHand } = await edited(before, after);
    const held = await windows();
    const [paid, otherPool, ...released] = held.map(({ windowId }) => windowId);
    const [pool] = after.buildArgs(held[0]);
    const tx = await callByHand(pool);
    for (const windowId of [paid, otherPool]) await history.resolve(windowId, { ...FIRE, as: "settled" });
    for (const windowId of released) await history.resolve(windowId, FIRE);
    await fleet.advance(5);
    // By hand, and for the fifth window.
    expect([statesOf(await windows()), await count(pool)]).toEqual([["held", ...Array(4).fill("settled")], 2]);
    await history.resolve(paid, { ...FIRE, as: "settled", tx });
    await fleet.advance(3);
    expect(await count(pool)).toBe(3);
  });

  test("holds a closed window whose event is gone, since any call by hand may be its own", async () => {
    const { sb, fleet, database, history, contractId, worker, run, windows } = await testFleet({ retention: 20 });
    const source = sb.deploy(emitter);
    const trigger = { kind: "event", contractId: source, eventTopic: "ping" };
    const job = (word) => worker({ ...BUMP, trigger, args: [{ expr: `'${word} ' + string(event.args.data)` }] });
    const { runner, stop } = await run([job("wrong")]);
    await stop();
    for (const ledgers of [14, 0]) {
      await sb.emit(source, [sc.symbol("ping")], sc.u32(7));
      await sb.closeLedger();
      await fleet.ingest(runner, database);
      await sb.closeLedgers(ledgers);
    }
    const first = await run([job("right")]);
    await fleet.advance(2);
    const tx = await sb.invoke(sb.createAccount(), contractId, "bump", ["right 7"]);
    await fleet.advance(5);
    // A new process has no ledgers in memory.
    await first.stop();
    await run([job("right")]);
    const [paid, released] = await windows();
    expect(sb.latest.sequence - paid.conditionLedger).toBeGreaterThan(20);
    await history.resolve(paid.windowId, { ...FIRE, as: "settled" });
    await history.resolve(released.windowId, FIRE);
    await fleet.advance(3);
    expect(statesOf(await windows())).toEqual(["held", "settled"]);
    await history.resolve(paid.windowId, { ...FIRE, as: "settled", tx });
    await fleet.advance(3);
    expect([statesOf(await windows()), await sb.view(contractId, "count", ["right 7"])]).toEqual([
      ["settled", "settled"],
      2,
    ]);
  });

  test("asks nothing about a closed window when a stranger makes the call of one that opens later", async () => {
    const { sb, fleet, history, daemon, worker, run, windows, callByHand } = await edited(bump("wrong"), bump("right"));
    for (const { windowId } of await windows()) await history.resolve(windowId, { ...FIRE, as: "settled" });
    await fleet.advance();
    await daemon.stop();
    await sb.closeLedgers(5);
    const txHash = await callByHand("right");
    await run([worker({ catchUp: "fire-all", ...bump("right") })]);
    await fleet.advance(3);
    expect(await windows()).toMatchObject([...Array(4).fill({ state: "settled" }), { settlement: { txHash } }]);
  });

  test.each([
    ["present", "right"],
    ["original", "wrong"],
  ] as const)("released on the %s terms when their ledgers are gone, asks a person once more", async (terms, text) => {
    const { sb, fleet, history, daemon, worker, run, windows, count } = await edited(bump("wrong"), bump("right"), {
      retention: 50,
    });
    // A new process has no ledgers in memory.
    await daemon.stop();
    await run([worker({ catchUp: "fire-all", ...bump("right") })]);
    await fleet.advance(6);
    const [{ windowId, conditionLedger }] = await windows();
    expect(sb.latest.sequence - conditionLedger).toBeGreaterThan(50);
    const calls = await count(text);
    await history.resolve(windowId, { ...FIRE, terms });
    await fleet.advance(3);
    expect([(await windows())[0].state, await count(text)]).toEqual(["unknown", calls]);
    await history.resolve(windowId, { ...FIRE, terms });
    await fleet.advance(3);
    expect([(await windows())[0].state, await count(text)]).toEqual(["settled", calls + 1]);
  });

  test("gives a window that is released while another's call is in flight a call of its own", async () => {
    const { fleet, history, daemon, windows, count } = await edited(bump("wrong"), bump("right"));
    while ((await windows()).at(-1).state !== "in-flight") await fleet.advance();
    await history.resolve((await windows())[0].windowId, FIRE);
    daemon.runner.wake();
    await fleet.advance(5);
    expect(statesOf(await windows())).toEqual(["settled", "held", "held", "held", "settled"]);
    expect(await count("right")).toBe(2);
  });

  test("of catchUp holds them, where one call would have settled them all", async () => {
    const { fleet, history, windows, total } = await edited({ catchUp: "fire-once" }, { catchUp: "fire-all" });
    const held = await windows();
    expect([statesOf(held), await total()]).toEqual([Array(4).fill("held"), 0]);
    for (const { windowId } of held) await history.resolve(windowId, FIRE);
    await fleet.advance(8);
    expect(await total()).toBe(5);
  });

  test("holds those of another contract", async () => {
    const { sb, fleet, worker, run, windows, total } = await testFleet();
    await (await run([worker({ catchUp: "fire-all" })])).stop();
    await sb.closeLedgers(25);
    const other = sb.deploy(counter);
    await run([worker({ catchUp: "fire-all", targetContractId: other })]);
    await fleet.advance(12);
    expect([await total(), await total(other)]).toEqual([0, 1]);
    expect(await windows()).toMatchObject([
      { state: "held", problem: expect.stringContaining(other) },
      { state: "held" },
      {},
    ]);
  });

  test.each([
    ["the bound", BUMP, { ...BUMP, latencyBoundLedgers: 20 }],
    ["the way in which the same argument is written", BUMP, { ...BUMP, args: { window: { expr: "windowId + ''" } } }],
  ])("of %s holds nothing", async (_name, before, after) => {
    const { fleet, total } = await edited(before, after);
    expect([await total(), fleet.notices]).toEqual([4, []]);
  });

  test("of buildArgs holds the windows that the old one can no longer build, and loses none", async () => {
    const before = { functionName: "bump", buildArgs: (state) => [state.windowId] };
    const after = { functionName: "bump", buildArgs: (chain) => [chain.windowId] };
    const { fleet, history, windows, count, total, noticeTypes } = await edited(before, after);
    const held = await windows();
    expect([statesOf(held), await total(), noticeTypes()]).toEqual([Array(4).fill("held"), 0, ["worker.held"]]);
    await expect(history.resolve(held[0].windowId, { ...FIRE, terms: "original" })).rejects.toThrow(
      /no call of its own/,
    );
    for (const { windowId } of held) await history.resolve(windowId, FIRE);
    await fleet.advance(8);
    for (const { windowId } of held) expect(await count(windowId)).toBe(1);
  });

  test("does not keep an after-last schedule waiting for a call with the old argument", async () => {
    const trigger = { kind: "time", schedule: { kind: "after-last", everyMs: 20_000 } };
    const { windows, count } = await edited({ ...bump("wrong"), trigger }, { ...bump("right"), trigger });
    expect([(await windows())[0].state, await count("wrong"), await count("right")]).toEqual(["held", 0, 2]);
  });

  test("rebuilds an event's window from its event", async () => {
    const { sb, fleet, database, history, contractId, worker, run, windows } = await testFleet();
    const source = sb.deploy(emitter);
    const trigger = { kind: "event", contractId: source, eventTopic: "ping" };
    const job = (word) => worker({ ...BUMP, trigger, args: [{ expr: `'${word} ' + string(event.args.data)` }] });
    const { runner, stop } = await run([job("wrong")]);
    await stop();
    await sb.emit(source, [sc.symbol("ping")], sc.u32(7));
    await sb.closeLedger();
    await fleet.ingest(runner, database);
    await run([job("right")]);
    await fleet.advance(2);
    const [held] = await windows();
    expect(held.state).toBe("held");
    await history.resolve(held.windowId, FIRE);
    await fleet.advance(3);
    expect([await sb.view(contractId, "count", ["right 7"]), await sb.view(contractId, "total")]).toEqual([1, 1]);
  });
});

test("an owed window that is closed as settled is held if an older one has taken a call that may be its own", async () => {
  const { sb, fleet, database, history, contractId, worker, run, windows, total } = await testFleet();
  await run([worker({ catchUp: "fire-all" })]);
  const controls = new WorkerControls(database, [worker().operator]);
  await controls.pause("job", { at: 0 });
  while ((await windows()).length < 2) await fleet.advance();
  const tx = await sb.invoke(sb.createAccount(), contractId, "tick", []);
  await fleet.advance(2);
  const { windowId } = (await windows())[1];
  await history.resolve(windowId, { ...FIRE, as: "settled" });
  await controls.resume("job");
  await fleet.advance(3);
  expect([statesOf(await windows()), await total()]).toEqual([["settled", "held"], 1]);
  await history.resolve(windowId, { ...FIRE, as: "settled", tx });
  await fleet.advance(3);
  expect([statesOf(await windows()), await total()]).toEqual([["settled", "settled"], 2]);
});

describe("what the contract does not want", () => {
  test("is not fired on a person's word if a call by hand came after its last refusal", async () => {
    const { sb, fleet, history, worker, run, windows } = await testFleet();
    const outside = { refuses: true };
    const contractId = sb.deploy(
      defineContract({
        functions: {
          tick: {
            run(env) {
              if (outside.refuses) throw new ContractError(7);
              env.set("total", (env.get("total") ?? 0) + 1);
            },
          },
          total: { output: "u32", run: (env) => env.get("total") ?? 0 },
        },
      }),
    );
    await run([worker({ targetContractId: contractId, trigger: every(120), latencyBoundLedgers: 2, graceLedgers: 2 })]);
    while ((await windows()).length === 0) await fleet.advance();
    await fleet.advance(10);
    outside.refuses = false;
    await sb.invoke(sb.createAccount(), contractId, "tick", []);
    await fleet.advance(2);
    const [{ windowId, state }] = await windows();
    expect(state).toBe("owed");
    await history.resolve(windowId, FIRE);
    await fleet.advance(3);
    expect([statesOf(await windows()), await sb.view(contractId, "total")]).toEqual([["settled"], 1]);
  });

  test("is cleared once a later call has landed, and one skipped call is one miss", async () => {
    const { sb, fleet, job, dueAt, jumpTo, passBy, run, runVerified, statuses, windows, history } =
      await payrollFleet();
    // It keeps no arrears: a day that nobody called is gone.
    const daily = defineContract({
      functions: {
        disburse: {
          run(env) {
            const day = Math.floor((env.ledger.closeTime - dueAt(0)) / DAY);
            if (env.get("day") === day) throw new ContractError(3);
            env.set("day", day);
          },
        },
      },
    });
    const worker = job(0, { targetContractId: sb.deploy(daily) });
    await (await run([worker])).stop();
    await passBy(dueAt(0));
    await jumpTo(dueAt(1));
    await runVerified([worker]);
    await fleet.advance(40);
    await passBy(dueAt(2));
    expect(await statuses()).toEqual(["missed grace-ended", "fired", "fired"]);
    const found = await windows();
    expect(statesOf(found)).toEqual(["cleared", "settled", "settled"]);
    expect(fleet.notices.filter(({ type }) => type === "worker.cleared")).toMatchObject([
      { data: { windowId: found[0].windowId } },
    ]);
    const { items } = await history.submissions({ limit: 9 });
    expect(items.map(({ windowId }) => windowId).reverse()).toEqual([found[1].windowId, found[2].windowId]);
  });

  test("is not cleared in the seconds by which the contract's calendar runs behind the schedule", async () => {
    const { fleet, job, dueAt, jumpTo, passBy, periodsPaid, run } = await payrollFleet();
    await (await run([job(-30)])).stop();
    await passBy(dueAt(0));
    await jumpTo(dueAt(1) - 30);
    await run([job(-30)]);
    await fleet.advance(40);
    expect([await periodsPaid(), fleet.notices]).toEqual([2, []]);
  });

  test("is cleared before the next window, where that comes within the grace", async () => {
    const { sb, fleet, worker, run, windows } = await testFleet();
    const minutely = defineContract({
      functions: {
        tick: {
          run(env) {
            const minute = Math.floor(env.ledger.closeTime / 60);
            if (env.get("minute") === minute) throw new ContractError(3);
            env.set("minute", minute);
          },
        },
      },
    });
    const job = worker({ targetContractId: sb.deploy(minutely), catchUp: "fire-all", notDueErrors: [3] });
    await (await run([job])).stop();
    await sb.closeLedgers(47);
    await run([job]);
    await fleet.advance(11);
    expect(statesOf(await windows()).toSorted()).toEqual(["cleared", "cleared", "cleared", "settled"]);
  });

  test("is not cleared while no call has landed, and arrears that it keeps are all paid", async () => {
    const { fleet, job, dueAt, passBy, periodsPaid, run, windows } = await payrollFleet();
    const early = job(-2 * HOUR);
    const { stop } = await run([early]);
    await passBy(dueAt(0) - 2 * HOUR);
    expect(statesOf(await windows())).toEqual(["owed"]);
    await passBy(dueAt(0));
    expect(await periodsPaid()).toBe(1);
    await stop();
    for (const day of [1, 2, 3]) await passBy(dueAt(day));
    await run([early]);
    await fleet.advance(6);
    expect([await periodsPaid(), statesOf(await windows()), fleet.notices]).toEqual([4, Array(4).fill("settled"), []]);
  });

  test.each([
    ["later", 8, { notDueErrors: [3] }, "cleared"],
    ["earlier", 16, { notDueErrors: [3] }, "cleared"],
    ["later, with no notDueErrors", 8, { notDueErrors: [] }, "held"],
  ])("after a daily job is moved by 8 hours, %s, costs one window", async (_name, hours, terms, state) => {
    const { job, dueAt, passBy, periodsPaid, runVerified, statuses, windows } = await payrollFleet();
    const { stop } = await runVerified([job(0, terms)]);
    await passBy(dueAt(0));
    await stop();
    await runVerified([job(hours * HOUR, terms)]);
    for (const day of [0, 1, 2, 3]) {
      await passBy(dueAt(day) + hours * HOUR);
      await passBy(dueAt(day + 1));
    }
    expect(await statuses()).toEqual(["fired", "missed grace-ended", "fired", "fired", "fired"]);
    expect([await periodsPaid(), (await windows())[1].state]).toEqual([4, state]);
  });
});
