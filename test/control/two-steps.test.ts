import { expect, test } from "vitest";
import { referenceMistakes } from "../../src/app/config/references.js";
import { ContractError, defineContract, emitter } from "../../src/sandbox/index.js";
import { WorkerControls } from "../../src/store/workers/worker-controls.js";
import { parseWorker, toManifest } from "../../src/workers/definition/worker-schema.js";
import { SAME_PROPOSAL, timelockFleet } from "../delays/timelock.js";
import { sc } from "../support/ledgers.js";
import { BUMP, every } from "../support/workers.js";
import { gateFleet } from "./gate.js";

const after = { worker: "one", require: "success" };

/** Step one passes the gate, and step two ticks the counter. */
async function twoSteps(one = {}, two = {}) {
  const world = await gateFleet();
  const workers = [world.job({ id: "two", after, ...two }), world.gated({ id: "one", giveUpErrors: [208], ...one })];
  return { ...world, workers, daemon: await world.run(workers) };
}

test("step two lands in the ledger after step one", async () => {
  const { nextWindow, windows, fleet } = await twoSteps();
  await nextWindow();
  const [[one], [two]] = [await windows("one"), await windows("two")];
  expect([two.settlement.ledger - one.settlement.ledger, fleet.notices]).toEqual([1, []]);
});

test("step two waits while step one is refused, says so once, and an earlier success does not count", async () => {
  const { fleet, nextWindow, send, total, notices, daemon, controls } = await twoSteps();
  await nextWindow();
  await send("set", [7]);
  await nextWindow();
  expect(await total()).toBe(1);
  expect(notices("worker.waiting")).toEqual([expect.stringMatching(/two:t:.*Step one, one:t:.*Busy/)]);
  expect(daemon.runner.workerStatus("two").waitingFor).toContain("has not landed");
  await send("set", [0]);
  await controls.retry("one");
  await fleet.advance(4);
  expect([await total(), daemon.runner.workerStatus("two").waitingFor]).toEqual([2, undefined]);
});

test("a plain after still goes on once step one is refused", async () => {
  const { nextWindow, send, total } = await twoSteps({}, { after: "one" });
  await send("set", [7]);
  await nextWindow();
  expect(await total()).toBe(1);
});

test.each([after, "one"])(
  "with after %j, a paused step one keeps step two waiting, which is announced",
  async (form) => {
    const { fleet, nextWindow, total, notices, controls, daemon } = await twoSteps({}, { after: form });
    await controls.pause("one", { at: 0 });
    await nextWindow();
    expect([await total(), notices("worker.waiting")]).toEqual([0, [expect.stringContaining("paused")]]);
    expect(daemon.runner.troubles()).toMatchObject([
      { type: "worker.waiting", message: expect.stringContaining("paused") },
    ]);
    await controls.resume("one");
    await fleet.advance(4);
    expect([await total(), daemon.runner.troubles()]).toEqual([1, []]);
  },
);

test("step two is given up with step one, the next pair goes on, and a retry of both fires both", async () => {
  const { fleet, nextWindow, send, total, target, states, notices, controls } = await twoSteps();
  await send("set", [208]);
  await nextWindow();
  await send("set", [0]);
  await nextWindow(4);
  expect([await states("two"), await total()]).toEqual([["given-up", "settled"], 1]);
  expect(notices("worker.given_up")).toEqual([
    expect.stringContaining("Cancelled"),
    expect.stringContaining("was given up"),
  ]);
  await controls.retry("one");
  await controls.retry("two");
  await fleet.advance(5);
  expect([await total(target), await total()]).toEqual([2, 2]);
});

test.each([
  ["dropped", "given-up", 0],
  ["settled", "settled", 1],
] as const)("once step one is resolved as %s, step two is %s", async (as, state, calls) => {
  const { fleet, history, windows, nextWindow, send, total, states } = await twoSteps();
  await send("set", [7]);
  await nextWindow();
  await history.resolve((await windows("one"))[0].windowId, { as, by: "ops", reason: "checked" });
  await fleet.advance(3);
  expect([await states("two"), await total()]).toEqual([[state], calls]);
});

test("step two is given up once step one has ended", async () => {
  const { nextWindow, daemon, total, notices } = await twoSteps();
  await nextWindow();
  await daemon.retire("one");
  await nextWindow();
  expect([await total(), notices("worker.given_up")]).toEqual([1, [expect.stringContaining("one, has ended")]]);
});

test("step two waits for a step one that has had no window, and says so", async () => {
  const { nextWindow, total, notices } = await twoSteps({ trigger: every(86_400) });
  await nextWindow();
  expect([await total(), notices("worker.waiting")]).toEqual([0, [expect.stringContaining("has had no window")]]);
});

