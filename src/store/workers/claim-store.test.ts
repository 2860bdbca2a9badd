import { expect, test } from "vitest";
import { LEASE_MS, owedWindow, SPENDING, signed, testClaims } from "../../../test/support/claims.js";
import { SqlBackstopStore } from "../backstop/backstop-store.js";
import { SqlWorkerStore } from "./worker-store.js";

const [one, two, three] = ["1", "2", "3"].map((name) => owedWindow(name));
const landed = { kind: "landed", successful: true, hash: "aa", ledger: 11, fee: 400, feeCharged: 150 } as const;
const gone = { kind: "cannot-land" } as const;

test("of many claims on one window, one wins", async () => {
  const { claim } = await testClaims([one]);
  const results = await Promise.all(Array.from({ length: 8 }, () => claim(one)));
  expect(results.map(({ kind }) => kind).sort()).toEqual([...Array(7).fill("lost"), "won"]);
});

test("a source account serves one claim at a time, across workers too", async () => {
  const { store, claim } = await testClaims([]);
  const windows = ["a", "b", "c", "d", "e"].map((workerId) =>
    owedWindow("1", { workerId, windowId: `${workerId}:e:1` }),
  );
  const position = { through: { sequence: 10, closeTime: 50 } };
  await store.amend(
    "local",
    new Map(windows.map(({ workerId }) => [workerId, () => ({ owned: true, revisions: [], position })])),
  );
  await store.openWindows(windows);
  const results = await Promise.all(windows.map((window) => claim(window)));
  expect(results.map((result) => String(result.claim?.sourceAccount ?? result.kind)).sort()).toEqual([
    "A",
    "B",
    ...Array(3).fill("no-account"),
  ]);
});

test("windows that one call could be taken for are claimed one at a time, oldest first", async () => {
  const twin = { ...two, args: one.args };
  const { claim } = await testClaims([one, twin]);
  expect([(await claim(twin)).kind, (await claim(one)).kind, (await claim(twin)).kind]).toEqual([
    "lost",
    "won",
    "lost",
  ]);
});

test("under fire-once one claim takes the whole backlog", async () => {
  const backlog = [one, two].map((window) => ({ ...window, catchUp: "fire-once" }));
  const { claim } = await testClaims(backlog);
  expect([(await claim(backlog[1])).kind, (await claim(backlog[0])).kind]).toEqual(["won", "lost"]);
});

test("a window past its deadline cannot be claimed before the chain is read up to the tip", async () => {
  const { claim } = await testClaims([one]);
  expect((await claim(one, { tip: 30 })).kind).toBe("lost");
});

test("a held claim is freed when its lease ends, and its holder can journal nothing after that", async () => {
  const { time, claims, claim } = await testClaims([one]);
  const { claim: first } = await claim(one);
  const [held] = await claims.live("local");
  expect(await claims.finish(held, gone)).toBe(false);
  time.ms += LEASE_MS;
  expect(await claims.journal(first, signed("aa"), SPENDING)).toBe("lost");
  expect(await claims.finish(held, gone)).toBe(true);
  expect((await claim(one)).kind).toBe("won");
  expect(await claims.journal(first, signed("aa"), SPENDING)).toBe("lost");
});

test("time alone does not free a claim in flight, nor does a proof that left out a later envelope", async () => {
  const { time, claims, claim, launch } = await testClaims([one]);
  const stale = await launch(one);
  expect(await claims.journal(stale, signed("bb", { fee: 500 }), SPENDING)).toBe("journalled");
  expect(await claims.journal(stale, signed("cc", { sequence: "2" }), SPENDING)).toBe("lost");
  time.ms += 100 * LEASE_MS;
  expect(await claims.finish({ ...stale, attempts: [] }, gone)).toBe(false);
  expect(await claims.finish(stale, gone)).toBe(false);
  expect((await claim(one)).kind).toBe("lost");
  expect(await claims.finish((await claims.live("local"))[0], gone)).toBe(true);
  expect((await claim(one)).kind).toBe("won");
});

