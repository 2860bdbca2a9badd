import { expect, test } from "vitest";
import { localNetwork } from "../../test/support/daemon.js";
import { HOUR, payrollFleet } from "../../test/support/payroll-fleet.js";
import { tempDir } from "../../test/support/temp-dir.js";
import { BUMP, every, testFleet } from "../../test/support/workers.js";
import { resolveConfig } from "../app/config/resolve-config.js";
import { toManifest } from "../workers/definition/worker-schema.js";

const subscription = { subscriptionId: "sub-1", workerId: "job", tier: "time-insensitive", graceLedgers: 4 } as const;

/** A primary that is due every 20 ledgers and has missed a window 4 after that, and a backstop. */
async function covered({ ownStore = false, primary = {} } = {}) {
  const world = await testFleet();
  const { sb, fleet, worker, run } = world;
  const job = worker({ ...BUMP, trigger: every(100), latencyBoundLedgers: 2, graceLedgers: 2 });
  const { stop, registered } = await run([job], primary);
  const standby = sb.createAccount();
  const parts = fleet.process({ key: standby, database: ownStore ? await fleet.database() : world.database });
  const published = await parts.setWorkers([toManifest(job, registered[0].revisions)], [subscription]);
  fleet.start(parts.runner);
  return { ...world, ...parts, job, published, stopPrimary: stop, standby: standby.publicKey() };
}

test.each([false, true])(
  "catches a miss with its own key, and the primary does not repeat it (own store: %s)",
  async (ownStore) => {
    const { fleet, key, job, run, stopPrimary, backstop, backstops, standby, windows, total, noticeTypes } =
      await covered({ ownStore });
    await fleet.advance(22);
    await stopPrimary();
    await fleet.advance(28);
    await run([job]);
    await fleet.advance(3);
    const landings = (await windows()).map(({ settlement, conditionLedger }) => [
      settlement.by,
      settlement.ledger - conditionLedger,
    ]);
    expect(landings).toEqual([
      [key.publicKey(), 1],
      [standby, 8],
    ]);
    expect(await total()).toBe(2);
    expect(noticeTypes()).toEqual(["backstop.intervened"]);
    expect((await backstops.interventions({ limit: 5 })).items).toMatchObject([
      { result: { status: "submitted" }, settlement: { by: standby } },
    ]);
    expect(backstop.stats().get("sub-1")).toMatchObject({ windowsWatched: 3, windowsWaiting: 2, interventions: 1 });
  },
);

test("one call is one notice, whoever else learns that it has landed", async () => {
  const { sb, fleet, database, worker, run, total } = await testFleet();
  const job = worker({ trigger: every(20), catchUp: "fire-once" });
  const { stop, registered } = await run([job]);
  await stop();
  await sb.closeLedgers(30);
  const standby = sb.createAccount();
  // The first replica is slow to hear of its call's landing, so the second finds that out first.
  const wakeAt = sb.latest.sequence + 5;
  const step = async (name) => {
    while (name === "before getTransaction" && sb.latest.sequence < wakeAt) await fleet.clock.sleep(0);
  };
  for (const options of [{ step }, {}]) {
    const { runner, setWorkers } = fleet.process({ key: standby, database, ...options });
    await setWorkers([toManifest(job, registered[0].revisions)], [subscription]);
    fleet.start(runner);
    await fleet.quiet();
  }
  await fleet.advance(8);
  const sent = fleet.notices.filter(({ type }) => type === "backstop.intervened");
  expect([await total(), sent.length, new Set(sent.map(({ id }) => id)).size]).toEqual([1, 2, 1]);
});

test("a window that the contract never wanted does not make it race the primary for the next", async () => {
  const { sb, fleet, key, payroll, job, dueAt, jumpTo, passBy, periodsPaid, run } = await payrollFleet();
  const { registered } = await run([job(600)]);
  const { runner, setWorkers } = fleet.process({ key: sb.createAccount(), database: await fleet.database() });
  await setWorkers([toManifest(job(600), registered[0].revisions)], [subscription]);
  fleet.start(runner);
  await jumpTo(dueAt(0));
  await sb.invoke(sb.createAccount(), payroll.id, "disburse", []);
  await fleet.advance();
  for (const time of [dueAt(0) + 600, dueAt(0) + 23 * HOUR, dueAt(1), dueAt(1) + 600]) await passBy(time);
  const signers = fleet.reports.filter(({ hash }) => hash).map(({ operator }) => operator);
  expect([await periodsPaid(), signers]).toEqual([2, [key.publicKey()]]);
});