test("step two is given up when step one's condition lapses", async () => {
  const { sb, job, gated, run, send, fleet, nextWindow, total, notices, target, states } = await gateFleet();
  await send("set", [7]);
  const flag = sb.deploy(
    defineContract({
      functions: {
        lower: { run: (env) => env.set("down", true) },
        up: { output: "bool", run: (env) => !env.get("down") },
      },
    }),
  );
  const trigger = { kind: "computation", contractId: flag, functionName: "up", when: "result" };
  await run([gated({ id: "one", trigger, targetContractId: target }), job({ id: "two", after })]);
  await nextWindow(1);
  await send("lower", [], flag);
  await fleet.advance(3);
  expect([await total(), notices("worker.given_up")]).toEqual([0, [expect.stringContaining("has lapsed")]]);
  await nextWindow();
  expect([await total(), await states("two")]).toEqual([0, ["given-up", "owed"]]);
});

test("of the events of one ledger, each step two follows its own step one", async () => {
  const { sb, fleet, database, job, run, states, total } = await gateFleet();
  const take = (_env, id) => {
    if (id === 1) throw new ContractError(208);
  };
  const picky = sb.deploy(defineContract({ functions: { take: { inputs: { id: "u32" }, run: take } } }));
  const source = sb.deploy(emitter);
  const trigger = { kind: "event", contractId: source, eventTopic: "ping" };
  const one = {
    targetContractId: picky,
    functionName: "take",
    args: [{ expr: "event.args.data" }],
    giveUpErrors: [208],
  };
  const { runner } = await run([job({ id: "one", trigger, ...one }), job({ id: "two", trigger, after, ...BUMP })]);
  await fleet.advance();
  for (const id of [0, 1, 2]) await sb.emit(source, [sc.symbol("ping"), sc.u32(id)], sc.u32(id));
  await fleet.advance();
  await fleet.ingest(runner, database);
  await fleet.advance(8);
  expect(await states("two")).toEqual(await states("one"));
  expect([(await states("two")).sort(), await total()]).toEqual([["given-up", "settled", "settled"], 2]);
});

test.each([
  [["one", "two"], 1, "one:t:"],
  [["two"], 0, "neither fired nor backstopped here"],
])("a backstop of %j makes step two's call %i times", async (covered, calls, waiting) => {
  const { sb, fleet, daemon, nextWindow, total, notices } = await twoSteps();
  await daemon.stop();
  const backstop = fleet.process({ key: sb.createAccount(), database: await fleet.database() });
  const cover = (workerId) => ({ subscriptionId: workerId, workerId, tier: "time-insensitive", graceLedgers: 2 });
  const published = daemon.registered.map(({ worker, revisions }) => toManifest(worker, revisions));
  await backstop.setWorkers(published, covered.map(cover));
  fleet.start(backstop.runner);
  await nextWindow(11);
  expect(await total()).toBe(calls);
  expect(notices("worker.waiting")).toEqual([expect.stringContaining(waiting)]);
});

test("an after that cannot work is refused", async () => {
  const { job, run } = await gateFleet();
  expect(() => parseWorker(job({ id: "one", after }))).toThrow("names the worker itself");
  expect(() => parseWorker(job({ after: { worker: "one", require: "ok" } }))).toThrow("require: success");
  await expect(run([job({ id: "one", after: "job" }), job({ after })])).rejects.toThrow("leads back");
  const rest = {
    networks: { local: { rpc: [], notify: [] } },
    sinks: {},
    specs: {},
    lists: {},
    monitors: [],
    backstops: [],
  };
  const mistakes = (one, two = {}) => {
    const workers = [job({ id: "one", ...one }), job({ after, ...two })].map(parseWorker);
    return referenceMistakes({ ...rest, workers }).map(({ message }) => message);
  };
  expect(mistakes({ role: "verify" })).toEqual([expect.stringContaining("role: verify")]);
  const contractId = job().targetContractId;
  const list = { trigger: { kind: "computation", contractId, functionName: "list", forEach: "result" } };
  expect(mistakes(list, list)).toEqual([expect.stringContaining("one for each item")]);
  expect([mistakes(list, { after: "one" }), mistakes({}, list)]).toEqual([[], []]);
  const event = { kind: "event", contractId, eventTopic: "queued" };
  const delayed = { trigger: { ...event, delayMs: 60_000 } };
  expect(mistakes(delayed)).toEqual([expect.stringContaining("the same event")]);
  const pair = (one, two) => mistakes({ trigger: { ...event, ...one } }, { trigger: { ...event, ...two } }).join();
  expect(pair({ delayMs: 60_000 }, {})).toContain("delayMs at least");
  const dueAt = "event.args.eta";
  for (const two of [{}, { delayMs: 1000 }, { dueAt: "event.args.expiry" }])
    expect(pair({ dueAt }, two)).toContain("same dueAt");
  expect([mistakes(delayed, delayed), pair({ dueAt }, { dueAt }), pair({ dueAt }, { dueAt: `${dueAt} + 60` })]).toEqual(
    [[], "", ""],
  );
  const on = (...eventTopic) => ({ cancelOn: { eventTopic } });
  expect(pair(on("canceled", "done"), on("done", "canceled"))).toContain("one cancelOn topic in common");
  expect(pair(on("canceled", "done", "queued"), on("canceled", "queued"))).toBe("");
  expect(mistakes({ functionName: "execute" }, { trigger: { ...event, ...on("executed") } })).toEqual([
    expect.stringContaining("its own step two"),
  ]);
});

