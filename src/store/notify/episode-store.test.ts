import { expect, test } from "vitest";
import { testOutbox } from "../../../test/support/sinks.js";
import { DeliveryError } from "../../notify/sinks/sink.js";

const HOUR = 3_600;

/** `hook` fails with `state.error`, or `ops` with `state.opsError`, while that is set. */
async function setUp() {
  const state: { error?: DeliveryError; opsError?: DeliveryError; onlyFor?: string } = {};
  const heard = [];
  const hookGot = [];
  const scene = await testOutbox({
    async hook([alert]) {
      if (state.error && (state.onlyFor ?? alert.stream) === alert.stream) throw state.error;
      hookGot.push(alert.type);
    },
    async ops([{ payload }]) {
      if (state.opsError) throw state.opsError;
      heard.push(payload);
    },
  });
  return { ...scene, state, heard, hookGot, types: () => heard.map(({ type }) => type) };
}

const outage = new DeliveryError("HTTP 500: db down");
const rejection = new DeliveryError("HTTP 422: no such field", { retryable: false });
const wrongChat = new DeliveryError("HTTP 400: chat not found", { hold: "probe" });
const gone = new DeliveryError("HTTP 410", { hold: "stop" });

test.each([outage, wrongChat])("%s is told once, whatever replicas and restarts, and so is its end", async (error) => {
  const { state, append, pass, replica, heard, hookGot } = await setUp();
  state.error = error;
  await append("hook", [1, 2]);
  await append("hook", [3], "other");
  await Promise.all([pass(20), (await replica()).pass(20)]);
  await (await replica()).pass(HOUR, 300);
  const data = { sink: "hook", network: "mainnet", pending: 3, reason: error.message };
  expect(heard).toMatchObject([
    { type: "sink.failing", data: { ...data, message: expect.stringContaining(data.reason) } },
  ]);

  state.error = undefined;
  await (await replica()).pass(HOUR, 300);
  expect(heard.slice(1)).toMatchObject([{ type: "sink.recovered", data: { sink: "hook" } }]);
  expect(hookGot).toEqual(Array(3).fill("monitor.match"));
});

test.each([outage, wrongChat])("%s in twenty lanes is not told if the first retry mends it", async (error) => {
  const { state, append, pass, work, heard, hookGot } = await setUp();
  for (let round = 0; round < 6; round++) {
    state.error = error;
    for (let monitor = 0; monitor < 20; monitor++) await append("hook", [round], `m${monitor}`);
    await work();
    state.error = undefined;
    await pass(60, 60);
  }
  expect([heard.length, hookGot.length]).toEqual([0, 120]);
});

test.each([gone, new DeliveryError("HTTP 429", { retryAfterMs: HOUR * 1000 })])(
  "%s, after which no retry comes soon, is told at once",
  async (error) => {
    const { state, append, work, types } = await setUp();
    state.error = error;
    await append("hook", [1]);
    await work();
    expect(types()).toEqual(["sink.failing"]);
  },
);

test("a lane that is stuck is told of, though the sink takes the others' alerts", async () => {
  const { state, append, pass, types } = await setUp();
  Object.assign(state, { error: outage, onlyFor: "stuck" });
  await append("hook", [1], "stuck");
  for (let ledger = 2; ledger < 30; ledger++) {
    await append("hook", [ledger]);
    await pass(1);
  }
  expect(types()).toEqual(["sink.failing"]);
});

test("a sink that flaps counts as failing until it has been well for 15 minutes", async () => {
  const { state, append, pass, types } = await setUp();
  for (let ledger = 1; ledger <= 12; ledger++) {
    state.error = outage;
    await append("hook", [ledger]);
    await pass(60, 20);
    state.error = undefined;
    await pass(60, 60);
  }
  await pass(14 * 60, 60);
  expect(types()).toEqual(["sink.failing", "sink.recovered", "sink.failing"]);
  await pass(60, 60);
  expect(types().slice(3)).toEqual(["sink.recovered"]);
});

test("many dead letters are one notice, and their end is told only when a replay works", async () => {
  const { state, append, pass, outbox, history, heard, types } = await setUp();
  state.error = rejection;
  for (let monitor = 0; monitor < 10; monitor++) await append("hook", [1, 2, 3], `m${monitor}`);
  await pass(12);
  expect((await history.deliveries({ state: "dead" }, { limit: 100 })).items).toHaveLength(30);
  expect(heard).toMatchObject([{ type: "delivery.dead", data: { sink: "hook", reason: rejection.message } }]);

  await outbox.replay({});
  await pass(12);
  expect(types()).toEqual(["delivery.dead"]);
  state.error = undefined;
  await outbox.replay({});
  await pass(1);
  expect(types()).toEqual(["delivery.dead", "delivery.cleared"]);
});

test("old dead letters that nobody cleared do not silence new ones", async () => {
  const { state, append, pass, outbox, types } = await setUp();
  state.error = rejection;
  for (const ledger of [1, 2]) {
    await append("hook", [ledger]);
    await pass(5);
    await pass(24 * HOUR, 12 * HOUR);
  }
  await outbox.discard("dead", {});
  await pass(0);
  expect(types()).toEqual(["delivery.dead", "delivery.dead", "delivery.cleared"]);
});

test("whoever heard of dead letters hears of their end, although later ones were told to others", async () => {
  const { state, append, pass, outbox, replica, types } = await setUp();
  state.error = rejection;
  await append("hook", [1]);
  await pass(5);
  await pass(24 * HOUR, 12 * HOUR);
  const told = [];
  const hook = () => Promise.reject(rejection);
  const sinks = { hook, ops: async ([{ type }]) => void told.push(`ops ${type}`), chat: async () => {} };
  const other = await replica(sinks, ["chat"]);
  await append("hook", [2]);
  await other.pass(5);
  await outbox.discard("dead", {});
  await other.pass(0);
  expect([types(), told]).toEqual([["delivery.dead"], ["ops delivery.cleared"]]);
});

test.each([outage, rejection, gone])("a notice that meets %s is the subject of no other", async (opsError) => {
  const { state, append, pass, history } = await setUp();
  Object.assign(state, { error: gone, opsError });
  await append("hook", [1]);
  await pass(6 * HOUR, 600);
  const { items } = await history.notices({}, { limit: 10 });
  expect(items.map(({ body }) => JSON.parse(body))).toMatchObject([{ type: "sink.failing", data: { sink: "hook" } }]);
});

test("a sink that a notice found to be gone is told of once an alert waits for it", async () => {
  const { state, append, pass, health, hookGot } = await setUp();
  Object.assign(state, { error: gone, opsError: gone });
  await append("hook", [1]);
  await pass(1);
  state.error = undefined;
  await health.retry("hook");
  await append("ops", [2]);
  await pass(1);
  expect(hookGot).toEqual(["monitor.match", "sink.failing"]);
});
