import { expect, test } from "vitest";
import { owedWindow, testClaims } from "../../../test/support/claims.js";

test("an edit moves the sweep back to its ledger, and a sweep from before the edit marks nothing", async () => {
  const { store, history } = await testClaims([owedWindow("late", { conditionLedger: 40 }), owedWindow("early")]);
  const amend = (edit) => store.amend("local", new Map([["job", edit]]));
  await amend((stored) => ({ ...stored, revisions: [{ hash: "r", activeFrom: 1 }] }));
  const swept = async () => (await store.swept("local", ["job"])).workers;
  const stale = await swept();
  await store.markSwept(stale, 50);
  expect(await swept()).toMatchObject([{ sweptThrough: 50 }]);

  const revisions = [
    { hash: "r", activeFrom: 1, activeUntil: 29 },
    { hash: "s", activeFrom: 30 },
  ];
  const edit = (stored, reached) => {
    expect(reached).toBe(40);
    return { ...stored, revisions };
  };
  await amend(edit);
  await store.markSwept(stale, 60);
  expect(await swept()).toMatchObject([{ sweptThrough: 29 }]);
  const { items } = await history.windows({ limit: 5 });
  expect(items.map(({ state }) => state)).toEqual(["owed", "lapsed"]);
});

/** Reads from ledger 10 to 30 for a worker that owes a window, while an event opens another in the given ledger. */
async function readWhileOpening(conditionLedger) {
  const { store } = await testClaims([owedWindow("1")]);
  const account = await store.snapshot("job");
  await store.openWindows([owedWindow("2", { conditionLedger })]);
  const stored = await store.advance(account, {
    position: { through: { sequence: 30, closeTime: 150 } },
    changes: [],
    knows: (id) => id === "job:e:1",
  });
  return [stored, (await store.snapshot("job")).position.through.sequence];
}

test("events that keep coming do not undo a catch-up that ends before them", async () => {
  expect(await readWhileOpening(31)).toEqual([true, 30]);
});

test("a read that passed a window it did not know of is refused, since it may have missed that window's call", async () => {
  expect(await readWhileOpening(30)).toEqual([false, 10]);
  expect(await readWhileOpening(29)).toEqual([false, 10]);
  expect(await readWhileOpening(5)).toEqual([false, 5]);
});
