import { cpSync } from "node:fs";
import { expect, test } from "vitest";
import { newestHash, withChanges, withWorkers } from "../../src/verify/anchors/log.js";
import { createRevision } from "../../src/workers/definition/revision.js";
import { toManifest } from "../../src/workers/definition/worker-schema.js";
import { anchoredScene, records } from "../support/anchors.js";
import { tempDir } from "../support/temp-dir.js";
import { every } from "../support/workers.js";

/** A scene whose operator keeps its log without a daemon, and makes no call. */
async function byHand(sandboxOptions = {}) {
  const scene = await anchoredScene(sandboxOptions);
  const { sb, operator, job } = scene;
  const worker = job({ trigger: every(20) });
  return {
    ...scene,
    blank: { passphrase: sb.networkPassphrase, operator, entries: [] },
    revision: (changes = {}) => createRevision("job", { ...worker, activeFrom: sb.latest.sequence + 1, ...changes }),
    manifestOf: (revisions, { entries }) => ({
      networks: { local: { passphrase: sb.networkPassphrase } },
      workers: [toManifest(worker, revisions)],
      logs: [{ network: "local", operator, entries, anchors: [] }],
    }),
  };
}

test("a log that misdates a revision is refused, since it could be taken back at any time", async () => {
  const { sb, blank, revision, manifestOf, writeAnchor, check } = await byHand();
  const strict = revision();
  const lax = revision({ latencyBoundLedgers: 1_000 });
  const about = ({ hash }) => ({ worker: "job", revision: hash });
  const first = withChanges(blank, [{ type: "revision", ...about(strict), from: 9_000 }]);
  await writeAnchor(newestHash(first));
  await sb.closeLedgers(30);
  const second = withChanges(first, [
    { type: "ending", ...about(strict), until: 0 },
    { type: "revision", ...about(lax), from: 9_000 },
  ]);
  await writeAnchor(newestHash(second));
  const { code, stderr, records } = await check("score", manifestOf([lax], second));
  expect([code, records]).toEqual([2, []]);
  expect(stderr).toContain("it has other revisions for job");
});

test("a log whose oldest anchor lies between an export and the node may hide the export's anchors", async () => {
  const [exportDir, early] = [tempDir(), tempDir()];
  const { sb, blank, revision, manifestOf, writeAnchor, check } = await byHand({ exportDir });
  const logOf = (only) => withWorkers(blank, [{ workerId: "job", revisions: [only] }]);
  await writeAnchor(newestHash(logOf(revision())));
  await sb.closeLedgers(20);
  cpSync(exportDir, early, { recursive: true });
  const fresh = revision();
  await writeAnchor(newestHash(logOf(fresh)));
  await sb.closeLedgers(20);
  sb.node.faults.retention = 10;
  const manifest = manifestOf([fresh], logOf(fresh));
  expect((await check("score", manifest, early, "--rpc", sb.url)).records).toMatchObject([
    { basis: "anchored-so-far", caveats: [expect.stringContaining("do not show what the anchor")] },
  ]);
  expect((await check("score", manifest)).records).toMatchObject([{ basis: "anchored" }]);
});

test.each([
  ["take an operator's calls", every(20), 1_000],
  ["hide an operator's miss", { kind: "time", schedule: { kind: "after-last", everyMs: 20_000 } }, 1],
])("a made-up revision of another operator cannot %s in an anchored score", async (_name, trigger, graceLedgers) => {
  const { sb, job, operator, start, advance, check } = await anchoredScene();
  await sb.closeLedgers(10);
  const daemon = await start({ workers: [job({ trigger })] });
  await advance(12);
  await daemon.stop();
  await sb.closeLedgers(12);
  const honest = await daemon.manifest();
  const [worker] = honest.workers;
  const real = createRevision("job", worker.revisions[0]);
  const madeUp = createRevision("job", {
    ...real,
    ...{ operator: sb.createAccount().publicKey(), trigger: every(5), graceLedgers },
    ...{ activeFrom: real.activeFrom - 10, activeUntil: real.activeFrom - 1 },
  });
  const forged = { ...honest, workers: [toManifest(worker, [madeUp, real])] };
  const scoreOf = async (manifest, ...flags) =>
    (await check("score", manifest, "--operator", operator, ...flags)).records[0];
  const [truth, lie] = [await scoreOf(honest), await scoreOf(forged)];
  expect(lie.windows).not.toEqual(truth.windows);
  expect([truth.basis, lie.basis]).toEqual(["anchored", "self-declared"]);
  expect((await check("verify", forged)).stderr).toContain(`${operator}: self-declared`);
  expect((await scoreOf(forged, "--from", String(real.activeFrom + 1))).basis).toBe("anchored");
});

test("a worker that has moved to a new key is anchored under it, from the ledgers and from the store", async () => {
  const { sb, job, start, advance, check } = await anchoredScene();
  const first = await start({ workers: [job({ trigger: every(20) })] });
  await advance(10);
  await first.stop();
  const signer = sb.createAccount();
  const operator = signer.publicKey();
  const daemon = await start({ workers: [job({ trigger: every(20), operator })], store: first.store }, { signer });
  await advance(20);
  const [fromLedgers] = (await check("score", await daemon.manifest(), "--operator", operator)).records;
  const [fromStore] = records((await daemon.cli("score", "--operator", operator)).stdout);
  const [fromApi] = await daemon.items(`/v1/scores?operator=${operator}`);
  const expected = { basis: "anchored", coverage: fromLedgers.coverage };
  expect([fromLedgers, fromStore, fromApi]).toMatchObject([expected, expected, expected]);
});

test("the store's coverage has no ledger from before the history began", async () => {
  const { sb, job, start, advance, check } = await anchoredScene();
  const old = { id: "old", functionName: "bump", args: ["x"], activeFrom: sb.latest.sequence - 500 };
  const daemon = await start({ workers: [{}, old].map((changes) => job({ trigger: every(20), ...changes })) });
  await advance(10);
  const [{ coverage }] = (await check("score", await daemon.manifest())).records;
  const [fromStore] = records((await daemon.cli("score")).stdout);
  expect([fromStore.coverage, (await daemon.scorecard()).coverage]).toEqual([coverage, coverage]);
});