test("step two follows a delayed step one of the same event, and is given up if that is cancelled", async () => {
  const { job, worker, run, queue, call, fleet, timelock, windows, runs, database } = await timelockFleet();
  const { runner } = await run([
    job({}, { id: "one" }),
    worker({
      id: "two",
      after,
      catchUp: "fire-all",
      args: [{ expr: "windowId" }],
      functionName: "bump",
      trigger: { kind: "event", contractId: timelock, eventTopic: "queued", dueAt: "event.args.eta" },
    }),
  ]);
  for (const id of [1, 2]) await fleet.ingest(runner, database, await queue(id, 30));
  await fleet.moveCursor(database);
  await call("cancel", 2);
  await fleet.advance(10);
  const [one, two] = [await windows("one"), await windows("two")];
  const [first, second] = [one, two].map((all) => all.find(({ state }) => state === "settled").settlement.ledger);
  expect([await runs(1, 2), second - first]).toEqual([[1, 0], 1]);
  expect(two.map(({ state }) => state).sort()).toEqual(["given-up", "settled"]);
});

test("with constant arguments, neither a cancelled step one nor one that is a week away holds up a later step two", async () => {
  const { job, worker, run, queue, call, fleet, timelock, runs, total, database } = await timelockFleet();
  const trigger = { kind: "event", contractId: timelock, eventTopic: "queued", dueAt: "event.args.eta" };
  const cancelOn = { eventTopic: ["canceled", "executed"], where: SAME_PROPOSAL };
  const { runner } = await run([
    job({ cancelOn }, { id: "one" }),
    worker({ id: "two", after, catchUp: "fire-all", trigger }),
  ]);
  for (const [id, seconds] of [
    [1, 7 * 86_400],
    [2, 30],
    [3, 30],
  ])
    await fleet.ingest(runner, database, await queue(id, seconds));
  await fleet.moveCursor(database);
  await call("cancel", 2);
  await fleet.advance(12);
  expect([await runs(1, 2, 3), await total()]).toEqual([[0, 0, 1], 1]);
});

test("an overdue step two is not fired in the name of a newer one whose step one has not landed", async () => {
  const { sb, fleet, database, job, run, total, controls, send, target } = await gateFleet();
  const take = (env, id) => {
    if (id === 1) throw new ContractError(7);
    env.call(target, "pass", []);
  };
  const picky = sb.deploy(defineContract({ functions: { take: { inputs: { id: "u32" }, run: take } } }));
  const source = sb.deploy(emitter);
  const trigger = { kind: "event", contractId: source, eventTopic: "ping" };
  const one = { targetContractId: picky, functionName: "take", args: [{ expr: "event.args.data" }] };
  const { runner } = await run([
    job({ id: "one", trigger, ...one }),
    job({ id: "two", trigger, after, graceLedgers: 6 }),
  ]);
  await controls.pause("one", { at: 0 });
  await send("set", [0]);
  for (const id of [0, 1]) {
    await sb.emit(source, [sc.symbol("ping"), sc.u32(id)], sc.u32(id));
    await fleet.advance();
    await fleet.ingest(runner, database);
    if (id === 0) await fleet.advance(9);
  }
  await controls.resume("one");
  await fleet.advance(14);
  expect([await total(target), await total()]).toEqual([1, 1]);
});

test("a cancelled step one of another cause gives up one step two, and later ones follow the last that landed", async () => {
  const { sb, job, worker, run, queue, call, fleet, windows, database, key } = await timelockFleet();
  const { runner } = await run([
    job({ dueAt: undefined }, { id: "one" }),
    worker({ id: "two", after, catchUp: "fire-all" }),
  ]);
  const minute = async () => {
    for (let left = (60 - (sb.latest.closeTime % 60)) / 5 + 3; left > 0; left--) {
      await fleet.advance();
      await fleet.moveCursor(database);
    }
  };
  await fleet.ingest(runner, database, await queue(1, 0));
  await minute();
  await new WorkerControls(database, [key.publicKey()]).pause("one", { at: 0 });
  await fleet.ingest(runner, database, await queue(2, 0));
  await call("cancel", 2);
  await minute();
  await minute();
  const statesOf = async (id) => (await windows(id)).map(({ state }) => state);
  expect(await statesOf("one")).toEqual(["settled", "cancelled"]);
  expect((await statesOf("two")).slice(-3)).toEqual(["settled", "given-up", "settled"]);
});
