import { expect, test } from "vitest";
import { oracle } from "../../src/sandbox/index.js";
import { copyStore } from "../../src/store/copy-store.js";
import { anchoredScene, dailyAt } from "../support/anchors.js";
import { eventually } from "../support/daemon.js";
import { storeLocation } from "../support/database.js";

async function withBackup(terms = (_scene) => ({}), { viaApi = false } = {}) {
  const scene = await anchoredScene();
  const own = terms(scene);
  const job = (changes = {}) => scene.job({ ...own, ...changes });
  const workers = viaApi ? [] : [job()];
  const first = await scene.start({ workers });
  if (viaApi) await first.post("/v1/workers", job());
  await scene.advance(3);
  await first.stop();
  const backup = await storeLocation();
  await copyStore(first.store, backup);
  const primary = await scene.start({ workers, store: first.store, server: { publicManifest: true } });
  /** Starts on the backup, lets `whileLost` act, recovers, and starts again. */
  const recover = async (manifest, workers, whileLost = async (_lost) => {}) => {
    const lost = await scene.start({ workers, store: backup });
    await scene.advance(5);
    await whileLost(lost);
    await lost.stop();
    const { code, stderr } = await lost.cli("anchors", "recover", "--manifest", scene.file(manifest));
    expect(code, stderr).toBe(0);
    const recovered = await scene.start({ workers, store: backup });
    await scene.advance(15);
    return { ...recovered, said: stderr };
  };
  return { ...scene, job, primary, backup, recover };
}

const resolveHeld = (as: string) => async (lost) => {
  const resolved = await lost.cli("claims", "resolve", "--held", "job", "--as", as, "--reason", "checked");
  expect(resolved).toMatchObject({ code: 0 });
};

test("a breaker that opened after the backup stays open until it is re-enabled", async () => {
  const feeds: any[] = [];
  const { sb, job, primary, recover, advance, advanceTo, calls, anchor } = await withBackup(({ sb }) => {
    feeds.push(...[1, 2].map(() => ({ contractId: sb.deploy(oracle, { args: [7, 1] }), asset: "BTC" })));
    const bounds = { staleness: { maxAgeSeconds: 600 }, deviation: { maxDivergenceBps: 100 } };
    return { guards: { primary: feeds[0], secondary: feeds[1], ...bounds, breaker: { maxConsecutiveTrips: 1 } } };
  });
  await advanceTo(0, 6);
  const [manifest, written] = [await primary.manifest(), await anchor()];
  await primary.stop();
  for (const { contractId } of feeds) {
    const price = [{ tag: "Other", values: ["BTC"] }, 100n, sb.latest.closeTime];
    await sb.invoke(sb.createAccount(), contractId, "set_price", price);
  }
  const recovered = await recover(manifest, [job()]);
  expect([await calls(), await anchor()]).toEqual([0, written]);
  await recovered.post("/v1/workers/job/breaker/reenable", { reenabledBy: "on-call", rationale: "Prices are back" });
  await eventually(async () => (await advance(), calls())).toBe(1);
});

test("recovery does not fire the counterpart of a window that was closed by hand, and says so", async () => {
  const { job, primary, recover, advance, advanceTo, calls } = await withBackup();
  const moved = job({ trigger: dailyAt(1) });
  await primary.edit(moved);
  await advance(2);
  await advanceTo(1, 4);
  const manifest = await primary.manifest();
  await primary.stop();
  await advanceTo(0, 4);
  await advanceTo(1, 4);
  const { said } = await recover(manifest, [moved], resolveHeld("settled"));
  expect([said, await calls()]).toEqual([expect.stringMatching(/closed a window by hand, so none up to ledger/), 1]);
});

