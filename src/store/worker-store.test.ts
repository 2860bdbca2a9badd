import { expect, test } from "vitest";
import { owedWindow, testClaims } from "../../test/support/claims.js";

/** Reads from ledger 10 to 30 for a worker that owes a window, while an event opens another in the given ledger. */
async function readWhileOpening(conditionLedger) {
  const { store } = await testClaims([owedWindow("1")]);
  const account = await store.account("job");
  await store.openWindows([owedWindow("2", { conditionLedger })]);
  const stored = await store.advance(account, { position: { through: { sequence: 30, closeTime: 150 } }, changes: [] });
  return [stored, (await store.account("job")).position.through.sequence];
}

test("events that keep coming do not undo a catch-up that ends before them", async () => {
  expect(await readWhileOpening(31)).toEqual([true, 30]);
  expect(await readWhileOpening(30)).toEqual([true, 30]);
});

test("a read that passed a window it did not know of is refused, since it may have missed that window's call", async () => {
  expect(await readWhileOpening(29)).toEqual([false, 10]);
  expect(await readWhileOpening(5)).toEqual([false, 5]);
});
