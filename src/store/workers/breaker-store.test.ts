import { Keypair } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { storeLocation, testDatabase } from "../../../test/support/database.js";
import { SqlBreakerStore } from "./breaker-store.js";

const trip = (ledger: number, windowId = `w:t:${ledger}`, workerId = "w") => ({
  workerId,
  operator: `operator of ${workerId}`,
  ledger,
  occurredAtUnix: ledger * 5,
  windowId,
  reason: "stale" as const,
  message: "too old",
});
const mended = { reenabledBy: "ops", reenabledAtUnix: 999, rationale: "the feed is back" };

test("an open breaker and its history outlive the connection, and only re-enabling closes it", async () => {
  const location = await storeLocation();
  const before = new SqlBreakerStore(await testDatabase({ location }));
  await before.recordTrip(trip(10), 2);
  await before.recordTrip(trip(11), 2);

  const store = new SqlBreakerStore(await testDatabase({ location }));
  await store.recordSuccess("w", 12);
  expect(await store.recordTrip(trip(13), 2)).toBeUndefined();
  await expect(store.reenable("w", { ...mended, rationale: "" })).rejects.toThrow("who and why");
  await expect(store.reenable("w", { ...mended, rationale: Keypair.random().secret() })).rejects.toThrow("secret key");
  expect((await store.list({ limit: 5, open: true })).items).toMatchObject([
    { consecutiveTrips: 2, openedAtLedger: 11 },
  ]);

  await store.reenable("w", mended);
  await expect(store.reenable("w", mended)).rejects.toThrow("is closed");
  expect((await store.list({ limit: 5, open: true })).items).toEqual([]);
  const page = await store.history("w", { limit: 2 });
  expect(page.items).toEqual([
    { kind: "reenable", workerId: "w", ...mended },
    { kind: "trip", ...trip(11), opened: true },
  ]);
  expect(await store.history("w", { limit: 2, before: page.next })).toEqual({
    items: [{ kind: "trip", ...trip(10), opened: false }],
  });
});

test("retries of one window count once in five minutes", async () => {
  const store = new SqlBreakerStore(await testDatabase());
  const counts = [];
  for (const ledger of [10, 11, 69, 70, 71])
    counts.push((await store.recordTrip(trip(ledger, "one"), 9))?.consecutiveTrips);
  expect(counts).toEqual([1, undefined, undefined, 2, undefined]);
});

test("replicas that fail together count one trip, and a late success does not undo it", async () => {
  const database = await testDatabase();
  const store = new SqlBreakerStore(database);
  await Promise.all(["a", "b", "c"].map((window) => new SqlBreakerStore(database).recordTrip(trip(10, window), 2)));
  await store.recordSuccess("w", 9);
  expect(await store.get("w")).toMatchObject({ consecutiveTrips: 1, openedAtLedger: null });
  await store.recordSuccess("w", 11);
  expect(await store.get("w")).toMatchObject({ consecutiveTrips: 0 });
});

test("counts trips by worker, operator and time", async () => {
  const store = new SqlBreakerStore(await testDatabase());
  for (const one of [trip(10), trip(20), trip(30, "x", "other")]) await store.recordTrip(one, 2);
  await store.reenable("w", mended);
  const filters = [{}, { workerId: "w" }, { operator: "operator of other" }, { fromUnix: 100, toUnix: 149 }];
  expect(await Promise.all(filters.map((filter) => store.countTrips(filter)))).toEqual([3, 2, 1, 1]);
});
