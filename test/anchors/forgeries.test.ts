import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { checkAnchors } from "../../src/app/cli/proof/check-anchors.js";
import { parseManifest } from "../../src/app/manifest/read-manifest.js";
import { InputError } from "../../src/base/errors.js";
import { Evidence } from "../../src/verify/anchors/basis.js";
import { newestHash, withWorkers } from "../../src/verify/anchors/log.js";
import { createRevision, hashOf } from "../../src/workers/definition/revision.js";
import { revisionsOf, toManifest } from "../../src/workers/definition/worker-schema.js";
import { anchoredScene, dailyAt, testSite } from "../support/anchors.js";
import { runCli } from "../support/cli.js";
import { tempDir } from "../support/temp-dir.js";
import { every } from "../support/workers.js";

/** An operator with three revisions of one job, misses under the second, and a daily worker beside it. */
async function withRecord(sandboxOptions = {}) {
  const exportDir = tempDir();
  const scene = await anchoredScene({ exportDir, ...sandboxOptions });
  const { sb, job, start, advance, operator } = scene;
  const workers = (graceLedgers) => [
    job({ trigger: every(20), graceLedgers }),
    job({ id: "daily", trigger: dailyAt(3) }),
  ];
  const first = await start({ workers: workers(1) });
  await advance(16);
  await first.edit(...workers(0));
  await advance(3);
  const earlier = await first.manifest();
  await first.stop();
  await sb.closeLedgers(16);
  const daemon = await start({ workers: workers(0), store: first.store });
  await advance(8);
  await daemon.edit(...workers(1));
  await advance(16);
  const honest = await daemon.manifest();
  const card = await daemon.scorecard();
  await daemon.stop();

  const blank = { passphrase: sb.networkPassphrase, operator, entries: [] };
  const termsOf = (manifest) =>
    manifest.workers.map((worker) => ({ workerId: worker.id, revisions: revisionsOf(worker) }));
  /** The honest manifest with other revisions of the job, each with its right hash. */
  const revised = (change) => {
    const [worker, ...others] = honest.workers;
    const revisions = change(structuredClone(worker.revisions)).map((terms) => createRevision("job", terms));
    return { ...honest, workers: [toManifest(worker, revisions), ...others] };
  };
  /** With a log that agrees with its workers: a new one, or the honest one with entries added. */
  const relogged = (manifest, base = blank, anchors = []) => {
    const { entries } = withWorkers({ ...blank, entries: base.entries }, termsOf(manifest));
    return { ...manifest, logs: [{ network: "local", operator, entries, anchors }] };
  };
  const headOf = (manifest) => newestHash({ ...blank, entries: manifest.logs[0].entries });
  return { ...scene, exportDir, honest, earlier, card, revised, relogged, headOf };
}

const REWRITES = {
  "a stretch cut out": ([a, b, c]) => [a, { ...b, activeUntil: b.activeFrom + 1 }, c],
  "a bound widened afterwards": ([a, b, c]) => [a, { ...b, latencyBoundLedgers: 100 }, c],
  "the first revision dropped": ([_a, b, c]) => [b, c],
  "the last revision dropped": ([a, b]) => [a, b],
};

const outcome = ({ code, stderr, records }) => (code === 0 ? records[0].basis : `${code} ${/is refused/.test(stderr)}`);
const REFUSED = "2 true";

test("an honest manifest is anchored on a node, and anchored so far on an export or once there is a newer one", async () => {
  const { sb, honest, earlier, card, check, exportDir } = await withRecord();
  const ledgers = sb.latest.sequence - honest.workers[0].revisions[0].activeFrom + 1;
  const whole = { ledgers, anchored: ledgers };
  const [score] = (await check("score", honest)).records;
  expect(score).toMatchObject({ basis: "anchored", coverage: whole, caveats: [], windows: card.windows });
  expect([score.windows.missed >= 3, card.basis, card.coverage]).toEqual([true, "anchored", whole]);
  const verified = await check("verify", honest);
  expect(new Set(verified.records.map(({ basis, coverage }) => `${basis} ${coverage.anchored}`))).toEqual(
    new Set([`anchored ${ledgers}`]),
  );
  expect(verified.stderr).toContain(`: anchored, with ${ledgers} of ${ledgers} ledgers under anchored terms`);

  const { ledger } = honest.logs[0].anchors.at(-1);
  expect((await check("score", earlier)).records).toMatchObject([
    { basis: "anchored-so-far", coverage: { ledgers, anchored: ledgers - (sb.latest.sequence - ledger + 1) } },
  ]);
  // As one that was printed between an edit and its anchor, and one that lists no anchors at all.
  for (const anchors of [honest.logs[0].anchors.slice(0, -1), []]) {
    expect(outcome(await check("score", { ...honest, logs: [{ ...honest.logs[0], anchors }] }))).toBe("anchored");
  }
  await sb.stop();
  expect((await check("score", honest, exportDir)).records).toMatchObject([
    { basis: "anchored-so-far", coverage: whole },
  ]);
});

