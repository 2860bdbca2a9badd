import { describe, expect, test } from "vitest";
import { RpcHistory } from "../../src/chain/feed/rpc-history.js";
import { ContractError, defineContract } from "../../src/sandbox/index.js";
import { SqlWorkerStore } from "../../src/store/workers/worker-store.js";
import { verifyWindows } from "../../src/verify/verdicts/verify-windows.js";
import { mergeVerdicts } from "../../src/verify/verdicts/window-verdict.js";
import { toManifest } from "../../src/workers/definition/worker-schema.js";
import { RpcEvents } from "../../src/workers/events/rpc-events.js";
import { SAME_PROPOSAL, timelockFleet } from "./timelock.js";

const DAY = 86_400;

/** Verifies as an outsider: from whole ledgers, from events, and ledger by ledger through JSON checkpoints. */
async function expectOutsidersToAgree({ sb, fleet, key, database, verdicts }, store = database) {
  const { client } = fleet.process({ key, database });
  const options = { revisions: await new SqlWorkerStore(store).revisions("job"), history: new RpcHistory(client) };
  const feed = new RpcEvents(client);
  const own = (await verdicts()).map(({ network: _network, excused: _excused, ...verdict }) => verdict);
  expect((await verifyWindows(options)).verdicts).toEqual(own);
  expect((await verifyWindows({ ...options, events: feed.find.bind(feed) })).verdicts).toEqual(own);
  const pieces = [];
  for (let to = options.revisions[0].activeFrom, checkpoint; to <= sb.latest.sequence; to++) {
    const report = await verifyWindows({ ...options, to, checkpoint });
    checkpoint = JSON.parse(JSON.stringify(report.checkpoint));
    pieces.push(...report.verdicts);
  }
  expect(mergeVerdicts(pieces)).toEqual(own);
}

