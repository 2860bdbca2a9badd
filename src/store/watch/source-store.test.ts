import { expect, test } from "vitest";
import { storeLocation, testDatabase } from "../../../test/support/database.js";
import { sourceStore } from "./source-store.js";

const start = { passphrase: "Test", cursor: 99, tip: 120 };
const fenced = { code: "source_fenced" };

async function setUp() {
  const time = { now: 1_000_000 };
  const database = await testDatabase({ clock: { now: () => time.now } });
  const store = sourceStore(database);
  await store.create("net", start);
  return { time, database, store, lease: await store.acquire("net", "a", 10_000) };
}

test("of replicas that start together, the first cursor stands and one gets the lease", async () => {
  const location = await storeLocation();
  const stores = [sourceStore(await testDatabase({ location })), sourceStore(await testDatabase({ location }))];
  await stores[0].create("net", start);
  await stores[1].create("net", { ...start, cursor: 500 });
  const leases = await Promise.all(
    Array.from({ length: 8 }, (_, index) => stores[index % 2].acquire("net", `r${index}`, 10_000)),
  );
  const [winner, ...others] = leases.filter(Boolean);
  expect(others).toEqual([]);
  expect(await stores[1].get("net")).toMatchObject({ cursor: 99, lease: winner });
  const writes = await Promise.allSettled(stores.map((store) => store.advance(winner, { from: 100, through: 110 })));
  expect(writes.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
});

test("a lease passes on only once it has run out, and the old holder can then do nothing", async () => {
  const { time, store, lease } = await setUp();
  time.now += 9_000;
  expect(await store.renew(lease, 10_000, {})).toBe(true);
  time.now += 9_999;
  expect(await store.acquire("net", "b", 10_000)).toBeUndefined();
  time.now += 1;
  expect((await store.get("net")).lease).toBeUndefined();
  const next = await store.acquire("net", "b", 10_000);

  await expect(store.advance(lease, { from: 100, through: 100 })).rejects.toMatchObject(fenced);
  expect(await store.renew(lease, 10_000, { tip: 1 })).toBe(false);
  await store.release(lease);
  expect(await store.get("net")).toMatchObject({ cursor: 99, tip: 120, lease: next });
});

test("a released lease is free at once, and is void even for a holder of the same name", async () => {
  const { store, lease } = await setUp();
  await store.release(lease);
  expect(await store.acquire("net", "a", 10_000)).toBeDefined();
  await expect(store.advance(lease, { from: 100, through: 100 })).rejects.toMatchObject(fenced);
});

test("a running lease is replaced only by naming its holder", async () => {
  const { store } = await setUp();
  expect(await store.acquire("net", "b", 10_000, "someone")).toBeUndefined();
  expect(await store.acquire("net", "b", 10_000, "a")).toMatchObject({ holder: "b" });
});

test("a batch must start right after the cursor", async () => {
  const { store, lease } = await setUp();
  await store.advance(lease, { from: 100, through: 130 });
  for (const from of [100, 130, 132])
    await expect(store.advance(lease, { from, through: 140 })).rejects.toMatchObject(fenced);
  await expect(store.advance(lease, { from: 131, through: 120 })).rejects.toThrow(RangeError);
  expect(await store.get("net")).toMatchObject({ cursor: 130, tip: 130 });
});

test("the cursor and its gap roll back with the caller's transaction", async () => {
  const { database, store, lease } = await setUp();
  const commit = database.transaction(async (transaction) => {
    await sourceStore(transaction).advance(lease, { from: 100, through: 110, gap: { from: 100, to: 110 } });
    throw new Error("the outbox is full");
  });
  await expect(commit).rejects.toThrow("outbox");
  expect(await store.get("net")).toMatchObject({ cursor: 99, gaps: 0 });
  expect((await store.gaps({ limit: 5 })).items).toEqual([]);
});

test("a pause stops commits, and only then may ledgers be skipped, forwards", async () => {
  const { store, lease } = await setUp();
  await expect(store.skip("net", 110)).rejects.toMatchObject({ code: "source_not_paused" });
  await store.setPaused("net", true);
  await expect(store.advance(lease, { from: 100, through: 100 })).rejects.toMatchObject(fenced);
  for (const to of [50, 100, 110.5])
    await expect(store.skip("net", to)).rejects.toMatchObject({ code: "invalid_skip" });
  expect(await store.skip("net", 110)).toEqual({ network: "net", from: 100, to: 109, reason: "skip", at: 1_000_000 });
  await store.setPaused("net", false);
  await store.advance(lease, { from: 110, through: 111 });
  expect(await store.get("net")).toMatchObject({ cursor: 111, gaps: 1, commands: 3 });
  await expect(store.setPaused("other", true)).rejects.toMatchObject({ code: "source_not_started" });
});

test("gaps are listed newest first, in pages", async () => {
  const { store, lease } = await setUp();
  for (const from of [100, 101, 102]) await store.advance(lease, { from, through: from, gap: { from, to: from } });
  const first = await store.gaps({ network: "net", limit: 2 });
  const second = await store.gaps({ network: "net", limit: 2, before: first.next });
  expect([first, second].map(({ items }) => items.map(({ from }) => from))).toEqual([[102, 101], [100]]);
  expect((await store.gaps({ network: "other", limit: 2 })).items).toEqual([]);
});

test("the holder's report is there for every replica", async () => {
  const { store, lease } = await setUp();
  const problem = { severity: "degraded", code: "rpc_unavailable", message: "down" };
  await store.renew(lease, 10_000, { tip: 200, problem });
  expect(await store.get("net")).toMatchObject({ tip: 200, problem });
  await store.renew(lease, 10_000, {});
  expect(await store.get("net")).toMatchObject({ tip: 200, problem: undefined });
});