test("anchors that the node has dropped are shown by the next one, or by the account", async () => {
  const { sb, honest, check } = await withRecord();
  for (const retention of [30, 10]) {
    sb.node.faults.retention = retention;
    expect((await check("score", honest)).records).toMatchObject([{ basis: "anchored" }]);
  }
});

test.each(Object.entries(REWRITES))("%s is never anchored, whatever is done about the log", async (_name, rewrite) => {
  const { honest, revised, relogged, headOf, check, writeAnchor, exportDir } = await withRecord();
  const forged = revised(rewrite);
  const [log] = honest.logs;
  const fresh = relogged(forged);
  const appended = relogged(forged, log, log.anchors);
  const { ledger, transaction } = log.anchors.at(-1);
  const outcomes = async (...manifests) => {
    const found = [];
    for (const manifest of manifests) found.push(outcome(await check("score", manifest)));
    return found;
  };
  const withAnchors = (manifest, ...anchors) => ({ ...manifest, logs: [{ ...manifest.logs[0], anchors }] });
  const borrowed = withAnchors(fresh, { hash: headOf(fresh), ledger, transaction });
  expect(await outcomes(forged, withAnchors(fresh, ...log.anchors), borrowed, appended, fresh)).toEqual([
    ...[REFUSED, REFUSED, REFUSED],
    ...["self-declared", "self-declared"],
  ]);
  expect(outcome(await check("score", borrowed, exportDir))).toBe(REFUSED);

  // The operator has the key, and can anchor whatever it likes from now on.
  await writeAnchor(headOf(appended));
  expect(await outcomes(appended)).toEqual(["self-declared"]);
  const rewritten = withAnchors(fresh, await writeAnchor(headOf(fresh)));
  expect([...(await outcomes(rewritten, fresh)), outcome(await check("score", rewritten, exportDir))]).toEqual([
    REFUSED,
    REFUSED,
    REFUSED,
  ]);
});

test("an operator that anchors other terms for a while cannot go back and hide them", async () => {
  const { honest, check, writeAnchor } = await withRecord();
  await writeAnchor("ab".repeat(32));
  await writeAnchor(honest.logs[0].anchors.at(-1).hash);
  expect(outcome(await check("score", honest))).toBe(REFUSED);
});

test("a worker that is left out shows, and its operator's score is not anchored", async () => {
  const { honest, check } = await withRecord();
  const flattering = { ...honest, workers: honest.workers.slice(1) };
  const caveats = ["The operator's log has other workers, which are left out: job."];
  expect((await check("score", flattering)).records).toMatchObject([{ basis: "self-declared", caveats }]);
  expect((await check("score", honest, "--worker", "daily")).records).toMatchObject([
    { basis: "self-declared", caveats },
  ]);
  expect((await check("verify", flattering)).stderr).toContain(caveats[0]);
});

test("a log or an anchor of another operator or network is refused", async () => {
  const { sb, honest, operator, job, start, advance, check, relogged, headOf, writeAnchor } = await withRecord();
  const signer = sb.createAccount();
  const other = await start({ workers: [job({ operator: signer.publicKey() })] }, { signer });
  await advance(2);
  const [theirs] = (await other.manifest()).logs;
  await other.stop();
  const fresh = relogged(honest);
  const elsewhere = withWorkers(
    { passphrase: "Another network", operator, entries: [] },
    honest.workers.map((worker) => ({ workerId: worker.id, revisions: revisionsOf(worker) })),
  );
  const logs = [
    { ...theirs, operator },
    { ...honest.logs[0], anchors: theirs.anchors },
    { ...fresh.logs[0], anchors: [await writeAnchor(headOf(fresh), signer)] },
    { ...fresh.logs[0], entries: elsewhere.entries },
  ];
  for (const log of logs) expect(outcome(await check("score", { ...honest, logs: [log] }))).toBe(REFUSED);
});

