import { expect, test } from "vitest";
import { Timetable } from "./timetable.js";
import { WindowBook } from "./window-book.js";

const ledger = (sequence: number) => ({ sequence, closeTime: sequence * 5 });
const idOf = (index: number) => `job:e:${`${index}`.padStart(9, "0")}`;

/** A book with windows that were queued in ledger 1. The later the event, the sooner it is due. */
async function bookOf(count: number, fields = {}) {
  const revision = { hash: "r", activeFrom: 1, trigger: { kind: "event" } };
  const book = new WindowBook(await Timetable.of([revision]), { through: ledger(0), unsettled: [] });
  const windows = Array.from({ length: count }, (_, index) => ({
    ...{ windowId: idOf(index), kind: "event", revision: "r", args: [], cancelKey: `${index}`, ...fields },
    ...{ queuedLedger: 1, conditionLedger: 1, deadlineLedger: 13, conditionTime: 5, dueMs: 1e9 - index },
  }));
  const changes = book.apply(ledger(1), [], windows);
  return { book, refused: changes.filter(({ kind }) => kind === "opened").map(({ window }) => window) };
}

test("a flood of windows pushes out those that are due last, each with a problem", async () => {
  const { book, refused } = await bookOf(1_026, { packedEvent: "{}" });
  expect([book.waiting.size, book.watching]).toEqual([1_024, false]);
  expect(refused).toMatchObject([1, 0].map((index) => ({ windowId: idOf(index), problem: expect.any(String) })));
});

test("a cancellation is tested only against the windows with its key", async () => {
  const { book } = await bookOf(5_000);
  let tests = 0;
  const cancellations = Array.from({ length: 4_999 }, (_, index) => ({
    ...{ revision: "r", before: idOf(5_000), ledger: ledger(2), order: 1 },
    match: { key: `${index}`, cancels: () => ++tests > 0 },
  }));
  book.apply(ledger(2), [], cancellations);
  expect([tests, [...book.waiting].map(({ windowId }) => windowId)]).toEqual([4_999, [idOf(4_999)]]);
});
