import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { alert } from "../../../test/support/alerts.js";
import { eventually } from "../../../test/support/daemon.js";
import { testDatabase } from "../../../test/support/database.js";
import { silentLogger } from "../../base/logger.js";
import { Dispatcher } from "../../notify/outbox/dispatcher.js";
import { DeliveryError } from "../../notify/sinks/sink.js";
import { OutboxHistory } from "./outbox-history.js";
import { OutboxStore } from "./outbox-store.js";
import { SinkHealthStore } from "./sink-health-store.js";

async function setUp(sinks, { maxAttempts = 3, paceMs = 0 } = {}) {
  const clock = { time: 1_000_000, now: () => clock.time, sleep: async (ms) => void (clock.time += ms) };
  const database = await testDatabase({ clock });
  const outbox = new OutboxStore(database);
  const health = new SinkHealthStore(database);
  const sent = [];
  const routes = new Map(
    Object.entries(sinks).map(([name, answer]) => {
      const send = async ([message]) => {
        const ledger = JSON.parse(message.body).data.occurrence.block.number;
        await answer(ledger);
        sent.push(`${name}:${ledger}`);
        return 1;
      };
      return [name, { sink: { send, paceMs }, maxAttempts, retryMs: 1_000 }];
    }),
  );
  const dispatcher = (holder) =>
    new Dispatcher({ outbox, health, holder, leaseMs: 10_000, routes: () => routes, clock, logger: silentLogger });
  const append = (ledgers, monitor?) =>
    outbox.append(ledgers.map((ledger) => ({ message: alert(ledger, {}, monitor), sinks: Object.keys(sinks) })));
  return {
    clock,
    outbox,
    health,
    history: new OutboxHistory(database),
    sent,
    dispatcher,
    append,
    drain: () => dispatcher("a").drain(),
  };
}

const fail = (options?) => {
  throw new DeliveryError("HTTP 500", options);
};

test("a match that is appended twice is delivered once", async () => {
  const { append, drain, sent, history } = await setUp({ hook() {} });
  await append([1, 2]);
  await drain();
  await append([2, 3]);
  await drain();
  expect(sent).toEqual(["hook:1", "hook:2", "hook:3"]);
  expect(await history.backlogs()).toEqual([]);
});

test("a failing sink backs off, keeps its order, and holds up no other", async () => {
  let down = true;
  const { append, drain, sent, clock, history } = await setUp({ bad: () => down && fail(), good() {} });
  await append([1, 2]);
  await drain();
  expect(sent).toEqual(["good:1", "good:2"]);
  clock.time += 1_000;
  await drain();
  down = false;
  clock.time += 1_999;
  await drain();
  expect(await history.backlogs()).toEqual([{ stream: "big", sink: "bad", pending: 2, dead: 0 }]);
  clock.time += 1;
  await drain();
  expect(sent.slice(2)).toEqual(["bad:1", "bad:2"]);
});

test("a dead letter steps aside, outlives pruning, and can be replayed", async () => {
  let poisoned = true;
  const { append, drain, sent, clock, history, outbox } = await setUp({
    hook: (ledger) => poisoned && ledger === 1 && fail(),
  });
  await append([1, 2]);
  for (let round = 0; round < 3; round++, clock.time += 10_000) await drain();
  expect(sent).toEqual(["hook:2"]);
  await outbox.prune(5_000);
  const { items } = await history.deliveries({}, { limit: 10 });
  expect(items).toMatchObject([{ state: "dead", attempts: 3, error: "HTTP 500", messageId: alert(1).id }]);
  expect((await history.messages({}, { limit: 10 })).items.map(({ id }) => id)).toEqual([alert(1).id]);

  poisoned = false;
  expect(await outbox.replay({ id: items[0].id })).toBe(1);
  await drain();
  expect(sent).toEqual(["hook:2", "hook:1"]);
  expect(await history.backlogs()).toEqual([]);
});

test("being told to slow down is waited out and costs no attempt", async () => {
  let refusals = 5;
  const { append, drain, sent, clock } = await setUp({ hook: () => refusals-- > 0 && fail({ retryAfterMs: 30_000 }) });
  await append([1]);
  for (let second = 0; second < 150; second += 10, clock.time += 10_000) await drain();
  expect(sent).toEqual([]);
  await drain();
  expect(sent).toEqual(["hook:1"]);
});

test("a sink's rate limit holds across its monitors", async () => {
  const { append, drain, sent, clock } = await setUp({ chat() {} }, { paceMs: 1_000 });
  await append([1, 2], "one");
  await append([3, 4], "two");
  await drain();
  expect(sent).toHaveLength(4);
  expect(clock.time - 1_000_000).toBe(3_000);
});