test("a late primary that holds the claim wins", async () => {
  const pause = { until: Infinity, wait: async () => {} };
  const step = async (name: string) => {
    if (name === "after claim") await pause.wait();
  };
  const { sb, fleet, key, backstop, windows, total } = await covered({ primary: { step, leaseMs: 100_000 } });
  pause.until = sb.latest.sequence + 28;
  pause.wait = async () => {
    while (sb.latest.sequence < pause.until) await fleet.clock.sleep(0);
  };
  await fleet.advance(31);
  expect([(await windows())[0].settlement.by, await total()]).toEqual([key.publicKey(), 1]);
  expect(backstop.stats().get("sub-1").windowsPrimaryWon).toBeGreaterThan(0);
});

test("a primary that died holding the claim is taken over when its lease ends", async () => {
  let dead = false;
  const step = (name: string) => {
    dead ||= name === "after claim";
    if (dead) throw new Error("crashed");
  };
  const { fleet, stopPrimary, standby, windows } = await covered({ primary: { step, leaseMs: 50_000 } });
  await fleet.advance(19);
  await stopPrimary();
  await fleet.advance(12);
  const [{ settlement, conditionLedger }] = await windows();
  expect([settlement.by, settlement.ledger - conditionLedger]).toEqual([standby, 11]);
});

test("a cooldown that began before the history is not taken for a miss", async () => {
  const { sb, fleet, worker, run, total } = await testFleet({ retention: 20 });
  const trigger = { kind: "time", schedule: { kind: "after-last", everyMs: 3_600_000 } };
  const job = worker({ trigger, latencyBoundLedgers: 2, graceLedgers: 2 });
  const { registered } = await run([job]);
  await fleet.advance(30);
  const { runner, setWorkers } = fleet.process({ key: sb.createAccount(), database: await fleet.database() });
  await setWorkers([toManifest(job, registered[0].revisions)], [subscription]);
  fleet.start(runner);
  await fleet.advance(3);
  expect(await total()).toBe(1);
  await fleet.advance(1, { seconds: 3600 });
  await fleet.advance(2);
  expect([await total(), runner.workerStatus("job")]).toMatchObject([2, { nextDueMs: expect.any(Number) }]);
});

test("a window that a newer manifest withdraws is not fired", async () => {
  const { sb, fleet, job, published, runner, setWorkers, stopPrimary, total } = await covered({ ownStore: true });
  await stopPrimary();
  const ended = [{ ...published[0].revisions[0], activeUntil: sb.latest.sequence + 1 }];
  await fleet.advance(20);
  expect(runner.workerStatus("job").owed).toBe(1);
  await setWorkers([toManifest(job, ended)], [subscription]);
  await fleet.advance(12);
  expect(await total()).toBe(0);
});

test("uses the ledgers in which the daemon's own worker leaves their one account free", async () => {
  const { sb, fleet, key, database, worker, windows } = await testFleet();
  const { runner, setWorkers } = fleet.process({ key, database });
  const terms = { ...BUMP, trigger: every(10), latencyBoundLedgers: 1, graceLedgers: 0 };
  const other = worker({ ...terms, role: "verify", operator: sb.createAccount().publicKey() });
  await setWorkers([worker({ ...terms, id: "own" }), other], [{ ...subscription, graceLedgers: 0 }]);
  fleet.start(runner);
  await fleet.advance(14);
  const settled = async (id) => (await windows(id)).filter(({ settlement }) => settlement).length;
  expect([await settled("own"), await settled("job")]).toEqual([7, 5]);
});

test("a cancelled subscription is not acted on", async () => {
  const { fleet, stopPrimary, backstops, total } = await covered();
  await stopPrimary();
  await fleet.advance(21);
  await backstops.cancel("sub-1");
  await fleet.advance(12);
  expect(await total()).toBe(0);
});

test("a config with a subscription that could not be honoured is refused", async () => {
  const { sb, contractId, worker } = await testFleet();
  const load = (changes, backstops = [subscription]) =>
    resolveConfig(
      { networks: localNetwork(sb), workers: [worker({ role: "verify", ...changes })], backstops },
      { directory: tempDir() },
    );
  const computation = { kind: "computation", contractId, functionName: "total", when: "result > 0" };
  expect((await load({})).backstops).toMatchObject([subscription]);
  await expect(load({ id: "another" })).rejects.toThrow(/backstops.*workerId.*no worker/is);
  await expect(load({ role: "run" })).rejects.toThrow(/role: run/);
  await expect(load({ trigger: computation })).rejects.toThrow(/computation, whose misses nobody can verify/);
  await expect(load({}, [subscription, subscription])).rejects.toThrow(/subscriptionId.*sub-1/s);
});
