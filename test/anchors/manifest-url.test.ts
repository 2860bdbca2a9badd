import { expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { startSilentServer } from "../released/silent-server.js";
import { anchoredScene, dailyAt, testSite } from "../support/anchors.js";
import { eventually } from "../support/daemon.js";
import { untilConcerns } from "../support/health.js";
import { counter } from "../support/sandbox.js";

const cover = (manifestUrl: string, changes = {}) => ({
  ...{ subscriptionId: "cover", workerId: "job", tier: "time-insensitive", graceLedgers: 0, manifestUrl },
  ...changes,
});
const revisionsIn = (backstop) =>
  backstop.network.workers.registered.find(({ worker }) => worker.id === "job")?.revisions.length;
const status = async (backstop) => (await backstop.get("/v1/backstops/cover")).body.status;

async function withPrimary({ settings = {}, terms = (_scene) => ({}) } = {}) {
  const scene = await anchoredScene();
  const server = { publicManifest: true, token: "secret" };
  const primary = await scene.start({ workers: [scene.job(terms(scene))], server }, { settings });
  await scene.advance(2);
  const signer = scene.sb.createAccount();
  const startBackstop = (input) => scene.start(input, { signer });
  return { ...scene, primary, url: `${primary.url}/manifest`, signer, startBackstop };
}

test("one that is made through the API covers its worker until it is deleted", async () => {
  const { primary, url, startBackstop, advance, advanceTo, calls, job } = await withPrimary();
  const backstop = await startBackstop({ server: { allowPrivateTargets: true } });
  expect((await backstop.post("/v1/backstops", cover(url))).status).toBe(201);
  await eventually(() => revisionsIn(backstop)).toBe(1);
  await primary.edit(job({ trigger: dailyAt(1) }));
  await eventually(async () => (await advance(), revisionsIn(backstop))).toBe(2);
  await primary.stop();
  await advanceTo(0, 8);
  await advanceTo(1, 8);
  expect(await calls()).toBe(1);
  expect((await backstop.delete("/v1/backstops/cover")).status).toBe(204);
  await advanceTo(1, 8);
  expect([await calls(), await backstop.items("/v1/workers")]).toEqual([1, []]);
});

test("a worker that is listed as well keeps its limits through a reload, and takes the manifest's terms", async () => {
  const { primary, url, startBackstop, advance, advanceTo, calls, job } = await withPrimary();
  const listed = (changes = {}) => job({ role: "verify", ...changes });
  const backstop = await startBackstop({ workers: [listed()], backstops: [cover(url)] });
  await primary.edit(job({ trigger: dailyAt(1) }));
  await eventually(async () => (await advance(), revisionsIn(backstop))).toBe(2);
  await primary.stop();
  await backstop.edit(listed({ limits: { paidAttemptsPerWindow: 2 } }));
  expect(backstop.network.workers.registered[0].worker.limits).toMatchObject({ paidAttemptsPerWindow: 2 });
  await advanceTo(0, 8);
  expect(await calls()).toBe(0);
  await advanceTo(1, 8);
  expect(await calls()).toBe(1);
});

test("a listed worker that starts after a missed window covers it once the manifest is there", async () => {
  const { primary, startBackstop, advance, advanceTo, calls, job } = await withPrimary();
  const site = await testSite(stringify(await primary.manifest()));
  await primary.stop();
  await advanceTo(0, 8);
  await startBackstop({ workers: [job({ role: "verify" })], backstops: [cover(site.url)] });
  await eventually(async () => (await advance(), calls())).toBe(1);
});

test.each([false, true])("it follows the edit of an operator that does not anchor (listed: %s)", async (isListed) => {
  const { primary, url, startBackstop, advance, advanceTo, calls, job } = await withPrimary({
    settings: { anchor: false },
  });
  const backstop = await startBackstop({ workers: isListed ? [job({ role: "verify" })] : [], backstops: [cover(url)] });
  await eventually(() => backstop.daemon.desired.lastFetched("job")).toBeDefined();
  await advance(2);
  await primary.edit(job({ trigger: dailyAt(1) }));
  // Only the deadline of the old window has it fetch again.
  await advanceTo(0, 3);
  await eventually(() => revisionsIn(backstop)).toBe(2);
  await advance(10);
  await advanceTo(1, 8);
  expect(await calls()).toBe(1);
});

test("two replicas follow an edit and make one call", async () => {
  const { primary, url, startBackstop, advance, advanceTo, calls, job } = await withPrimary();
  const first = await startBackstop({ backstops: [cover(url)] });
  const second = await startBackstop({ backstops: [cover(url)], store: first.store });
  await eventually(() => [first, second].map(revisionsIn)).toEqual([1, 1]);
  await primary.edit(job({ trigger: dailyAt(1) }));
  await eventually(async () => (await advance(), [first, second].map(revisionsIn))).toEqual([2, 2]);
  await primary.stop();
  await advanceTo(0, 8);
  await advanceTo(1, 12);
  expect(await calls()).toBe(1);
});

const onComputation = ({ contractId }) => ({
  trigger: { kind: "computation", contractId, functionName: "total", when: "result > 99" },
});

test("a manifest that it cannot cover is refused, and the daemon's own worker goes on", async () => {
  const { sb, url, signer, startBackstop, advance, advanceTo, job } = await withPrimary({ terms: onComputation });
  const targetContractId = sb.deploy(counter);
  await advance();
  const own = job({ id: "own", operator: signer.publicKey(), targetContractId });
  const backstop = await startBackstop({ workers: [own], backstops: [cover(url)] });
  await eventually(async () => (await status(backstop)).manifestError).toMatch(/cannot cover/);
  await advanceTo(0, 4);
  expect(await backstop.statuses()).toEqual(["fired"]);
  await untilConcerns(backstop, "backstop.standing_down", /it has no terms yet.*cannot cover/);
  await backstop.reload({ ...backstop.config, backstops: [] });
  await untilConcerns(backstop, "backstop.standing_down");
});

test("it says so when the operator's edit leaves it with terms that it cannot cover", async () => {
  const { primary, url, startBackstop, advance, advanceTo, calls, job, contractId } = await withPrimary();
  const backstop = await startBackstop({ backstops: [cover(url)] });
  await eventually(() => revisionsIn(backstop)).toBe(1);
  await primary.edit(job(onComputation({ contractId })));
  await eventually(async () => (await advance(), (await status(backstop)).manifestError)).toMatch(/cannot cover/);
  await advanceTo(0, 30);
  expect([await calls(), await backstop.notices("backstop.standing_down")]).toMatchObject([0, [{ worker: "job" }]]);
  await untilConcerns(backstop, "backstop.manifest_failed", "cannot cover");
  await untilConcerns(backstop, "backstop.standing_down", "makes no call for job");
  await backstop.reload({ ...backstop.config, backstops: [] });
  await untilConcerns(backstop, "backstop.manifest_failed");
  await untilConcerns(backstop, "backstop.standing_down");
});

test("it makes no call for a worker that its operator has ended", async () => {
  const { primary, url, startBackstop, advance, advanceTo, calls, job, sb } = await withPrimary();
  const backstop = await startBackstop({ backstops: [cover(url)] });
  await eventually(() => revisionsIn(backstop)).toBe(1);
  await primary.edit(job({ activeUntil: sb.latest.sequence + 1 }));
  await advance(2);
  await advanceTo(0, 20);
  await eventually(async () => (await advance(), (await status(backstop)).standingDown)).toBeUndefined();
  await advance(10);
  expect(await calls()).toBe(0);
});

test("an edit of another worker, or a URL that names only this one, does not stop it", async () => {
  const { primary, url, startBackstop, advance, advanceTo, calls, job } = await withPrimary();
  const backstop = await startBackstop({ backstops: [cover(`${url}?worker=job`)] });
  await eventually(() => revisionsIn(backstop)).toBe(1);
  await primary.edit(job(), job({ id: "other", trigger: dailyAt(5) }));
  await eventually(async () => (await advance(), (await backstop.manifest()).logs[0].anchors)).toHaveLength(2);
  await primary.stop();
  await advanceTo(0, 8);
  expect(await calls()).toBe(1);
});

test("pasted workers and log beside a manifestUrl follow an edit", async () => {
  const { primary, url, startBackstop, advance, advanceTo, calls, job } = await withPrimary();
  const { workers, logs } = await primary.manifest();
  const config = { workers, logs, backstops: [cover(url)] };
  const backstop = await startBackstop(config);
  await primary.edit(job({ trigger: dailyAt(1) }));
  await eventually(async () => (await advance(), revisionsIn(backstop))).toBe(2);
  await Promise.all([primary.stop(), backstop.stop()]);
  await startBackstop({ ...config, store: backstop.store });
  await advanceTo(0, 8);
  await advanceTo(1, 8);
  expect(await calls()).toBe(1);
});

test("it waits for a slow manifest of an operator that does not anchor", async () => {
  const { primary, startBackstop, advance, advanceTo, calls, job } = await withPrimary({ settings: { anchor: false } });
  const site = await testSite(stringify(await primary.manifest()));
  const backstop = await startBackstop({ backstops: [cover(site.url)] });
  await eventually(() => revisionsIn(backstop)).toBe(1);
  await primary.edit(job({ trigger: dailyAt(1) }));
  site.text = stringify(await primary.manifest());
  // These ledgers close sooner than one fetch may follow another.
  await advanceTo(0, 8);
  await eventually(() => revisionsIn(backstop)).toBe(2);
  await advance(2);
  expect(await calls()).toBe(0);
});

test("it covers an operator that does not anchor once its URL is down", async () => {
  const { primary, url, startBackstop, advance, advanceTo, calls } = await withPrimary({ settings: { anchor: false } });
  const backstop = await startBackstop({ backstops: [cover(url)] });
  await eventually(() => revisionsIn(backstop)).toBe(1);
  await primary.stop();
  await advanceTo(0, 3);
  await eventually(async () => (await advance(), calls())).toBe(1);
});

test("a URL that never answers delays neither the daemon's own call nor its stop", async () => {
  const { start, job, advance, advanceTo, calls } = await anchoredScene();
  const silent = await startSilentServer();
  onTestFinished(silent.stop);
  const daemon = await start({ workers: [job({ id: "own" })], backstops: [cover(silent.url)] });
  await advance(2);
  await advanceTo(0, 4);
  expect([await calls(), await daemon.statuses()]).toEqual([1, ["fired"]]);
  const from = performance.now();
  await daemon.stop();
  expect(performance.now() - from).toBeLessThan(10_000);
});
