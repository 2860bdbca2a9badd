import { setImmediate as nextTurn } from "node:timers/promises";
import { sql } from "kysely";
import { expect, test, vi } from "vitest";
import { testReceiver } from "../../../test/support/receiver.js";
import { mailServer, testOutbox } from "../../../test/support/sinks.js";
import { silentLogger } from "../../base/logger.js";
import { Dispatcher } from "../../notify/outbox/dispatcher.js";
import { OutboxStore } from "./outbox-store.js";

const HOUR = 3_600;
const MONITORS = ["a", "b", "c", "d", "e"];
const ledgersAt = (receiver) => receiver.accepted().map(({ json }) => json.data.occurrence.block.number);
const rowsOf = async (database, table) =>
  (await sql`select * from ${sql.table(table)}`.execute(database.tables())).rows;

test("a sink whose set-up is at fault keeps every alert, is probed for all its lanes at once, and flows when mended", async () => {
  let status = 401;
  const receiver = await testReceiver(() => status);
  const { append, pass, deliveries } = await testOutbox({
    hook: { type: "webhook", url: receiver.url, maxAttempts: 1 },
  });
  for (const [index, monitor] of MONITORS.entries()) await append("hook", [index * 2 + 1, index * 2 + 2], monitor);
  await pass(HOUR, 60);
  const early = receiver.requests.length;
  await pass(HOUR, 60);
  expect(receiver.requests.length - early).toBe(6);
  expect((await deliveries("hook")).map(({ state, attempts }) => [state, attempts])).toEqual(
    Array(10).fill(["pending", 0]),
  );

  status = 200;
  await pass(600, 60);
  expect(ledgersAt(receiver).sort((a, b) => a - b)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
});

test("a deleted Discord webhook is used once, whatever lanes, replicas and restarts there are, until asked", async () => {
  let status = 404;
  const receiver = await testReceiver(() => status);
  const { append, replica, health, history, clock } = await testOutbox({
    chat: { type: "discord", url: receiver.url },
  });
  for (const monitor of MONITORS) await append("chat", [1], monitor);
  // The other lanes wait for their turn until the first has been refused.
  const sleep = vi.spyOn(clock, "sleep").mockImplementation(async () => {
    await expect
      .poll(async () => (await history.deliveries({}, { limit: 9 })).items.some(({ error }) => error))
      .toBe(true);
  });
  for (let restarts = 0; restarts < 3; restarts++) await (await replica()).pass(24 * HOUR, 4 * HOUR);
  expect(receiver.requests).toHaveLength(1);

  const { pass } = await replica();
  expect(await health.retry("chat")).toBe(5);
  await pass(HOUR, 600);
  expect(receiver.requests).toHaveLength(2);

  sleep.mockRestore();
  status = 200;
  await health.retry("chat");
  await pass(0);
  expect(await history.backlogs()).toEqual([]);
});

test("new settings end a stop, and the store learns neither the old nor the new", async () => {
  const receiver = await testReceiver(({ path }) => (path === "/new-secret" ? 200 : 410));
  const at = (path) => ({ hook: { type: "webhook", url: receiver.url + path } });
  const { append, pass, replica, database } = await testOutbox(at("/old-secret"));
  await append("hook", [1, 2]);
  await pass(HOUR, 600);
  // Two replicas whose settings differ do not set each other off.
  await (await replica(at("/other-secret"))).pass(HOUR, 600);
  await pass(HOUR, 600);
  expect(receiver.requests.map(({ path }) => path)).toEqual(["/old-secret", "/other-secret"]);
  expect(JSON.stringify(await rowsOf(database, "sink_holds"))).not.toContain("secret");

  await (await replica(at("/new-secret"))).work();
  expect(ledgersAt(receiver)).toEqual([1, 2]);
});

test("a probe is not put off by a clock that is set back", async () => {
  let status = 404;
  const receiver = await testReceiver(() => status);
  const { append, work, clock } = await testOutbox({ hook: { type: "webhook", url: receiver.url } });
  await append("hook", [1]);
  await work();
  status = 200;
  clock.time -= HOUR * 1000;
  await append("hook", [2], "other");
  await work();
  expect(ledgersAt(receiver)).toEqual([2]);
});

test("a 503 is waited out for as long as it says, and costs no attempt", async () => {
  const answers = [{ status: 503, headers: { "retry-after": "90" } }];
  const receiver = await testReceiver(() => answers.shift() ?? 200);
  const { append, pass } = await testOutbox({ hook: { type: "webhook", url: receiver.url, maxAttempts: 1 } });
  await append("hook", [1]);
  await pass(89);
  expect(receiver.requests).toHaveLength(1);
  await pass(1);
  expect(ledgersAt(receiver)).toEqual([1]);
});

test("a refused recipient delays nobody, and alone gets the dead letters that are replayed", async () => {
  const { mails, refusals, settings } = await mailServer();
  const to = ["Ann <ann@example.com>", "Bob <bob@example.com>"];
  const { append, pass, replica, deliveries, health, database } = await testOutbox({ mail: { ...settings, to } });
  const ledgersFor = (address) =>
    mails
      .filter((mail) => mail.to.includes(address))
      .flatMap(({ raw }) =>
        raw
          .replaceAll("=\r\n", "")
          .match(/ledger:? \d+/g)
          .map((found) => Number(found.split(" ")[1])),
      );
  refusals.set("bob@example.com", [550, "no such user"]);
  await append("mail", [1]);
  await pass(10, 10);
  await append("mail", [2, 3]);
  await health.pruneReceipts();
  const restarted = await replica();
  await restarted.pass(20, 10);
  const dead = { state: "dead", error: "SMTP 550 (EENVELOPE) for bob@example.com: no such user" };
  expect(await deliveries("mail")).toMatchObject([dead, dead, dead]);
  expect(ledgersFor("ann@example.com")).toEqual([1, 2, 3]);

  refusals.clear();
  await health.pruneReceipts();
  await new OutboxStore(database).replay({});
  await restarted.pass(600, 600);
  expect([ledgersFor("ann@example.com"), ledgersFor("bob@example.com")]).toEqual([
    [1, 2, 3],
    [1, 2, 3],
  ]);
  expect((await deliveries("mail")).map(({ state }) => state)).toEqual(["delivered", "delivered", "delivered"]);
  await health.pruneReceipts();
  expect(await rowsOf(database, "sink_receipts")).toEqual([]);
});

test.each(["deliveries", "messages"])("a lane that counts a row missing from %s is counted again", async (table) => {
  const send = vi.fn(async () => 1);
  const { append, work, database, history } = await testOutbox({ own: send });
  await append("own", [1]);
  await sql`delete from ${sql.table(table)}`.execute(database.tables());
  await work();
  expect(await history.backlogs()).toEqual([]);
  await append("own", [2]);
  await work();
  expect(send).toHaveBeenCalledOnce();
});

test("a lane that stays due with nothing in it waits for the poll", async () => {
  const stop = new AbortController();
  const lane = { stream: "big", sink: "own" };
  const outbox = {
    stranded: async () => [],
    take: vi.fn(async () => [{ ...lane }]),
    pending: async () => [],
    finish: vi.fn(async () => {}),
    inOneCommit: (work) => work(outbox),
  };
  const sleep = (_ms, signal) => new Promise((_resolve, reject) => signal.addEventListener("abort", reject));
  const routes = new Map([["own", { sink: { send: async () => 1 } }]]);
  const clock = { now: () => 0, sleep };
  const dispatcher = new Dispatcher({
    outbox,
    health: { holds: async () => new Map(), recount() {}, receipts() {} },
    holder: "a",
    leaseMs: 1,
    routes: () => routes,
    clock,
    logger: silentLogger,
  });
  const running = dispatcher.run(stop.signal);
  await expect.poll(() => outbox.finish.mock.calls.length).toBeGreaterThan(0);
  await nextTurn();
  expect(outbox.take).toHaveBeenCalledOnce();
  stop.abort();
  await running;
});
