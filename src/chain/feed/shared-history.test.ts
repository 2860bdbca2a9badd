import { setImmediate as nextTurn } from "node:timers/promises";
import { xdr } from "@stellar/stellar-sdk";
import fc from "fast-check";
import { expect, test } from "vitest";
import { call, contract, sc } from "../../../test/support/ledgers.js";
import { scriptedHistory } from "../../../test/support/scripted-history.js";
import { type CallTarget, targetKey } from "../ledger/calls/call-finder.js";
import type { LedgerSpan } from "../ledger/history.js";
import { SharedHistory } from "./shared-history.js";

const TARGETS = ["pay", "claim", "sweep"].map((functionName) => ({ contractId: contract("jobs"), functionName }));
const [PAY, CLAIM] = TARGETS;

const callOf = ({ contractId, functionName }: CallTarget, argument = sc.u32(0)) => ({
  operations: [call(contractId, functionName, [argument])],
});
const range = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, index) => from + index);

/** `downloads` lists the ledgers with transactions that were taken from the history, each once `before` resolves. */
function share(history, before: (sequence: number) => unknown = () => nextTurn()) {
  const downloads: number[] = [];
  async function* transactions(span: LedgerSpan) {
    for await (const slice of history.transactions(span)) {
      await before(slice.sequence);
      downloads.push(slice.sequence);
      yield slice;
    }
  }
  const shared = new SharedHistory({ ...history, transactions });
  /** The ledger of each call of the target. */
  async function ledgersOf(target: CallTarget, from: number, to: number, signal?: AbortSignal) {
    const ledgers: number[] = [];
    for await (const { found } of shared.calls({ from, to }, [target], signal)) {
      for (const { ledger } of found.get(targetKey(target))?.calls ?? []) ledgers.push(ledger);
    }
    return ledgers;
  }
  return { shared, downloads, ledgersOf };
}

const SCRIPT = { 10: [callOf(PAY)], 11: [callOf(CLAIM), callOf(PAY)], 40: [callOf(CLAIM)], 195: [callOf(PAY)] };

test("readers of different targets share each download, at once or later", async () => {
  const { shared, downloads, ledgersOf } = share(scriptedHistory(SCRIPT));
  shared.watch([PAY, CLAIM]);
  expect(await Promise.all([ledgersOf(PAY, 2, 100), ledgersOf(CLAIM, 2, 100)])).toEqual([
    [10, 11],
    [11, 40],
  ]);
  expect(await ledgersOf(PAY, 11, 200)).toEqual([11, 195]);
  expect(downloads).toEqual([10, 11, 40, 195]);
});

test("a reader at the tip does not wait for a download that is far behind", async () => {
  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  const { shared, ledgersOf } = share(scriptedHistory(SCRIPT), (sequence) => sequence === 10 && held);
  shared.see({ sequence: 200, closeTime: 1000 });
  const behind = ledgersOf(PAY, 2, 200);
  expect(await ledgersOf(PAY, 190, 200)).toEqual([195]);
  release();
  expect(await behind).toEqual([10, 11, 195]);
});

test("an abort stops one reader, and the other has every call", async () => {
  const stop = new AbortController();
  const { ledgersOf } = share(
    scriptedHistory(SCRIPT),
    (sequence) => sequence === 11 && stop.abort(new Error("enough")),
  );
  const results = await Promise.allSettled([ledgersOf(PAY, 2, 200, stop.signal), ledgersOf(PAY, 2, 200)]);
  expect(results).toMatchObject([{ reason: { message: "enough" } }, { value: [10, 11, 195] }]);
});

test("a missing ledger fails the reads that cross it, each time, and not those of its neighbours", async () => {
  const { ledgersOf } = share(scriptedHistory(SCRIPT, { missing: [13] }));
  const results = await Promise.allSettled([ledgersOf(PAY, 2, 50), ledgersOf(PAY, 12, 12), ledgersOf(CLAIM, 14, 50)]);
  expect(results).toMatchObject([{ reason: { code: "ledger_missing" } }, { value: [] }, { value: [40] }]);
  await expect(ledgersOf(PAY, 13, 13)).rejects.toMatchObject({ code: "ledger_missing" });
});

