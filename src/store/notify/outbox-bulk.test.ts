import { expect, test } from "vitest";
import { alert } from "../../../test/support/alerts.js";
import { testDatabase } from "../../../test/support/database.js";
import { storeAlerts } from "../../../test/support/stored-alerts.js";
import { MANY_ROWS, sizedTransaction } from "../database/sized-transaction.js";
import { appendPieces } from "./outbox-append.js";
import { OutboxHistory } from "./outbox-history.js";
import { OutboxStore } from "./outbox-store.js";

async function setUp(count, describe?) {
  const clock = { time: 1_000_000, now: () => clock.time };
  const database = await testDatabase({ clock });
  await storeAlerts(database, count, describe);
  const numbersIn = async (table) =>
    (await database.tables().selectFrom(table).select("seq").orderBy("seq").execute()).map(({ seq }) => seq);
  return { clock, database, numbersIn, outbox: new OutboxStore(database), history: new OutboxHistory(database) };
}

const upTo = (last) => Array.from({ length: last }, (_, index) => index + 1);
const entry = (ledger) => ({ message: alert(ledger), sinks: ["hook"] });

test("pruning gets past any number of dead letters, and keeps what was delivered lately", async () => {
  const state = (number) => (number <= 1_100 ? "dead" : number < 2_300 ? "delivered" : "pending");
  const { clock, outbox, numbersIn } = await setUp(2_300, (number) => ({ state: state(number) }));
  clock.time += 10_000;
  await outbox.finish("holder", { stream: "big", sink: "hook" }, { delivered: [2_300] });
  await outbox.append([{ message: alert(1), sinks: [] }]);
  await outbox.prune(5_000);
  expect(await numbersIn("deliveries")).toEqual([...upTo(1_100), 2_300]);
  expect(await numbersIn("messages")).toEqual([...upTo(1_100), 2_300, 2_301]);
});

test("pruning that is told to stop leaves the rest for the next time", async () => {
  const { clock, outbox, numbersIn } = await setUp(5_000, () => ({ state: "delivered" }));
  clock.time += 10_000;
  const stop = new AbortController();
  const pruning = outbox.prune(5_000, stop.signal);
  while ((await numbersIn("messages")).length === 5_000);
  stop.abort();
  await pruning;
  expect(await numbersIn("messages")).not.toEqual([]);
  await outbox.prune(5_000);
  expect(await numbersIn("messages")).toEqual([]);
});

test("thousands of dead letters are replayed or discarded, and the backlogs stay true", async () => {
  const { outbox, history } = await setUp(6_000, (number) => ({ state: "dead", sink: number % 2 ? "odd" : "even" }));
  expect(await outbox.replay({ id: 2, sink: "odd" })).toBe(0);
  expect(await outbox.replay({ sink: "odd" })).toBe(3_000);
  expect(await outbox.discard("dead", { id: 2 })).toBe(1);
  expect((await history.backlogs()).toSorted((a, b) => a.dead - b.dead)).toEqual([
    { stream: "big", sink: "odd", pending: 3_000, dead: 0 },
    { stream: "big", sink: "even", pending: 0, dead: 2_999 },
  ]);
  expect(await outbox.discard("pending", { stream: "big" })).toBe(3_000);
  expect(await outbox.discard("dead", {})).toBe(2_999);
  expect(await history.backlogs()).toEqual([]);
});

test("a large transaction that is stopped part of the way stores nothing", async () => {
  const { database, numbersIn, history } = await setUp(0);
  const stop = new AbortController();
  function* pieces() {
    yield [entry(1)];
    stop.abort(new Error("stopped"));
    yield [entry(2)];
  }
  const appending = sizedTransaction(database, MANY_ROWS, (large) => appendPieces(large, pieces(), stop));
  await expect(appending).rejects.toThrow("stopped");
  expect([await numbersIn("messages"), await history.backlogs()]).toEqual([[], []]);
});

test("a statement that fails part of the way leaves none of its rows", async () => {
  const { outbox, numbersIn } = await setUp(0);
  const faulty = { message: { ...alert(2), network: null }, sinks: ["hook"] };
  await expect(outbox.append([entry(1), faulty, entry(3)])).rejects.toThrow(/not.null/i);
  expect(await numbersIn("messages")).toEqual([]);
});

test("a notice that comes during a large transaction is stored after it", async () => {
  const { database, outbox, history } = await setUp(0);
  let notice: Promise<unknown> | undefined;
  await sizedTransaction(database, MANY_ROWS, async (large) => {
    await appendPieces(large, [[entry(1)]]);
    notice = outbox.append([entry(3)]);
    await appendPieces(large, [[entry(2)]]);
  });
  await notice;
  expect((await history.messagesAfter(0, 10)).map(({ id }) => id)).toEqual([1, 2, 3].map((n) => alert(n).id));
});

test("an error in a large transaction keeps the database's words", async () => {
  const { database } = await setUp(0);
  const reading = sizedTransaction(database, MANY_ROWS, (large) =>
    large.tables().selectFrom("nowhere").selectAll().execute(),
  );
  await expect(reading).rejects.toThrow(/no such table: nowhere|relation "nowhere" does not exist/);
});

test("large transactions on several stores, at once and in turn, each write to their own", async () => {
  const stores = [await setUp(0), await setUp(0)];
  const write = ({ database }, ledger) =>
    sizedTransaction(database, MANY_ROWS, (large) => appendPieces(large, [[entry(ledger)]]));
  await Promise.all([write(stores[0], 1), write(stores[1], 2)]);
  await write(stores[0], 3);
  await write(stores[1], 4);
  const idsIn = async ({ history }) => (await history.messagesAfter(0, 10)).map(({ id }) => id);
  expect(await idsIn(stores[0])).toEqual([alert(1).id, alert(3).id]);
  expect(await idsIn(stores[1])).toEqual([alert(2).id, alert(4).id]);
});