test("a manifest in another's name is verified, and gets no score for the time since the operator began to anchor", async () => {
  const { honest, revised, relogged, check } = await withRecord();
  const slander = revised(([first]) => [
    { ...first, activeUntil: undefined, trigger: every(5), latencyBoundLedgers: 1, graceLedgers: 0 },
  ]);
  for (const manifest of [{ ...slander, logs: [] }, relogged(slander)]) {
    const verified = await check("verify", manifest);
    expect([verified.records.length > 50, verified.records[0].basis]).toEqual([true, "self-declared"]);
    const [score] = (await check("score", manifest)).records;
    const { ledger } = honest.logs[0].anchors[0];
    const samples = verified.records.filter(({ conditionLedger }) => conditionLedger <= ledger).length;
    expect([score.basis, score.coverage.anchored, score.samples, samples <= 2]).toEqual([
      "self-declared",
      0,
      samples,
      true,
    ]);
    expect(score.caveats).toContain(`Windows after ledger ${ledger} get no score.`);
  }
});

function* places(value, path = []) {
  if (path.length > 0) yield path;
  if (typeof value === "object" && value !== null)
    for (const key of Object.keys(value)) yield* places(value[key], [...path, key]);
}

/** Drops, repeats or alters what lies at one place. */
function mutate(manifest, { place, action, amount }) {
  const all = [...places(manifest)].filter(([section]) => section !== "networks");
  const path = all[place % all.length];
  const parent = path.slice(0, -1).reduce((value, key) => value[key], manifest);
  const key = path.at(-1);
  const value = parent[key];
  if (typeof value === "number" && action > 0) parent[key] = value + amount;
  else if (typeof value === "string" && action > 0) parent[key] = value.length === 64 ? hashOf(amount) : `${value}x`;
  else if (!Array.isArray(parent)) delete parent[key];
  else if (action === 0) parent.splice(Number(key), 1);
  else parent.splice(Math.abs(amount) % parent.length, 0, structuredClone(value));
}

test("no mutation of an honest manifest has other terms and an anchored score, however it is rehashed", async () => {
  const { sb, honest, operator, client, history, relogged } = await withRecord();
  const span = { from: 2, to: sb.latest.sequence };
  const input = { client, history, span, networkPassphrase: sb.networkPassphrase };
  const termsOf = ({ workers }) => workers.map((worker) => ({ workerId: worker.id, revisions: revisionsOf(worker) }));
  const promises = (workers) =>
    workers.map(({ revisions }) => revisions.map(({ hash, activeUntil }) => `${hash} ${activeUntil}`).join()).sort();
  const rehashed = (manifest) => ({
    ...manifest,
    workers: manifest.workers.map((worker) => toManifest(worker, revisionsOf(worker))),
  });
  const repairs = [
    (manifest) => manifest,
    rehashed,
    (manifest) => relogged(rehashed(manifest), undefined, manifest.logs[0].anchors),
    (manifest) => relogged(rehashed(manifest), honest.logs[0], honest.logs[0].anchors),
  ];
  const seen = { refused: 0, labelled: 0, anchored: 0 };
  const mutation = fc.record({ place: fc.nat(), action: fc.nat(2), amount: fc.integer({ min: -20, max: 20 }) });
  const holds = async (mutations, repair) => {
    let manifest = structuredClone(honest);
    try {
      for (const each of mutations) mutate(manifest, each);
      manifest = repair(manifest);
    } catch {
      // The forger's own tools choke on it, so it goes as it is.
    }
    try {
      const parsed = parseManifest("manifest", JSON.stringify(manifest));
      const workers = termsOf(parsed);
      const terms = { ...parsed, name: "manifest", withStore: async () => undefined };
      const { log, trace } = await checkAnchors(terms, { network: "local", operator, workers }, input);
      const evidence = new Evidence(log, trace);
      // Any ledger under a revision could have a window.
      for (const { workerId, revisions } of workers) {
        for (const { activeFrom, activeUntil = span.to } of revisions) {
          for (let conditionLedger = activeFrom; conditionLedger <= Math.min(activeUntil, span.to); conditionLedger++)
            evidence.add({ workerId, conditionLedger });
        }
      }
      const { basis } = evidence.ofScore(span, new Set(workers.map(({ workerId }) => workerId)));
      seen[basis === "anchored" ? "anchored" : "labelled"]++;
      if (basis === "anchored") expect(promises(workers)).toEqual(promises(termsOf(honest)));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      seen.refused++;
    }
  };
  const property = fc.asyncProperty(
    fc.array(mutation, { minLength: 1, maxLength: 2 }),
    fc.constantFrom(...repairs),
    holds,
  );
  await fc.assert(property, { seed: 1, numRuns: 600 });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(20);
});