test("ledgers are read again, once, for a target that was watched after they were read", async () => {
  const { downloads, ledgersOf } = share(scriptedHistory(SCRIPT));
  await ledgersOf(PAY, 10, 11);
  expect([await ledgersOf(CLAIM, 10, 11), await ledgersOf(CLAIM, 10, 11)]).toEqual([[11], [11]]);
  expect(downloads).toEqual([10, 11, 10, 11]);
});

test("a target has its calls at whatever moment of another's read it is first watched", async () => {
  const history = scriptedHistory(SCRIPT);
  for (const microtasks of range(0, 40)) {
    const { ledgersOf } = share(history, () => {});
    const first = ledgersOf(PAY, 11, 11);
    for (let waited = 0; waited < microtasks; waited++) await Promise.resolve();
    expect([microtasks, await ledgersOf(CLAIM, 11, 11), await first]).toEqual([microtasks, [11], [11]]);
  }
});

test("of 80 MB of calls, the newest are kept and the oldest are read again", async () => {
  const source = scriptedHistory({ 2: [callOf(PAY, xdr.ScVal.scvBytes(Buffer.alloc(150_000)))] });
  const { value: ledger } = await source.transactions({ from: 2, to: 2 }).next();
  async function* repeated({ from, to }: LedgerSpan) {
    for (const sequence of range(from, to)) yield { sequence, closeTime: sequence * 5, envelopes: ledger.envelopes };
  }
  const { downloads, ledgersOf } = share({ ...source, transactions: repeated });
  expect(await ledgersOf(PAY, 1, 400)).toEqual(range(1, 400));
  downloads.length = 0;
  expect([await ledgersOf(PAY, 301, 400), await ledgersOf(PAY, 1, 3)]).toEqual([range(301, 400), [1, 2, 3]]);
  expect(downloads).toEqual([1, 2, 3]);
});

test("any readers get the calls that were scripted, and targets that are watched first cost one download", async () => {
  const ledger = fc.integer({ min: 2, max: 200 });
  const target = fc.constantFrom(...TARGETS);
  const calls = fc.uniqueArray(fc.record({ ledger, target }), { selector: (each) => each.ledger, maxLength: 25 });
  const reader = fc.record({ target, ends: fc.tuple(ledger, ledger), turnsLate: fc.nat(12) });
  const readers = fc.array(reader, { minLength: 1, maxLength: 8 });
  const property = fc.asyncProperty(calls, readers, fc.boolean(), fc.boolean(), async (made, all, watched, hasTip) => {
    const script = Object.fromEntries(made.map((each) => [each.ledger, [callOf(each.target)]]));
    const { shared, downloads, ledgersOf } = share(scriptedHistory(script));
    if (watched) shared.watch(TARGETS);
    if (hasTip) shared.see({ sequence: 200, closeTime: 1000 });
    const check = async ({ target: wanted, ends, turnsLate }) => {
      const [from, to] = [Math.min(...ends), Math.max(...ends)];
      for (let turn = 0; turn < turnsLate; turn++) await nextTurn();
      const expected = made.filter((each) => each.target === wanted && from <= each.ledger && each.ledger <= to);
      expect(await ledgersOf(wanted, from, to)).toEqual(expected.map((each) => each.ledger).sort((a, b) => a - b));
    };
    await Promise.all(all.map(check));
    if (watched) expect(downloads).toEqual([...new Set(downloads)]);
  });
  await fc.assert(property, { seed: 20_260, numRuns: 150 });
});

test("an aborted read stops even if every ledger is in the cache", async () => {
  const { ledgersOf } = share(scriptedHistory(SCRIPT));
  await ledgersOf(PAY, 2, 50);
  await expect(ledgersOf(PAY, 2, 50, AbortSignal.abort(new Error("enough")))).rejects.toThrow("enough");
});
