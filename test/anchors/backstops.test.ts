import { expect, test } from "vitest";
import { stringify } from "yaml";
import { oracle } from "../../src/sandbox/index.js";
import { anchoredScene, DAY, dailyAt, testSite } from "../support/anchors.js";
import { eventually } from "../support/daemon.js";
import { untilConcerns } from "../support/health.js";
import { every } from "../support/workers.js";

const cover = (changes = {}) => ({
  ...{ subscriptionId: "cover", workerId: "job", tier: "time-insensitive", graceLedgers: 0 },
  ...changes,
});

async function withPrimary(changes = (_scene) => ({})) {
  const scene = await anchoredScene();
  const own = changes(scene);
  const job = (more = {}) => scene.job({ ...own, ...more });
  const primary = await scene.start({ workers: [job()], server: { publicManifest: true, token: "secret" } });
  await scene.advance(2);
  const signer = scene.sb.createAccount();
  const startBackstop = (input) => scene.start(input, { signer });
  /** Resolves once the backstop fires on as many revisions. */
  const hasRevisions = (backstop, count) =>
    eventually(() => backstop.network.workers.registered[0]?.revisions.length).toBe(count);
  const follow = async (manifestUrl = `${primary.url}/manifest`, input = {}) => {
    const backstop = await startBackstop({ backstops: [cover({ manifestUrl })], ...input });
    await hasRevisions(backstop, 1);
    return backstop;
  };
  const status = async (backstop) => (await backstop.get("/v1/backstops/cover")).body.status;
  return { ...scene, job, primary, startBackstop, follow, hasRevisions, status };
}

async function threeDays({ advanceTo }) {
  for (let day = 0; day < 3; day++) {
    await advanceTo(0, 8);
    await advanceTo(1, 8);
  }
}

test.each([
  ["its workers", ({ workers }) => ({ workers })],
  ["its workers and its log", ({ workers, logs }) => ({ workers, logs })],
])("with %s from yesterday's manifest, a backstop stands down after an edit and says so", async (_name, pasted) => {
  const scene = await withPrimary();
  const { primary, job, calls, advance, startBackstop, status } = scene;
  const yesterday = await primary.manifest();
  await primary.edit(job({ trigger: dailyAt(1) }));
  await advance(2);
  const backstop = await startBackstop({ ...pasted(yesterday), backstops: [cover()] });
  await threeDays(scene);
  expect(await calls()).toBe(3);
  expect((await status(backstop)).standingDown).toMatch(/not shown to be those that the operator anchored/);
  expect(await backstop.notices("backstop.standing_down")).toMatchObject([{ worker: "job" }]);
  await untilConcerns(backstop, "backstop.standing_down", /makes no call for job: .*not shown to be those/);

  await backstop.reload({ ...backstop.config, ...pasted(await primary.manifest()) });
  await primary.stop();
  await advance(2);
  await scene.advanceTo(1, 8);
  expect([await calls(), (await status(backstop)).standingDown]).toEqual([4, undefined]);
  await untilConcerns(backstop, "backstop.standing_down");
  expect(await backstop.statuses()).toEqual(["fired", "fired", "fired", "missed"]);
});

test("a pasted worker without revisions is covered until its operator's first change", async () => {
  const { primary, job, calls, advanceTo, startBackstop } = await withPrimary();
  await startBackstop({ workers: [job({ role: "verify" })], backstops: [cover()] });
  await primary.stop();
  await advanceTo(0, 8);
  expect(await calls()).toBe(1);
});

