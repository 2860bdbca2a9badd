import { Keypair, StrKey } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { every } from "../../../test/support/workers.js";
import { createRevision } from "../definition/revision.js";
import { Timetable } from "./timetable.js";
import { WindowBook } from "./window-book.js";

const operator = Keypair.random().publicKey();
const target = { contractId: StrKey.encodeContract(Buffer.alloc(32)), functionName: "pay" };
/** Ledger n closes at 5n seconds. */
const ledger = (sequence: number) => ({ sequence, closeTime: sequence * 5 });

/** Runs ledgers 1 to `to`, and gives each window's due second with the ledger that settled it. */
async function outcome(terms: object, to: number, calls: [ledger: number, changes?: object][]) {
  const base = {
    operator,
    targetContractId: target.contractId,
    functionName: "pay",
    activeFrom: 1,
    trigger: every(50),
  };
  const book = new WindowBook(await Timetable.of([createRevision("w", { ...base, ...terms })]), {
    through: ledger(0),
    unsettled: [],
  });
  const settled = {};
  for (let sequence = 1; sequence <= to; sequence++) {
    const stamp = { ledger: sequence, closeTime: sequence * 5 };
    const here = calls
      .filter(([at]) => at === sequence)
      .map(([, changes], order) => ({
        ...target,
        ...stamp,
        order,
        txHash: `${sequence}`,
        status: "SUCCESS",
        by: operator,
        args: [],
        ...changes,
      }));
    for (const change of book.apply(ledger(sequence), here)) {
      if (change.kind === "opened") settled[change.window.dueMs / 1000] = null;
      else for (const window of change.windows) settled[window.dueMs / 1000] = sequence;
    }
  }
  return settled;
}

test("under fire-all a call settles one window: the oldest in grace, or else the oldest", async () => {
  const terms = { catchUp: "fire-all", latencyBoundLedgers: 6, graceLedgers: 6 };
  expect(await outcome(terms, 45, [[31], [33], [34]])).toEqual({ 50: 34, 100: 31, 150: 33, 200: null });
});

test("under fire-once a call settles every window before it, and one that opens in its own ledger", async () => {
  expect(await outcome({}, 35, [[30]])).toEqual({ 50: 30, 100: 30, 150: 30 });
});

test.each([{ args: ["AAAAAQ=="] }, { functionName: "other" }])("a call with %j settles nothing", async (changes) => {
  expect(await outcome({}, 15, [[11, changes]])).toEqual({ 50: null });
});

test("only the ledgers of the revision's range open windows", async () => {
  expect(await outcome({ activeFrom: 11, activeUntil: 30 }, 50, [])).toEqual({ 100: null, 150: null });
});

const afterLast = { trigger: { kind: "time", schedule: { kind: "after-last", everyMs: 50_000 } } };

test("after-last is due at once, then counts from the call, and never has two windows open", async () => {
  expect(await outcome(afterLast, 60, [[4], [16, { by: "a stranger" }]])).toEqual({ 5: 4, 70: 16, 130: null });
});

test("a call in the very ledger that ends a cooldown settles its window, and starts the next", async () => {
  expect(await outcome(afterLast, 25, [[4], [14]])).toEqual({ 5: 4, 70: 14, 120: null });
});
