import { expect, test } from "vitest";
import { ContractError, defineContract } from "../../src/sandbox/index.js";
import { Timetable } from "../../src/workers/windows/timetable.js";
import { WindowBook } from "../../src/workers/windows/window-book.js";
import { timelockFleet } from "./timelock.js";

const FIRE = { as: "unsettled", by: "ops", reason: "corrected" } as const;
const plus = (offset) => ({ args: [{ expr: `event.args.proposal_id + ${offset}` }] });

async function releaseAll({ windows, history }, state, word = {}) {
  for (const window of await windows()) {
    if (window.state === state) await history.resolve(window.windowId, { ...FIRE, ...word });
  }
}

test("a released window with an eta in milliseconds waits for its time, and is not fired if cancelled or called", async () => {
  const world = await timelockFleet();
  const { fleet, job, call, etaIn, runs, states, history } = world;
  const first = await world.runVerified([job()]);
  const eta = etaIn(200) * 1000n;
  await call("batch", [1, 2, -2, 3], eta);
  await call("batch", [4, 5], etaIn(10) * 1000n);
  await call("cancel", 1);
  await fleet.advance(2);
  await call("execute", 4);
  expect(fleet.notices.find(({ type }) => type === "worker.unbuildable").message).toMatch(
    new RegExp(`is unbuildable.*gives ${eta}.*milliseconds`),
  );
  expect([(await states())[0], await history.unbuildable("job")]).toEqual(["cancelled", 4]);
  await first.stop();
  await world.runVerified([job({ dueAt: "event.args.eta / 1000" })]);
  await fleet.advance(2);
  await releaseAll(world, "unbuildable");
  await fleet.advance(4);
  expect(await states()).toEqual(["cancelled", "cancelled", "pending", "settled", "settled"]);
  expect(await runs(1, 2, 3, 4, 5)).toEqual([0, 0, 0, 1, 1]);
  await fleet.advance(1, { seconds: 200 });
  await fleet.advance(3);
  expect(await runs(1, 2, 3, 4, 5)).toEqual([0, 0, 1, 1, 1]);
  expect(await world.statuses()).toEqual(Array(5).fill("unverifiable arguments"));
});

test("a released window is in doubt if the ledgers that are read again for it have a gap", async () => {
  const through = { sequence: 9, closeTime: 50 };
  const pending = { queuedLedger: 10, conditionLedger: 10, conditionTime: 50, dueMs: 9e6, args: [], cancelKey: "k" };
  const waiting = [
    { ...pending, windowId: "job:e:1" },
    { ...pending, windowId: "job:e:2", requeued: true },
  ] as never;
  const book = new WindowBook(await Timetable.of([]), { through, openedThrough: 30, unsettled: [], waiting });
  book.lose(20, "missing", [], true);
  expect([...book.waiting].map(({ doubted }) => doubted)).toEqual([undefined, true]);
});

test("a held window does not repeat a stranger's call when it is released", async () => {
  const world = await timelockFleet();
  const first = await world.run([world.job({}, plus(100))]);
  await world.call("batch", [1, 2], world.etaIn(15));
  await first.stop();
  await world.run([world.job()]);
  await world.fleet.advance(5);
  await world.call("execute", 1);
  await releaseAll(world, "held");
  await world.fleet.advance(4);
  expect(await world.runs(1, 2)).toEqual([1, 1]);
});

test.each([
  ["the present terms", undefined, 10, [0, 1, 0], "settled"],
  ["its own terms", "original", 10, [1, 0, 0], "settled"],
  ["terms that are edited again", undefined, 20, [0, 0, 0], "held"],
])(
  "a pending window is announced at an edit, and approved in advance on %s",
  async (_name, terms, last, ran, state) => {
    const world = await timelockFleet();
    const { fleet, job, history } = world;
    const first = await world.run([job()]);
    await world.call("batch", [1, 2], world.etaIn(500));
    await first.stop();
    const second = await world.run([job({}, plus(10))]);
    await fleet.advance(2);
    expect(fleet.notices).toMatchObject([{ type: "worker.held", message: expect.stringMatching(/^Pending.*1 more/) }]);
    expect((await history.outdated("job")).size).toBe(2);
    await releaseAll(world, "pending", { terms });
    await fleet.advance(2);
    await releaseAll(world, "pending");
    await world.call("cancel", 2);
    expect([await world.states(), (await history.outdated()).size]).toEqual([["pending", "cancelled"], 0]);
    await second.stop();
    await world.run([job({}, plus(last))]);
    await fleet.advance(2);
    await fleet.advance(1, { seconds: 500 });
    await fleet.advance(3);
    expect([await world.runs(1, 11, 21), await world.states()]).toEqual([ran, [state, "cancelled"]]);
  },
);

test("a given-up window can be cancelled, also after a restart, or closed", async () => {
  const { sb, fleet, job, run, call, etaIn, states, windows, history } = await timelockFleet();
  const refuse = () => {
    throw new ContractError(9);
  };
  const dead = sb.deploy(defineContract({ functions: { execute: { inputs: { id: "u32" }, run: refuse } } }));
  const workers = [job({}, { targetContractId: dead, giveUpErrors: [9] })];
  const first = await run(workers);
  await call("batch", [1, 2, 3], etaIn(0));
  await fleet.advance(8);
  expect(await states()).toEqual(Array(3).fill("given-up"));
  await call("cancel", 1);
  await first.stop();
  await run(workers);
  await call("cancel", 2);
  const { windowId } = (await windows()).find(({ state }) => state === "given-up");
  await expect(history.resolve(windowId, FIRE)).rejects.toThrow(/was given up/);
  await history.resolve(windowId, { ...FIRE, as: "settled" });
  expect(await states()).toEqual(["cancelled", "cancelled", "settled"]);
});

test.each([{}, { dueAt: undefined, delayMs: 5_000 }])("fire-once may not lose delayed events: %j", async (trigger) => {
  const { job, run } = await timelockFleet();
  await expect(run([job(trigger, { catchUp: "fire-once" })])).rejects.toThrow(/Write catchUp: fire-all/);
});