test("with a manifestUrl it follows the edit, and covers the new time while the operator and its URL are down", async () => {
  const scene = await withPrimary();
  const { primary, job, calls, advance, advanceTo, follow, hasRevisions, startBackstop } = scene;
  const backstop = await follow();
  await primary.edit(job({ trigger: dailyAt(1) }));
  await threeDays(scene);
  await hasRevisions(backstop, 2);
  // Fetches are a second apart, so this one may come after the three days. Verdicts follow with the next ledger.
  await advance(1);
  expect(await calls()).toBe(3);
  await eventually(backstop.statuses).toEqual(["fired", "fired", "fired"]);
  await eventually(async () => (await backstop.scorecard()).basis).toBe("anchored");
  expect((await backstop.get("/v1/workers/job")).body).toMatchObject({ role: "verify", readOnly: true });

  await Promise.all([primary.stop(), backstop.stop()]);
  await startBackstop({ backstops: backstop.config.backstops, store: backstop.store });
  await advance(2);
  await advanceTo(0, 8);
  expect(await calls()).toBe(3);
  await advanceTo(1, 8);
  expect(await calls()).toBe(4);
});

test("a window that was missed before the edit was heard of is covered, once", async () => {
  const { primary, job, calls, advance, advanceTo, follow, hasRevisions } = await withPrimary();
  const site = await testSite(stringify(await primary.manifest()));
  const backstop = await follow(site.url);
  await primary.edit(job({ graceLedgers: 2 }));
  await advanceTo(0, 3);
  const newest = await primary.manifest();
  await primary.stop();
  await advanceTo(0, 12);
  expect(await calls()).toBe(1);
  site.text = stringify(newest);
  await eventually(async () => (await advance(), backstop.network.workers.registered[0].revisions.length)).toBe(2);
  await hasRevisions(backstop, 2);
  await advance(12);
  expect(await calls()).toBe(2);
});

test("whoever takes over the URL changes nothing", async () => {
  const { sb, primary, job, calls, start, advance, advanceTo, follow, startBackstop, status } = await withPrimary();
  const honest = await primary.manifest();
  const site = await testSite(stringify(honest));
  const first = await follow(site.url);
  await Promise.all([primary.stop(), first.stop()]);
  const thief = sb.createAccount();
  const anchoredByThief = await start(
    { workers: [job({ operator: thief.publicKey(), trigger: every(5) })] },
    { signer: thief },
  );
  await advance(1);
  const forgeries = [
    [await anchoredByThief.manifest(), /another operator/],
    [
      await start({ workers: [job({ role: "verify", trigger: every(5) })] }, { signer: null }).then((d) =>
        d.manifest(),
      ),
      /does not have the terms/,
    ],
    ["<html>", /must be a set of keys/],
  ];
  await anchoredByThief.stop();
  await advance(1);
  const before = await calls();
  for (const [manifest, problem] of forgeries) {
    site.text = stringify(manifest);
    const backstop = await startBackstop({ backstops: first.config.backstops, store: first.store });
    await eventually(async () => (await status(backstop)).manifestError).toMatch(problem);
    await advanceTo(0, 8);
    await backstop.stop();
  }
  expect((await calls()) - before).toBe(3);
});

test.each([1, 2, 3, 4, 5])(
  "both return from a shared outage with %i windows owed, and each gets one call",
  async (owed) => {
    const { sb, primary, job, calls, start, advance, startBackstop } = await withPrimary();
    const { workers, logs } = await primary.manifest();
    const config = { workers, logs, backstops: [cover()] };
    const backstop = await startBackstop(config);
    await Promise.all([primary.stop(), backstop.stop()]);
    await sb.closeLedgers(owed, { seconds: DAY });
    await sb.closeLedgers(10);
    await startBackstop({ ...config, store: backstop.store });
    await start({ workers: [job()], store: primary.store });
    await advance(20);
    expect(await calls()).toBe(owed);
  },
);

test.each([4, 5])("a backstop gives way to an operator that returns while it is landing %i windows", async (owed) => {
  const { sb, primary, job, calls, start, advance, startBackstop } = await withPrimary();
  const { workers } = await primary.manifest();
  await primary.stop();
  await sb.closeLedgers(owed, { seconds: DAY });
  await sb.closeLedgers(10);
  await startBackstop({ workers, backstops: [cover()] });
  while ((await calls()) === 0) await advance();
  await start({ workers: [job()], store: primary.store });
  await advance(15);
  expect(await calls()).toBe(owed);
});

