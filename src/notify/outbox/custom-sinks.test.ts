import { getEventListeners, once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { alert } from "../../../test/support/alerts.js";
import { testOutbox } from "../../../test/support/sinks.js";
import { DeliveryError } from "../../index.js";
import { scrubberFor } from "../sinks/secrets.js";
import { Sender } from "./sender.js";

const ledgerOf = ({ payload }) => payload.data.occurrence.block.number;
const never = () => new Promise(() => {});

test.each([
  ["all, and returns nothing", (got) => async (alerts) => void got.push(...alerts)],
  ["the first, and returns nothing", (got) => async (alerts) => void got.push(alerts[0])],
  ["the first, and returns a response", (got) => async (alerts) => got.push(alerts[0]) && new Response()],
  ["the first, and returns too much", (got) => async (alerts) => got.push(alerts[0]) && 1_000],
  ["all, and returns a running total", (got) => async (alerts) => got.push(...alerts)],
])("a sink that takes %s loses no alert", async (_habit, sinkFor) => {
  const got = [];
  const { append, work, history } = await testOutbox({ own: sinkFor(got) });
  await append("own", [1, 2, 3, 4]);
  await work();
  expect([...new Set(got.map(ledgerOf))]).toEqual([1, 2, 3, 4]);
  expect(await history.backlogs()).toEqual([]);
});

test("a sink that returns nothing gets each alert once", async () => {
  const got = [];
  const { append, work } = await testOutbox({ own: async (alerts) => void got.push(alerts.map(ledgerOf)) });
  await append("own", [1, 2, 3]);
  await work();
  expect(got).toEqual([[1], [2], [3]]);
});

test("a sink that counts gets batches, with each body as text and parsed", async () => {
  const got = [];
  const send = async (alerts) => got[got.push(alerts.splice(0)) - 1].length;
  const { append, work } = await testOutbox({ own: send });
  await append("own", [1, 2, 3]);
  await work();
  expect(got.map((batch) => batch.map(ledgerOf))).toEqual([[1], [2, 3]]);
  expect(JSON.parse(JSON.stringify(got[0]))).toEqual([alert(1)]);
  expect(got[0][0].payload).toEqual(JSON.parse(alert(1).body));
});

test.each([
  [0, 4, "the sink took no alert: send returned 0"],
  [false, 4, "the sink took no alert: send returned false"],
  [0.5, 0, "send returned 0.5, and must return how many alerts it took"],
  [-1, 0, "send returned -1, and must return how many alerts it took"],
  [Number.NaN, 0, "send returned NaN, and must return how many alerts it took"],
])("a sink that returns %s is backed off from, and keeps its alerts", async (result, attempts, error) => {
  const send = vi.fn(async () => result);
  const { append, pass, deliveries } = await testOutbox({ own: send });
  await append("own", [1, 2]);
  await pass(10);
  // At 0, 1, 3 and 7 s.
  expect(send).toHaveBeenCalledTimes(4);
  expect(await deliveries("own")).toMatchObject([{ state: "pending", attempts, error }, { state: "pending" }]);
  send.mockResolvedValue(1);
  await pass(5);
  expect(await deliveries("own")).toMatchObject([{ state: "delivered" }, { state: "delivered" }]);
});

test.each([
  [{ retryable: false }, { state: "dead", attempts: 3 }],
  [{ hold: "probe" }, { state: "pending", attempts: 0 }],
  [{ retryAfterMs: 2_000 }, { state: "pending", attempts: 0 }],
  [{ retryAfterMs: Number.NaN }, { state: "pending", attempts: 4 }],
])("a sink may throw a DeliveryError with %o", async (options, outcome) => {
  const { append, pass, deliveries } = await testOutbox({
    own() {
      throw new DeliveryError("no", options);
    },
  });
  await append("own", [1]);
  await pass(10);
  expect(await deliveries("own")).toMatchObject([outcome]);
});

test("what a custom sink throws loses the secrets of its settings", async () => {
  const sink = { send: () => Promise.reject(new Error("POST https://q.example/a failed: bad key k-1234567890\0")) };
  const sender = new Sender({ sink, custom: { scrub: scrubberFor({ type: "queue", auth: { key: "k-1234567890" } }) } });
  await expect(sender.send([alert(1)], new AbortController().signal)).rejects.toMatchObject({
    message: "POST … failed: bad key …\\u0000",
  });
});

test("a send that never returns fails after two minutes, and is told so", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const send = vi.fn(never);
  const failure = new Sender({ sink: { send } }).send([alert(1)], new AbortController().signal).catch((error) => error);
  await vi.advanceTimersByTimeAsync(119_999);
  const [, signal] = send.mock.calls[0];
  expect(signal.aborted).toBe(false);
  await vi.advanceTimersByTimeAsync(1);
  expect(await failure).toMatchObject({ message: "the sink did not return in 120 s", retryable: true });
  expect(signal.aborted).toBe(true);
});

test("on a stop, a send that winds up counts, and one that hangs leaves its alert as it was", async () => {
  const stop = new AbortController();
  const [windsUp, hangs] = [vi.fn((_alerts, signal) => once(signal, "abort").then(() => 1)), vi.fn(never)];
  const { append, dispatcher, deliveries } = await testOutbox({ windsUp, hangs });
  await append("windsUp", [1]);
  await append("hangs", [1]);
  const draining = dispatcher.drain(stop.signal);
  await expect.poll(() => windsUp.mock.calls.length + hangs.mock.calls.length).toBe(2);
  stop.abort();
  await draining;
  expect(await deliveries("windsUp")).toMatchObject([{ state: "delivered" }]);
  expect(await deliveries("hangs")).toMatchObject([{ state: "pending", attempts: 0, error: null }]);
});

test("a built-in sink's send that runs late aborts no other, under way or to come", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const send = vi.fn(never).mockResolvedValueOnce(1);
  const sender = new Sender({ sink: { send } });
  const sendOne = () => sender.send([alert(1)], new AbortController().signal).catch(() => "late");
  await sendOne();
  const late = sendOne();
  await vi.advanceTimersByTimeAsync(60_000);
  void sendOne();
  await vi.advanceTimersByTimeAsync(60_000);
  expect(await late).toBe("late");
  void sendOne();
  expect(send.mock.calls.slice(1).map(([, signal]) => signal.aborted)).toEqual([true, false, false]);
});

test("listeners that a built-in sink leaves on its signal do not pile up", async () => {
  const send = vi.fn(async (_alerts, signal) => signal.addEventListener("abort", () => {}));
  const sender = new Sender({ sink: { send } });
  for (const ledger of [1, 2]) await sender.send([alert(ledger)], new AbortController().signal);
  expect(send.mock.calls.map(([, signal]) => getEventListeners(signal, "abort").length)).toEqual([1, 1]);
});