test("a manifest is data: no variable, endpoint, path or store of its own is used", async () => {
  const { sb, honest, file, start, job } = await withRecord();
  const trap = await testSite();
  const networks = {
    local: { ...honest.networks.local, rpc: [{ name: "trap", url: `${trap.url}?t=\${TOKEN}` }], archive: "/" },
  };
  const hostile = { ...honest, networks, store: "${UNSET}", sinks: { out: { type: "file", path: "${UNSET}" } } };
  const env = { TOKEN: "hush" };
  const alone = await runCli(["verify", "--manifest", file(hostile)], { env });
  const site = await testSite(stringify(hostile, { aliasDuplicateObjects: false }));
  const moved = Object.assign(await testSite(), { status: 302, headers: { location: site.url } });
  const fetched = await runCli(["verify", "--manifest", moved.url, "--rpc", sb.url], { env });
  expect([alone.code, fetched.code, trap.requests]).toEqual([2, 0, 0]);
  const withPath = { ...honest, workers: [{ ...honest.workers[0], spec: "../secret.json" }] };
  expect((await runCli(["verify", "--manifest", file(withPath), "--rpc", sb.url])).stderr).toMatch(
    /workers\[0\]\.spec/,
  );

  const folder = join(tempDir(), "beside");
  mkdirSync(folder);
  const daemon = await start(
    { workers: [job({ trigger: dailyAt(5) })], store: join(folder, "sidereal.db") },
    { settings: { anchor: false } },
  );
  await daemon.stop();
  const plain = { networks: honest.networks, workers: [job({ role: "verify", trigger: every(20), activeFrom: 5 })] };
  writeFileSync(join(folder, "manifest.yaml"), stringify(plain));
  for (const flag of ["--manifest", "--config"]) {
    const { stdout } = await runCli(["verify", flag, "manifest.yaml", "--rpc", sb.url], { cwd: folder });
    expect(stdout.split("\n").length).toBeGreaterThan(10);
  }
});

test("text that looks like a variable comes back from a manifest as it was", async () => {
  const { job, start, advance, check } = await anchoredScene();
  const daemon = await start({ server: { token: "secret" } });
  await daemon.post(
    "/v1/workers",
    job({ functionName: "bump", args: ["${HOME} $${HOME} ${a b} ${{x}} ${"], trigger: every(10) }),
  );
  await advance(6);
  for (const text of [(await daemon.cli("manifest")).stdout, (await daemon.get("/manifest")).text]) {
    expect((await check("verify", text)).records[0]).toMatchObject({ status: "fired", basis: "anchored" });
  }
});

test("/manifest needs the token unless it is public, and can be cut to one worker", async () => {
  const { job, start, advance } = await anchoredScene();
  const closed = await start({ workers: [job(), job({ id: "other" })], server: { token: "secret" } });
  await advance(2);
  const open = await start({ store: closed.store, server: { publicManifest: true } }, { signer: null });
  expect((await fetch(`${closed.url}/manifest`)).status).toBe(401);
  const foreign = { host: "keeper.example" };
  expect((await open.get("/v1/workers", foreign)).status).toBe(403);
  const { body } = await open.get("/manifest", foreign);
  expect(body).toEqual(await closed.manifest());
  expect((await open.get("/manifest?worker=other")).body).toEqual({ ...body, workers: [body.workers[1]] });
  expect((await open.get("/manifest?worker=none")).status).toBe(404);
});

test("--fail-on sets the exit code by what was found", async () => {
  const { honest, check } = await withRecord();
  const codeOf = async (...flags) => (await check("verify", honest, ...flags)).code;
  const clean = ["--to", String(honest.workers[0].revisions[0].activeUntil)];
  expect([await codeOf(), await codeOf("--fail-on", "missed"), await codeOf("--fail-on", "LATE,unverifiable")]).toEqual(
    [0, 3, 3],
  );
  expect([await codeOf("--fail-on", "late", ...clean), await codeOf("--fail-on", "fired")]).toEqual([0, 2]);
});