describe("a delay", () => {
  test.each([
    ["a due time on a close", {}, 20, 4],
    ["a due time between two closes", {}, 21, 5],
    ["a due time in the past", {}, -DAY, 0],
    ["delayMs", { dueAt: undefined, delayMs: 10_001 }, DAY, 3],
    ["cancelOn alone", { dueAt: undefined }, DAY, 0],
  ])("with %s sets the condition ledger", async (_name, trigger, seconds, ledgers) => {
    const world = await timelockFleet();
    await world.runVerified([world.job(trigger)]);
    const queuedLedger = await world.queue(1, seconds);
    await world.fleet.advance(8);
    const conditionLedger = queuedLedger + ledgers;
    const settlement = { ledger: conditionLedger + 1 };
    expect(await world.verdicts()).toMatchObject([{ status: "fired", queuedLedger, conditionLedger, settlement }]);
    expect(await world.runs(1)).toEqual([1]);
    await expectOutsidersToAgree(world);
  });

  test("of months is stored, reads no transactions, and is fired once by the replicas that come later", async () => {
    const { sb, fleet, job, runVerified, queue, runs, windows, statuses } = await timelockFleet();
    const first = await runVerified([job()]);
    await queue(1, 90 * DAY);
    const dueMs = (sb.latest.closeTime + 90 * DAY) * 1000;
    const reads = () => sb.node.count("getTransactions") + sb.node.count("getLedgers");
    const before = reads();
    await fleet.advance(10);
    expect([reads() - before, first.runner.workerStatus("job").nextDueMs]).toEqual([0, dueMs]);
    expect(await windows()).toMatchObject([{ state: "pending", dueMs }]);
    await first.stop();
    await runVerified([job()]);
    await runVerified([job()]);
    await fleet.advance(2);
    await fleet.advance(1, { seconds: 90 * DAY });
    await fleet.advance(3);
    expect([await runs(1), await statuses()]).toEqual([[1], ["fired"]]);
  });

  test("shares one request for events among workers", async () => {
    const { sb, fleet, job, run } = await timelockFleet();
    await run(["a", "b", "c", "d"].map((id) => job({}, { id })));
    await fleet.advance(2);
    const before = sb.node.count("getEvents");
    await fleet.advance(5);
    expect(sb.node.count("getEvents") - before).toBe(5);
  });

  test("fires the same call twice in the order of due times, not of events", async () => {
    const { fleet, job, runVerified, queue, runs, statuses } = await timelockFleet();
    await runVerified([job()]);
    await queue(1, 500);
    await queue(1, 100);
    await fleet.advance(1, { seconds: 600 });
    await fleet.advance(4);
    expect([await runs(1), await statuses()]).toEqual([[2], ["fired", "fired"]]);
  });

  test("that is absurd or fails in one event stops no other", async () => {
    const world = await timelockFleet();
    const { fleet, job, call, queue, etaIn } = world;
    await world.runVerified([job({ dueAt: "event.args.eta + 0 / (event.args.proposal_id - 3)" })]);
    await call("queue", 1, 2n ** 64n - 1n);
    await call("queue", 2, etaIn(10) * 1000n);
    await queue(3, 10);
    await queue(4, 10);
    await fleet.advance(4);
    expect(await world.runs(1, 2, 3, 4)).toEqual([0, 0, 0, 1]);
    expect(await world.statuses()).toEqual([...Array(3).fill("unverifiable arguments"), "fired"]);
    expect(fleet.notices[1]).toMatchObject({ type: "worker.unbuildable", message: expect.stringMatching(/ten years/) });
    await expectOutsidersToAgree(world);
  });

  test("under fire-once makes one call for those that are due, and leaves the pending ones", async () => {
    const world = await timelockFleet();
    await world.runVerified([world.job({}, { catchUp: "fire-once", args: [7] })]);
    await world.call("batch", [1, 2], world.etaIn(15));
    await world.queue(3, 30);
    await world.fleet.advance(9);
    expect([await world.runs(7), await world.statuses()]).toEqual([[2], ["fired", "not-due coalesced", "fired"]]);
  });

  test.each([
    ["does not count", "canceled", 2, "fired"],
    ["ends the window if cancelOn names its event", ["canceled", "executed"], 1, "not-due cancelled"],
  ])("a stranger's call while it lasts %s", async (_name, eventTopic, count, status) => {
    const world = await timelockFleet();
    await world.runVerified([world.job({ cancelOn: { eventTopic, where: SAME_PROPOSAL } })]);
    await world.queue(1, 20);
    await world.call("execute", 1);
    await world.queue(2, 20);
    await world.fleet.advance(6);
    expect([await world.runs(1, 2), await world.statuses()]).toEqual([
      [count, 1],
      [status, "fired"],
    ]);
    await expectOutsidersToAgree(world);
  });

  test("a stranger's call in the condition ledger settles the window, even after the worker's target has changed", async () => {
    const world = await timelockFleet();
    const first = await world.runVerified([world.job()]);
    await world.queue(1, 15);
    await first.stop();
    await world.runVerified([world.job({}, { functionName: "runs" })]);
    await world.fleet.advance(2);
    await world.call("execute", 1);
    await world.fleet.advance(3);
    expect([await world.runs(1), await world.statuses()]).toEqual([[1], ["not-due settled-by-other"]]);
    await expectOutsidersToAgree(world);
  });
});