test("a lane has one holder until its lease ends, and a late report counts nothing twice", async () => {
  const { append, outbox, clock, drain, sent, history } = await setUp({ hook() {} });
  await append([1, 2]);
  const [lane] = await outbox.take("frozen", 10_000, ["hook"], 10);
  const pending = await outbox.pending(lane, 10);
  clock.time += 9_000;
  await outbox.renew("frozen", 10_000, [lane]);
  clock.time += 9_000;
  await drain();
  expect(sent).toEqual([]);
  clock.time += 1_000;
  await drain();
  await append([3]);
  await outbox.finish("frozen", lane, { delivered: pending.map(({ id }) => id) });
  expect(await history.backlogs()).toEqual([{ stream: "big", sink: "hook", pending: 1, dead: 0 }]);
});

test("several dispatchers share the work without repeating it", async () => {
  const { append, dispatcher, sent } = await setUp({ hook() {} });
  for (let monitor = 0; monitor < 10; monitor++) await append([monitor * 2 + 1, monitor * 2 + 2], `m${monitor}`);
  await Promise.all(["a", "b", "c"].map((holder) => dispatcher(holder).drain()));
  expect(sent).toHaveLength(20);
  expect(new Set(sent)).toEqual(new Set(Array.from({ length: 20 }, (_, index) => `hook:${index + 1}`)));
});

test("a lane whose turn ends while lanes are being taken goes on without waiting for a lease to end", async () => {
  let answer;
  const answered = new Promise((resolve) => (answer = resolve));
  const { append, dispatcher, outbox, sent, clock } = await setUp({ hook: () => answered });
  // The clock stands still, so no lease ends.
  clock.sleep = () => sleep(5);
  await append([1]);
  const stop = new AbortController();
  const pending = vi.spyOn(outbox, "pending");
  const running = dispatcher("a").run(stop.signal);
  onTestFinished(() => {
    stop.abort();
    return running;
  });
  await eventually(() => pending.mock.settledResults[0]?.type).toBe("fulfilled");
  await append([2]);

  const take = outbox.take.bind(outbox);
  vi.spyOn(outbox, "take").mockImplementationOnce(async (...args) => {
    answer();
    // A slow store, which gives the turn time to end.
    await sleep(100);
    return take(...args);
  });
  await eventually(() => sent).toEqual(["hook:1", "hook:2"]);
});

test("turns that end together share a commit, and if it fails their alerts are sent again", async () => {
  let answer;
  const answered = new Promise((resolve) => (answer = resolve));
  const hook = vi.fn(() => answered);
  const { append, drain, outbox, health, sent, clock, history } = await setUp({ hook });
  for (const ledger of [1, 2, 3]) await append([ledger], `m${ledger}`);
  const draining = drain();
  await eventually(() => hook).toHaveBeenCalledTimes(3);
  // On PostgreSQL, this query would let the turns end one by one.
  vi.spyOn(health, "delivered").mockResolvedValue();
  vi.spyOn(outbox, "inOneCommit").mockRejectedValueOnce(new Error("disk full"));
  answer();
  await draining;
  expect((await history.backlogs()).map(({ pending }) => pending)).toEqual([1, 1, 1]);

  clock.time += 10_000;
  await drain();
  expect(sent.toSorted((a, b) => a.localeCompare(b))).toEqual([
    "hook:1",
    "hook:1",
    "hook:2",
    "hook:2",
    "hook:3",
    "hook:3",
  ]);
  expect(await history.backlogs()).toEqual([]);
});

test("lists come in pages, newest first", async () => {
  const { append, history } = await setUp({ hook() {} });
  await append([1, 2, 3]);
  const first = await history.messages({ stream: "big" }, { limit: 2 });
  const second = await history.messages({ stream: "big" }, { limit: 2, before: first.next });
  expect([...first.items, ...second.items].map(({ id }) => id)).toEqual([3, 2, 1].map((ledger) => alert(ledger).id));
  expect(second.next).toBeUndefined();
  await expect(history.messages({}, { limit: 2, before: "1 or 1" })).rejects.toMatchObject({ code: "invalid_cursor" });
});

test("what waits for a sink that is gone is kept and told of once, and can be discarded", async () => {
  const { outbox, health, append, history, clock } = await setUp({ hook: () => fail(), old() {} }, { maxAttempts: 1 });
  await append([1, 2]);
  const warnings = [];
  const logger = { ...silentLogger, warn: (_, message) => warnings.push(message) };
  const routes = new Map([["hook", { sink: { send: async () => fail() }, maxAttempts: 1, retryMs: 1 }]]);
  await new Dispatcher({ outbox, health, holder: "a", leaseMs: 10_000, routes: () => routes, clock, logger }).drain();
  expect(warnings).toEqual([expect.stringMatching(/sink old is gone.*\(2\).*discard --sink old/)]);

  expect(await outbox.discard("dead", { sink: "old" })).toBe(0);
  expect(await outbox.discard("pending", { sink: "old" })).toBe(2);
  expect(await history.backlogs()).toEqual([{ stream: "big", sink: "hook", pending: 0, dead: 2 }]);
  expect(await outbox.discard("dead", {})).toBe(2);
  expect(await history.backlogs()).toEqual([]);
});
