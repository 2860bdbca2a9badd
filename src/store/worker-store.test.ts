import { expect, test } from "vitest";
import { owedWindow, testClaims } from "../../test/support/claims.js";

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