describe("a cancellation", () => {
  test("ends only its own proposal's window, and not that of a second queuing", async () => {
    const world = await timelockFleet();
    await world.runVerified([world.job()]);
    await world.call("batch", [1, 2], world.etaIn(20));
    const ledger = await world.call("cancel", 1);
    const again = await world.queue(1, 30);
    await world.fleet.advance(9);
    expect([await world.runs(1, 2), await world.states()]).toEqual([
      [1, 1],
      ["cancelled", "settled", "settled"],
    ]);
    expect(await world.verdicts()).toMatchObject([
      { status: "not-due", reason: "cancelled", conditionLedger: ledger, cancellation: { ledger } },
      { status: "fired" },
      { status: "fired", conditionLedger: again + 6 },
    ]);
    await expectOutsidersToAgree(world);
  });

  test.each([0, 10])("in the event's own ledger counts only after it, with a delay of %i s", async (seconds) => {
    const world = await timelockFleet();
    await world.runVerified([world.job()]);
    await world.call("batch", [-1, 1, 2, -2, 3, -3, 3], world.etaIn(seconds));
    await world.fleet.advance(6);
    expect(await world.runs(1, 2, 3)).toEqual([1, 0, 1]);
    expect(await world.states()).toEqual(["settled", "cancelled", "cancelled", "settled"]);
    await expectOutsidersToAgree(world);
  });

  test.each([
    ["event.args.proposal_id <= cancel.args.proposal_id", [0, 0, 1]],
    ["(cancel.args.proposal_id + 1) * 2 == (event.args.proposal_id) * 2", [1, 1, 0]],
    ["cancel.args.proposal_id == 2 && event.args.proposal_id != 1", [1, 0, 0]],
    [undefined, [0, 0, 0]],
  ])("of proposal 2 where %s leaves %j", async (where, left) => {
    const world = await timelockFleet();
    await world.runVerified([world.job({ cancelOn: { eventTopic: "canceled", where } })]);
    await world.call("batch", [1, 2, 3], world.etaIn(15));
    await world.call("cancel", 2);
    await world.fleet.advance(6);
    expect(await world.runs(1, 2, 3)).toEqual(left);
    await expectOutsidersToAgree(world);
  });

  test("that cannot be tested cancels nothing, and is announced", async () => {
    const { fleet, job, run, queue, call, runs, noticeTypes } = await timelockFleet();
    await run([job({ cancelOn: { eventTopic: "canceled", where: "1 / cancel.args.proposal_id == 1" } })]);
    await queue(1, 15);
    await call("cancel", 0);
    await fleet.advance(4);
    expect([await runs(1), noticeTypes()]).toEqual([[1], ["worker.condition"]]);
  });

  // The window opens two ledgers after its event. Its deadline is three later, and its grace ends three after that.
  test.each([
    [5, "not-due cancelled"],
    [6, "missed cancelled"],
    [9, "missed grace-ended"],
  ])("%i ledgers after the event, in an outage, is read before anything is fired: %s", async (ledgers, status) => {
    const world = await timelockFleet();
    const first = await world.runVerified([world.job()]);
    await world.queue(1, 10);
    await first.stop();
    await world.fleet.advance(ledgers - 1);
    await world.call("cancel", 1);
    await world.runVerified([world.job()]);
    await world.fleet.advance(10);
    expect([await world.runs(1), await world.states(), await world.statuses()]).toEqual([[0], ["cancelled"], [status]]);
    await expectOutsidersToAgree(world);
  });

  test("that a gap may hide keeps its window from being fired, until a person decides", async () => {
    const { sb, fleet, job, runVerified, call, etaIn, runs, states, statuses, windows, history, noticeTypes } =
      await timelockFleet({ retention: 10 });
    const first = await runVerified([job()]);
    await call("batch", [1, 2, 3], etaIn(1000));
    await first.stop();
    await call("cancel", 1);
    await sb.closeLedgers(20);
    await runVerified([job()]);
    await fleet.advance(2);
    const [, early, late] = await windows();
    expect([early.problem, noticeTypes()]).toEqual([expect.stringMatching(/cancelled/), ["worker.condition"]]);
    const word = { as: "unsettled", by: "ops", reason: "still queued" } as const;
    await history.resolve(early.windowId, word);
    await fleet.advance(2);
    expect(await runs(2)).toEqual([0]);
    await fleet.advance(1, { seconds: 1000 });
    await fleet.advance(3);
    expect(await states()).toEqual(["unknown", "settled", "unknown"]);
    expect(await statuses()).toEqual(Array(3).fill("unverifiable gap"));
    await call("cancel", 1);
    await history.resolve(late.windowId, word);
    await fleet.advance(3);
    expect([await runs(1, 2, 3), await states()]).toEqual([
      [0, 1, 1],
      ["cancelled", "settled", "settled"],
    ]);
  });

  test("ends a window that its contract has refused past grace, and rewinding queues nothing twice", async () => {
    const world = await timelockFleet();
    const { sb, fleet, job, queue, call, states } = world;
    const run = (_env, id) => {
      if (id === 1) throw new ContractError(9);
    };
    const picky = sb.deploy(defineContract({ functions: { execute: { inputs: { id: "u32" }, run } } }));
    await world.run([job({}, { targetContractId: picky })]);
    await queue(1, 5);
    await fleet.advance(14);
    await queue(2, 20);
    await call("cancel", 1);
    const simulations = sb.node.count("simulateTransaction");
    await fleet.advance(20);
    expect([await states(), sb.node.count("simulateTransaction") - simulations]).toEqual([["cancelled", "settled"], 1]);
  });
});