test("a landing is for good, and the worker waits until its book has read that ledger", async () => {
  const { store, claims, history, claim, launch } = await testClaims([one, two]);
  await claims.finish(await launch(one), landed);
  expect(await history.window(one.windowId)).toMatchObject({
    state: "settled",
    settlement: { txHash: "aa", ledger: 11 },
  });
  expect((await claim(two)).kind).toBe("lost");
  const account = await store.snapshot("job");
  const progress = { position: { through: { sequence: 11, closeTime: 55 } }, changes: [] };
  expect([await store.advance(account, progress), await store.advance(account, progress)]).toEqual([true, false]);
  expect(await claim(one)).toEqual({ kind: "lost" });
  expect(await claim(two)).toMatchObject({ kind: "won", minLedger: 11 });
});

test("a restore that lands settles nothing, and the call may follow it at the next sequence", async () => {
  const { claims, history, launch } = await testClaims([one, two]);
  const restore = signed("aa", { purpose: "restore", fee: 100 });
  await claims.finish(await launch(one, restore), landed);
  expect((await history.window(one.windowId)).state).toBe("owed");
  expect(await claims.journal(await launch(two, restore), signed("bb", { sequence: "2" }), SPENDING)).toBe(
    "journalled",
  );
  const { items } = await history.submissions({ windowId: two.windowId, limit: 5 });
  expect(items.map(({ purpose, status }) => `${purpose} ${status}`)).toEqual(["call pending", "restore succeeded"]);
});

test("the budget counts signed fees while they are in flight, and charges once they are known", async () => {
  const { claims, claim, launch } = await testClaims([one, two, three]);
  const [first, second] = [await launch(one), await launch(two)];
  expect(await claims.journal(second, signed("bb", { fee: 601 }), SPENDING)).toBe("over-budget");
  await claims.finish(first, { ...landed, successful: false });
  await claims.finish(second, gone);
  expect([await claims.spent("job", "G", 1), await claims.spent("job", "G", 2)]).toEqual([150, 0]);
  expect(await claims.journal((await claim(three)).claim, signed("cc", { fee: 850 }), SPENDING)).toBe("journalled");
});

test("an unknown fate frees the account, and the window only on a person's word", async () => {
  const { claims, history, claim, launch } = await testClaims([one]);
  const flying = await launch(one);
  const word = { as: "unsettled", by: "ops", reason: "not in the explorer" } as const;
  await expect(history.resolve(one.windowId, word)).rejects.toThrow(/under way/);
  await claims.finish(flying, { kind: "unknown" });
  expect([await claims.live("local"), (await claim(one)).kind]).toEqual([[], "lost"]);
  expect(await history.backlog()).toEqual([{ workerId: "job", state: "unknown", count: 1 }]);
  await history.resolve(one.windowId, word);
  expect((await claim(one)).kind).toBe("won");
  expect(await history.window(one.windowId)).toMatchObject({ state: "claimed", resolution: word });
});

test("event windows are stored with the transaction that opens them, or not at all", async () => {
  const { database, history } = await testClaims([one, two]);
  const failed = database.transaction(async (transaction) => {
    await new SqlWorkerStore(transaction).openWindows([three]);
    throw new Error("the cursor was fenced");
  });
  await expect(failed).rejects.toThrow("fenced");
  const first = await history.windows({ limit: 1 });
  const second = await history.windows({ limit: 1, before: first.next });
  expect([first.items[0].windowId, second.items[0].windowId, second.next]).toEqual([
    two.windowId,
    one.windowId,
    undefined,
  ]);
});

test("a cancelled subscription stays cancelled, and a window has one intervention on record", async () => {
  const backstops = new SqlBackstopStore((await testClaims([one])).database);
  const subscription = { subscriptionId: "s", workerId: "job", tier: "time-insensitive", graceLedgers: 1 } as const;
  await backstops.save([subscription]);
  expect([await backstops.cancel("s"), await backstops.cancel("other")]).toEqual([true, false]);
  await backstops.save([{ ...subscription, graceLedgers: 2 }]);
  expect((await backstops.subscriptions({ limit: 5 })).items).toMatchObject([
    { graceLedgers: 2, cancelledAt: 1_000_000 },
  ]);
  for (const status of ["in_flight", "submitted"])
    await backstops.record({ ...subscription, windowId: one.windowId, result: { status } });
  expect((await backstops.interventions({ subscriptionId: "s", limit: 5 })).items).toMatchObject([
    { result: { status: "submitted" } },
  ]);
});