test("a held window that was fired by hand is not fired again by recovery", async () => {
  const { job, primary, recover, advance, advanceTo, calls } = await withBackup();
  const moved = job({ trigger: dailyAt(1) });
  await primary.edit(moved);
  await advance(2);
  await advanceTo(1, 4);
  const manifest = await primary.manifest();
  await primary.stop();
  await advanceTo(1, 4);
  await recover(manifest, [moved], async (lost) => {
    await resolveHeld("unsettled")(lost);
    await advance(5);
    expect(await calls()).toBe(2);
  });
  expect(await calls()).toBe(2);
});

test("an after-last window that was closed by hand is not opened again", async () => {
  const trigger = { kind: "time", schedule: { kind: "after-last", everyMs: 20 * 3_600_000 } };
  const { job, primary, recover, advance, advanceTo, calls } = await withBackup(() => ({ trigger }));
  const edited = job({ graceLedgers: 2 });
  await primary.edit(edited);
  await advance(2);
  const manifest = await primary.manifest();
  await primary.stop();
  await advanceTo(11, 4);
  await recover(manifest, [edited], async (lost) => {
    await resolveHeld("settled")(lost);
    await advance(4);
  });
  expect(await calls()).toBe(1);
  await advanceTo(8, 4);
  expect(await calls()).toBe(2);
});

test.each([48, 2])(
  "a cooldown that was changed to %i hours after the backup is kept while the log is lost",
  async (hours) => {
    const trigger = { kind: "time", schedule: { kind: "after-last", everyMs: 20 * 3_600_000 } };
    const { job, primary, recover, advance, advanceTo, calls } = await withBackup(() => ({ trigger }));
    const edited = job({ trigger: { ...trigger, schedule: { ...trigger.schedule, everyMs: hours * 3_600_000 } } });
    await primary.edit(edited);
    await advance(2);
    await advanceTo(15, 4);
    const [manifest, made] = [await primary.manifest(), await calls()];
    await primary.stop();
    await recover(manifest, [edited], async () => expect(await calls()).toBe(made));
    expect(await calls()).toBe(made);
  },
);

test("a backstop's manifest serves, and the call that the backstop made is not made again", async () => {
  const { sb, job, primary, recover, start, advance, advanceTo, calls } = await withBackup();
  const manifestUrl = `${primary.url}/manifest`;
  const cover = { subscriptionId: "cover", workerId: "job", tier: "time-insensitive", graceLedgers: 0, manifestUrl };
  const backstop = await start({ backstops: [cover] }, { signer: sb.createAccount() });
  const moved = job({ trigger: dailyAt(1) });
  await primary.edit(moved);
  await eventually(async () => (await advance(), backstop.network.workers.registered[0]?.revisions.length)).toBe(2);
  await advanceTo(1, 4);
  await primary.stop();
  await advanceTo(1, 10);
  const recovered = await recover(await backstop.manifest(), [moved]);
  expect([await calls(), await recovered.statuses()]).toEqual([2, ["fired", "missed"]]);
  expect(await recovered.scorecard()).toMatchObject({ basis: "anchored" });
});

test("a worker that was deleted after the backup stays ended", async () => {
  const { primary, recover, advanceTo, calls, anchor } = await withBackup(undefined, { viaApi: true });
  await advanceTo(0, 4);
  expect((await primary.delete("/v1/workers/job")).status).toBe(204);
  await advanceTo(0, 4);
  const [manifest, written] = [await primary.manifest(), await anchor()];
  await primary.stop();
  await recover(manifest, []);
  await advanceTo(0, 4);
  expect([await calls(), await anchor()]).toEqual([1, written]);
});

test("a worker that was added after the backup makes no call twice", async () => {
  const { job, primary, recover, advance, calls } = await withBackup();
  const trigger = { kind: "time", schedule: { kind: "after-last", everyMs: 48 * 3_600_000 } };
  const workers = [job(), job({ id: "added", functionName: "bump", args: ["x"], trigger })];
  await primary.edit(...workers);
  await advance(5);
  const manifest = await primary.manifest();
  await primary.stop();
  expect(await calls()).toBe(1);
  await recover(manifest, workers, async () => expect(await calls()).toBe(1));
  expect(await calls()).toBe(1);
});
