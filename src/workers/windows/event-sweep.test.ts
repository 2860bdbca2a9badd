import { xdr } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { eventually, testDaemon } from "../../../test/support/daemon.js";
import { BUMP, testFleet } from "../../../test/support/workers.js";
import { emitter } from "../../sandbox/index.js";

async function listening(changes: object = {}) {
  const world = await testFleet();
  const { sb, fleet, worker, database } = world;
  const source = sb.deploy(emitter);
  const trigger = { kind: "event", contractId: source, eventTopic: "ping" };
  const args = [{ expr: "string(event.args.data)" }];
  const job = worker({ ...BUMP, args, trigger, activeFrom: sb.latest.sequence + 1, ...changes });
  const ping = async (n: number) => {
    await sb.emit(source, [xdr.ScVal.scvSymbol("ping")], xdr.ScVal.scvU32(n));
    await fleet.advance();
    return sb.latest.sequence;
  };
  const counts = (...names: string[]) => Promise.all(names.map((name) => sb.view(world.contractId, "count", [name])));
  return { ...world, job, ping, counts, passOver: (ledger?: number) => fleet.moveCursor(database, ledger) };
}

test("a daemon fires the events since a past activeFrom, but for those that are settled", async () => {
  const { sb, key, contractId, job, ping, counts } = await listening();
  await ping(1);
  await ping(2);
  await sb.call(sb.createAccount(), contractId, "bump", ["1"]);
  await sb.closeLedgers(15);
  const sent = sb.node.count("sendTransaction");
  await testDaemon(sb, { workers: [job] }, { env: { SIDEREAL_OPERATOR_SECRET: key.secret() } });
  await eventually(() => sb.node.count("sendTransaction")).toBeGreaterThan(sent);
  await sb.closeLedger();
  expect(await counts("1", "2")).toEqual([1, 1]);
});

test("an event that the source passed without the trigger is fired in time, and one that it has not reached waits", async () => {
  const { fleet, job, run, ping, passOver, windows } = await listening();
  await passOver();
  await run([job]);
  await passOver(await ping(1));
  await ping(2);
  await fleet.advance(20);
  const [window, ...others] = await windows();
  expect([window.settlement.ledger <= window.deadlineLedger, others]).toEqual([true, []]);
});

test("a backstopped worker whose events take long to read holds up none of the operator's own", async () => {
  const { sb, fleet, key, database, job, ping, passOver, counts } = await listening({ catchUp: "fire-all" });
  const other = { ...job, id: "other", role: "verify", operator: sb.createAccount().publicKey() };
  await ping(0);
  await passOver();
  let release;
  const stalled = new Promise((resolve) => (release = resolve));
  let reads = -Infinity;
  const step = async (name) => {
    if (name === "before getEvents" && ++reads === 1) await stalled;
  };
  const { runner, setWorkers } = fleet.process({ key, database, step });
  const cover = { subscriptionId: "cover", workerId: "other", tier: "time-insensitive", graceLedgers: 0 };
  await setWorkers([other, { ...job, activeFrom: undefined }], [cover]);
  reads = 0;
  fleet.start(runner);
  await fleet.advance();
  const stalledReads = reads;
  await passOver(await ping(1));
  await fleet.advance(10);
  release();
  expect([stalledReads, await counts("1")]).toEqual([1, [1]]);
});

test("ledgers that the source was told to skip stay skipped", async () => {
  const { fleet, database, job, run, ping, passOver, counts } = await listening();
  const [, skipped] = [await ping(1), await ping(2), await ping(3)];
  await passOver();
  const gap = { network: "local", from_ledger: skipped, to_ledger: skipped, reason: "skipped", recorded_at: 0 };
  await database.tables().insertInto("gaps").values(gap).execute();
  await run([job]);
  await fleet.advance(3);
  expect(await counts("1", "2", "3")).toEqual([1, 0, 1]);
});

test("a replica that has not heard of an edit opens no window on the old terms", async () => {
  const { fleet, database, job, run, ping, passOver, counts } = await listening();
  const stale = await run([job]);
  await stale.stop();
  await fleet.advance();
  await run([{ ...job, args: [{ expr: "'new ' + string(event.args.data)" }] }]);
  await fleet.ingest(stale.runner, database, await ping(1));
  await passOver();
  await fleet.advance(10);
  expect(await counts("1", "new 1")).toEqual([0, 1]);
});

test("a restored fire-once worker waits for its source, whose next event may show that the work is done", async () => {
  const { sb, fleet, key, contractId, database, job, run, ping, passOver, counts, windows } = await listening({
    catchUp: "fire-once",
  });
  const [first] = [await ping(1), await ping(2)];
  await sb.call(key, contractId, "bump", ["2"]);
  await sb.closeLedgers(30);
  await passOver(first);
  const { runner } = await run([job]);
  await fleet.ingest(runner, database, first);
  await fleet.advance(3);
  await passOver();
  await fleet.advance(10);
  expect(await counts("1", "2")).toEqual([0, 1]);
  expect((await windows()).map(({ state }) => state)).toEqual(["settled", "settled"]);
});
