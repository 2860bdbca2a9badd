import { expect, test } from "vitest";
import { storeLocation, testDatabase } from "../../../test/support/database.js";
import { SqlVerdictStore } from "./verdict-store.js";

const verdict = (ledger, fields = {}) => ({
  windowId: `${fields.workerId ?? "w"}:t:${ledger}`,
  workerId: "w",
  conditionLedger: ledger,
  deadlineLedger: ledger + 12,
  conditionTime: 1_800_000_000 + ledger,
  operator: "GA",
  revision: "r",
  status: "pending",
  ...fields,
});
const settled = (ledger) => ({ settlement: { ledger, txHash: `tx${ledger}`, by: "GA" } });
const saved = (version, through = 100) => ({
  version,
  basis: [{ hash: "r", activeFrom: 1 }],
  checkpoint: {
    workerId: "w",
    book: { through: { sequence: through, closeTime: 1_800_000_000 + through }, unsettled: [] },
    cases: [],
  },
});
const openStore = async (location?) => new SqlVerdictStore(await testDatabase({ location }));
const ledgersOf = (verdicts) => verdicts.map(({ conditionLedger }) => conditionLedger);

test("of two replicas that save from the same checkpoint, one wins and the other writes nothing", async () => {
  const location = await storeLocation();
  const stores = [await openStore(location), await openStore(location)];
  for (const version of [1, 2]) {
    // SQLite makes a second writer in the same thread wait for a lock that it would itself keep from being freed.
    const save = (index) => stores[index].save("net", saved(version, 100 + index), [verdict(version * 10 + index)]);
    const won = location.startsWith("postgres")
      ? await Promise.all([save(0), save(1)])
      : [await save(0), await save(1)];
    expect(won.filter(Boolean)).toHaveLength(1);
    expect(await stores[0].checkpoint("w")).toEqual(saved(version, 100 + won.indexOf(true)));
    expect(await stores[0].get(`w:t:${version * 10 + won.indexOf(false)}`)).toBeUndefined();
  }
  expect(await stores[1].checkpoints("net")).toHaveLength(1);
  expect(await stores[1].checkpoints("other")).toEqual([]);
});

test("a decided status stays, and a settlement can follow it", async () => {
  const store = await openStore();
  await store.save("net", saved(1), [verdict(10)]);
  await store.save("net", saved(2), [verdict(10, { status: "missed" })]);
  await store.save("net", saved(3), [verdict(10, { status: "late" })]);
  await store.save("net", saved(4), [verdict(10, { status: "missed", ...settled(90) })]);
  expect(await store.get("w:t:10")).toEqual({ ...verdict(10, { status: "missed", ...settled(90) }), network: "net" });
  await store.save("net", saved(5), [verdict(10, { status: "late" })]);
  expect(await store.get("w:t:10")).toMatchObject({ status: "missed" });
});

test("an excuse may come first, and does not count if the work was already done when it was given", async () => {
  const store = await openStore();
  await store.excuse([{ windowId: "w:t:10", ledger: 22, code: 4_294_967_295, reason: "no\0" }]);
  await store.excuse([{ windowId: "w:t:10", ledger: 23, code: 1, reason: "second" }]);
  await store.excuse([{ windowId: "w:t:30", ledger: 43, code: 1, reason: "paid" }]);
  await store.save("net", saved(1), [verdict(10, settled(23)), verdict(30, settled(43))]);
  expect((await store.get("w:t:10")).excused).toEqual({ ledger: 22, code: 4_294_967_295, reason: "no\ufffd" });
  expect(await store.get("w:t:30")).not.toHaveProperty("excused");
});

test("lists in pages, newest first, by filter and by time", async () => {
  const store = await openStore();
  const many = Array.from({ length: 1200 }, (_, index) =>
    verdict(index + 1, { status: index % 2 ? "fired" : "missed" }),
  );
  await store.save("net", saved(1, 1300), many);
  expect(await store.add("other", verdict(5, { workerId: "x", operator: "GB" }))).toBe(true);
  expect(await store.add("other", verdict(5, { workerId: "x", operator: "GB" }))).toBe(false);

  const first = await store.list({ limit: 2, workerId: "w", status: "missed" });
  expect(ledgersOf(first.items)).toEqual([1199, 1197]);
  const second = await store.list({ limit: 2, workerId: "w", status: "missed", before: first.next });
  expect(ledgersOf(second.items)).toEqual([1195, 1193]);
  expect(await store.list({ limit: 5, operator: "GB" })).toEqual({
    items: [expect.objectContaining({ workerId: "x" })],
  });
  const pages = [];
  for await (const page of store.newestFirst("net", 1_800_000_004_000, 1_800_000_006_000)) pages.push(page);
  expect(ledgersOf(pages.flat())).toEqual([6, 5, 4]);
  expect([await store.verifiedUntil("net"), await store.verifiedUntil("other")]).toEqual([
    1_800_001_300_000,
    undefined,
  ]);
});

test("a rewind discards later windows and finds the calls that earlier ones have used", async () => {
  const store = await openStore();
  await store.save("net", saved(1), [verdict(10, settled(11)), verdict(20, settled(25)), verdict(25, settled(26))]);
  expect(ledgersOf(await store.straddling("w", 25))).toEqual([20]);
  await store.save("net", saved(2, 24), [], { discardFrom: 25 });
  expect(ledgersOf((await store.list({ limit: 9 })).items)).toEqual([20, 10]);
});

test("verdicts for a score come newest first and then by id, also where thousands share a ledger", async () => {
  const store = await openStore();
  const crowd = Array.from({ length: 2_500 }, (_, index) => verdict(5, { windowId: `w:e:${index}` }));
  await store.save("net", saved(1), [...[3, 4, 6, 7].map((ledger) => verdict(ledger)), ...crowd]);
  await store.add("other", verdict(5));
  const ids = [];
  for await (const page of store.newestFirst("net", 1_800_000_004_000, 1_800_000_006_000)) {
    ids.push(...page.map(({ windowId }) => windowId));
  }
  expect(ids).toEqual(["w:t:6", ...crowd.map(({ windowId }) => windowId).sort(), "w:t:4"]);
});