test("two backstops land one backlog between them", async () => {
  const { sb, primary, calls, start, advance } = await withPrimary();
  const { workers } = await primary.manifest();
  await primary.stop();
  await sb.closeLedgers(5, { seconds: DAY });
  await sb.closeLedgers(10);
  for (const signer of [sb.createAccount(), sb.createAccount()])
    await start({ workers, backstops: [cover()] }, { signer });
  await advance(20);
  expect(await calls()).toBe(5);
});

test("no backstop calls while the operator's breaker is open, and the window still counts against its score", async () => {
  const feeds: any[] = [];
  const scene = await withPrimary(({ sb }) => {
    feeds.push(...[1, 2].map(() => ({ contractId: sb.deploy(oracle, { args: [7, 1] }), asset: "BTC" })));
    const bounds = { staleness: { maxAgeSeconds: 600 }, deviation: { maxDivergenceBps: 100 } };
    return { guards: { primary: feeds[0], secondary: feeds[1], ...bounds, breaker: { maxConsecutiveTrips: 1 } } };
  });
  const { sb, primary, calls, advance, advanceTo, follow, status, check } = scene;
  const backstop = await follow();
  // The prices come back before the backstop's turn, so that only the operator's word holds it back.
  await advanceTo(0, 1);
  for (const { contractId } of feeds) {
    await sb.invoke(sb.createAccount(), contractId, "set_price", [
      { tag: "Other", values: ["BTC"] },
      100n,
      sb.latest.closeTime,
    ]);
  }
  await eventually(async () => (await advance(), (await status(backstop)).standingDown)).toMatch(/breaker is open/);
  await advance(8);
  expect(await calls()).toBe(0);
  const opened = await primary.manifest();
  expect(opened.logs[0].entries.at(-1)).toMatchObject({ type: "breaker", worker: "job", open: true });
  expect((await check("score", opened)).records).toMatchObject([
    { basis: "anchored", score: 0, windows: { missed: 1 } },
  ]);

  await primary.post("/v1/workers/job/breaker/reenable", { reenabledBy: "on-call", rationale: "Prices are back" });
  await eventually(async () => (await advance(), (await status(backstop)).standingDown)).toBeUndefined();
  await advance(25);
  expect([await calls(), await backstop.items("/v1/interventions")]).toEqual([1, []]);
});

test("a backstop that cannot read the operator's account waits, and says so", async () => {
  const { sb, primary, calls, advance, advanceTo, follow } = await withPrimary();
  const backstop = await follow();
  await primary.stop();
  const refusal = { error: { code: -32603, message: "could not query captive core" } };
  const isAnchorRead = ({ params }) => params?.keys?.some((key) => Buffer.from(key, "base64").includes("sidereal"));
  sb.node.faults.onRequest = (request) => (isAnchorRead(request) ? refusal : undefined);
  await advanceTo(0, 4);
  await eventually(async () => (await advance(), backstop.notices("backstop.standing_down"))).toMatchObject([
    { reason: "the operator's account cannot be read." },
  ]);
  expect(await calls()).toBe(0);
  await untilConcerns(backstop, "backstop.standing_down", /account cannot be read/);
  sb.node.faults = {};
  await eventually(async () => (await advance(), calls())).toBe(1);
  await untilConcerns(backstop, "backstop.standing_down");
});

test("a backstop that has fetched nothing yet says so, and the API takes no private URL", async () => {
  const { startBackstop, status } = await withPrimary();
  const site = Object.assign(await testSite(), { status: 401 });
  const backstop = await startBackstop({ backstops: [cover({ manifestUrl: `${site.url}?token=hush` })] });
  await eventually(() => backstop.notices("backstop.standing_down")).toHaveLength(1);
  expect(await status(backstop)).toMatchObject({
    standingDown: "it has no terms yet",
    manifestError: `Cannot fetch the manifest at ${new URL(site.url).origin}: HTTP 401. Its operator can set server.publicManifest`,
  });
  const posted = await backstop.post("/v1/backstops", cover({ subscriptionId: "other", manifestUrl: site.url }));
  expect([posted.status, posted.body.error.message]).toEqual([422, expect.stringContaining("allowPrivateTargets")]);
});
