import { expect, test } from "vitest";
import { storeLocation, testDatabase } from "../../../test/support/database.js";
import { SqlChannelStore } from "./channel-store.js";
import { SqlClaimStore } from "./claim-store.js";
import { workerTables } from "./worker-tables.js";

const owner = { network: "local", operator: "GOPERATOR" };
const batch = { accounts: ["GA", "GB"], lastLedger: 13 };

async function setUp() {
  const location = await storeLocation();
  const database = await testDatabase({ location });
  const leased = async () =>
    (await workerTables(database).selectFrom("claims").select("source_account").execute()).map(
      (row) => row.source_account,
    );
  const store = new SqlChannelStore(database);
  const states = async () => (await store.list("local")).map(({ account, state }) => `${account} ${state}`);
  return { location, database, store, leased, states };
}

test("of replicas that reserve at once one wins, and its lease is no claim for a runner to recover", async () => {
  const { location, database, store, leased, states } = await setUp();
  // Two connections to one SQLite file would wait for each other in this one thread.
  const other = database.dialect === "sqlite" ? store : new SqlChannelStore(await testDatabase({ location }));
  const answers = await Promise.all([store, other, store, other].map((each) => each.reserve(owner, batch, 0)));
  expect(answers.map(({ kind }) => kind).sort()).toEqual(["lost", "lost", "lost", "won"]);
  expect([await states(), await leased()]).toEqual([["GA pending", "GB pending"], ["GOPERATOR"]]);
  expect(await new SqlClaimStore(database).live("local")).toEqual([]);
});

test("a replica that has not seen the newest channels cannot make more", async () => {
  const { store, leased, states } = await setUp();
  await store.reserve(owner, batch, 0);
  await store.conclude(owner, batch, batch.accounts, 11);
  expect([await states(), await leased()]).toEqual([["GA made", "GB made"], []]);
  const next = { accounts: ["GC"], lastLedger: 15 };
  expect(await store.reserve(owner, next, 0)).toEqual({ kind: "lost" });
  expect(await store.reserve(owner, next, 2)).toEqual({ kind: "won", minLedger: 0 });
});

test("nothing is reserved while a call is being sent from the operator's account", async () => {
  const { database, store, states } = await setUp();
  const claim = {
    ...owner,
    worker_id: "w",
    queue: "l",
    window_id: "w:t:0",
    source_account: "GOPERATOR",
    lease_until: 0,
  };
  await workerTables(database).insertInto("claims").values(claim).execute();
  expect(await store.reserve(owner, batch, 0)).toEqual({ kind: "lost" });
  expect(await states()).toEqual([]);
});

test("a late conclusion of a batch that expired leaves its successor at the same addresses alone", async () => {
  const { store, leased, states } = await setUp();
  await store.reserve(owner, batch, 0);
  await store.conclude(owner, batch, [], 13);
  expect([await states(), await leased()]).toEqual([[], []]);
  await store.reserve(owner, { ...batch, lastLedger: 22 }, 0);
  await store.conclude(owner, batch, [], 13);
  expect([await states(), await leased()]).toEqual([["GA pending", "GB pending"], ["GOPERATOR"]]);
});

test("a channel is forgotten only on the word of a ledger as new as its own, and never while pending", async () => {
  const { store, states } = await setUp();
  await store.adopt(owner, ["GC"], 10);
  await store.reserve(owner, batch, 1);
  await store.forget("local", ["GC"], 9);
  await store.forget("another", ["GC"], 99);
  expect(await states()).toEqual(["GA pending", "GB pending", "GC made"]);
  await store.forget("local", ["GA", "GC"], 99);
  expect(await states()).toEqual(["GA pending", "GB pending"]);
});