describe("pending windows keep their terms", () => {
  test.each([
    ["a later due time and no cancelOn", ({ job }) => job({ dueAt: "event.args.eta + 9999", cancelOn: undefined })],
    ["a plain event trigger", ({ job }) => job({ dueAt: undefined, cancelOn: undefined })],
    ["an ending", ({ job, sb }) => job({}, { activeUntil: sb.latest.sequence })],
  ])("after %s", async (_name, edited) => {
    const world = await timelockFleet();
    const first = await world.runVerified([world.job()]);
    const ledger = await world.call("batch", [1, 2], world.etaIn(40));
    await first.stop();
    const next = edited(world);
    const second = await world.runVerified([next]);
    await world.fleet.advance(2);
    await second.stop();
    await world.runVerified([next]);
    await world.call("cancel", 2);
    await world.fleet.advance(8);
    const revision = first.registered[0].revisions[0].hash;
    expect(await world.runs(1, 2)).toEqual([1, 0]);
    expect(await world.verdicts()).toMatchObject([
      { reason: "cancelled", revision },
      { status: "fired", revision, conditionLedger: ledger + 8 },
    ]);
    await expectOutsidersToAgree(world);
  });

  test("so that removing the worker escapes no miss", async () => {
    const { fleet, key, database, job, run, queue, statuses } = await timelockFleet();
    const first = await run([job({ cancelOn: undefined })]);
    await queue(1, 20);
    await first.stop();
    await first.retire("job");
    const { verifier } = fleet.process({ key, database });
    verifier.setWorkers([{ workerId: "job", revisions: await new SqlWorkerStore(database).revisions("job") }]);
    fleet.start(verifier);
    await fleet.advance(12);
    expect(await statuses()).toEqual(["missed grace-ended"]);
  });

  test("and are held if the call is edited, until a person releases them", async () => {
    const { fleet, job, run, queue, runs, windows, history } = await timelockFleet();
    const first = await run([job()]);
    await queue(1, 15);
    await first.stop();
    await run([job({}, { args: [{ expr: "event.args.proposal_id + 10" }] })]);
    await fleet.advance(5);
    const [{ state, windowId }] = await windows();
    await history.resolve(windowId, { as: "unsettled", by: "ops", reason: "ids have moved" });
    await fleet.advance(3);
    expect([state, await runs(1, 11)]).toEqual(["held", [0, 1]]);
  });

  test("when a follower hears late of an edit, and rewinds", async () => {
    const world = await timelockFleet();
    const { sb, fleet, job, queue } = world;
    const store = await fleet.database();
    const published = ({ registered: [{ worker, revisions }] }) => [toManifest(worker, revisions)];
    const cover = [{ subscriptionId: "cover", workerId: "job", tier: "time-insensitive", graceLedgers: 50 }];
    const follower = fleet.process({ key: sb.createAccount(), database: world.database });
    const follow = async (primary) => {
      const [{ revisions }] = await follower.setWorkers(published(primary), cover);
      follower.verifier.setWorkers([{ workerId: "job", revisions }]);
    };
    const first = await world.run([job()], { database: store });
    await follow(first);
    fleet.start(follower.runner);
    fleet.start(follower.verifier);
    await queue(1, 20);
    await queue(2, 70);
    await first.stop();
    const second = await world.run([job({ dueAt: "event.args.eta + 50" })], { database: store });
    await queue(3, 5);
    await fleet.advance(5);
    await follow(second);
    await fleet.advance(10);
    expect([await world.runs(1, 2, 3), await world.states()]).toEqual([[1, 1, 1], Array(3).fill("settled")]);
    expect(await world.statuses()).toEqual(Array(3).fill("fired"));
    await expectOutsidersToAgree(world, store);
  });
});

test.each([
  [{ dueAt: "event.args.etaa" }, /dueAt: .*Did you mean eta/s],
  [{ dueAt: "event.name" }, /dueAt: It must give a number/],
  [{ delayMs: 5 }, /delayMs cannot be given with dueAt/],
  [{ dueAt: undefined, delayMs: 1e13 }, /at most ten years/],
  [{ cancelOn: { eventTopic: "canceled", where: "cancel.args.eta == 1" } }, /cancelOn.where.*eta/s],
  [
    { cancelOn: { eventTopic: "cancelled", where: SAME_PROPOSAL } },
    /declares no event cancelled, only queued, canceled, executed.*proposal_id/s,
  ],
  [{ eventTopic: "queud" }, /declares no event queud, only queued/],
  [
    { cancelOn: { eventTopic: "canceled", where: "event.args.proposal_id == event.args.proposal_id" } },
    /never reads cancel/,
  ],
  [{ cancelOn: { eventTopic: "canceled", where: "cancel.args.proposal_id" } }, /true or false/],
  [{ cancelOn: { eventTopic: "Canceled" } }, /write eventTopic: canceled/],
])("a trigger with %j is refused", async (trigger, reason) => {
  const { job, run } = await timelockFleet();
  await expect(run([job(trigger)])).rejects.toThrow(reason);
});
