import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import type { LedgerSpan } from "../ledger/history.js";
import { Crawler } from "./crawler.js";

const range = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, index) => from + index);

/** Each ledger's item is its number, and takes a turn of the event loop to come. */
function crawl(beforeEach: (sequence: number, span: LedgerSpan) => unknown = () => {}) {
  const served: number[] = [];
  const streams: (LedgerSpan & { signal: AbortSignal })[] = [];
  const crawler = new Crawler<number>(async function* (span, signal) {
    streams.push({ ...span, signal });
    for (const sequence of range(span.from, span.to)) {
      await nextTurn(undefined, { signal });
      await beforeEach(sequence, span);
      served.push(sequence);
      yield sequence;
    }
  });
  async function read(from: number, to: number, { signal = undefined as AbortSignal | undefined, last = to } = {}) {
    const reader = { next: from, to };
    const items: number[] = [];
    try {
      for (; reader.next <= last; reader.next++) items.push(await crawler.request(reader, to, signal));
    } finally {
      crawler.leave(reader);
    }
    return items;
  }
  return { served, streams, read };
}

test("readers that are level with one another share one stream", async () => {
  const { served, streams, read } = crawl();
  const results = await Promise.all([read(1, 20), read(1, 20), read(1, 7)]);
  expect(results).toEqual([range(1, 20), range(1, 20), range(1, 7)]);
  expect([served, streams.length]).toEqual([range(1, 20), 1]);
});

test("a reader a little way ahead joins the stream when it comes by", async () => {
  const { served, read } = crawl();
  expect(await Promise.all([read(1, 30), read(12, 30)])).toEqual([range(1, 30), range(12, 30)]);
  expect(served).toEqual(range(1, 30));
});

test("no ledger is read that nobody asks for, and the stream is stopped when the last reader leaves", async () => {
  const { served, streams, read } = crawl();
  await read(1, 1000, { last: 3 });
  await nextTurn();
  expect([served, streams[0].signal.aborted]).toEqual([[1, 2, 3], true]);
});

test("a reader far ahead waits for one ledger of a long read, which then goes on", async () => {
  const { served, read } = crawl();
  const long = read(1, 300);
  await read(5000, 5001);
  expect(served).toEqual([1, 5000, 5001]);
  expect(await long).toEqual(range(1, 300));
});

test("an abort ends its own reader's wait and nobody else's", async () => {
  const stop = new AbortController();
  const { served, read } = crawl((sequence) => sequence === 4 && stop.abort(new Error("enough")));
  const [aborted, other] = await Promise.allSettled([read(1, 9, { signal: stop.signal }), read(1, 9)]);
  expect(aborted).toMatchObject({ reason: { message: "enough" } });
  expect([other, served]).toEqual([{ status: "fulfilled", value: range(1, 9) }, range(1, 9)]);
  await expect(read(1, 9, { signal: stop.signal })).rejects.toThrow("enough");
});

test("a reader that comes just after a stream was stopped does not get that stream's abort", async () => {
  const { read } = crawl();
  const stop = new AbortController();
  const first = read(1, 9, { signal: stop.signal });
  stop.abort(new Error("enough"));
  await expect(first).rejects.toThrow("enough");
  expect(await read(1, 3)).toEqual([1, 2, 3]);
});

test("a ledger asked for alone is not blamed for a neighbour that spoils the page", async () => {
  const { read } = crawl((_sequence, { from, to }) => {
    if (from <= 6 && 6 <= to) throw new Error("6 is unreadable");
  });
  const [span, alone] = await Promise.allSettled([read(5, 9), read(5, 5)]);
  expect([span, alone]).toMatchObject([{ reason: { message: "6 is unreadable" } }, { value: [5] }]);
  await expect(read(6, 6)).rejects.toThrow("6 is unreadable");
});
