import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { parseDuration, parseSince } from "../src/app/cli/proof/time-flags.js";
import { silentLogger } from "../src/base/logger.js";
import { openExport } from "../src/chain/exports/open-export.js";
import { RpcHistory } from "../src/chain/feed/rpc-history.js";
import { SorobanRpcClient } from "../src/chain/rpc/client.js";
import { TipWatcher } from "../src/chain/rpc/tip/tip.js";
import { SqlVerdictStore } from "../src/store/verify/verdict-store.js";
import { SqlBreakerStore } from "../src/store/workers/breaker-store.js";
import { SqlWorkerStore } from "../src/store/workers/worker-store.js";
import { LiveWindowVerifier } from "../src/verify/verdicts/live-window-verifier.js";
import { verifyWindows } from "../src/verify/verdicts/verify-windows.js";
import { fingerprintVerdicts, mergeVerdicts } from "../src/verify/verdicts/window-verdict.js";
import { runCli } from "./support/cli.js";
import { testDatabase } from "./support/database.js";
import { folderOf, storeObjects, storeOf } from "./support/exports.js";
import { account, buildLedger, call, contract } from "./support/ledgers.js";
import { registerWorkers } from "./support/register.js";
import { counter, testSandbox } from "./support/sandbox.js";
import { tempDir } from "./support/temp-dir.js";

const records = ({ stdout }) => stdout.trim().split("\n").map(JSON.parse);

/** An operator's folder after 44 ledgers: a config, a store with four windows of which one was missed, an export. */
async function installation() {
  const cwd = tempDir();
  const exportDir = join(cwd, "export");
  const sandbox = await testSandbox({ exportDir });
  const { sequence: start, closeTime } = await sandbox.closeLedgers(2);
  const operator = sandbox.createAccount();
  const target = sandbox.deploy(counter);
  // Text that YAML or the config's variables could take for something else.
  const tag = "${HOME} 0x0a: no\u001b";
  const worker = {
    id: "pay",
    network: "local",
    operator: operator.publicKey(),
    targetContractId: target,
    functionName: "bump",
    args: [tag],
    latencyBoundLedgers: 2,
    graceLedgers: 2,
    trigger: {
      kind: "time",
      schedule: { kind: "interval", everyMs: 50_000, startAt: closeTime * 1000, timezone: "UTC" },
    },
  };
  const networks = {
    local: { passphrase: sandbox.networkPassphrase, rpc: [{ name: "a", url: `${sandbox.url}?key=k3y` }] },
  };
  writeFileSync(
    join(cwd, "sidereal.yaml"),
    JSON.stringify({ networks, workers: [worker] }).replace("${", () => "$${"),
  );

  const database = await testDatabase({ location: join(cwd, "sidereal.db") });
  const client = new SorobanRpcClient({ url: sandbox.url, fetch: sandbox.node.fetch });
  const shared = { network: "local", client, history: new RpcHistory(client), logger: silentLogger };
  const registrar = { ...shared, store: new SqlWorkerStore(database), operator: worker.operator };
  const [{ revisions }] = await registerWorkers(registrar, [worker], sandbox.latest);
  for (let offset = 1; offset <= 44; offset++) {
    if ([11, 23, 41].includes(offset)) await sandbox.invoke(operator, target, "bump", [tag]);
    await sandbox.closeLedger();
  }
  const store = new SqlVerdictStore(database);
  const verifier = new LiveWindowVerifier({ ...shared, store, tip: new TipWatcher(client) });
  verifier.setWorkers([{ workerId: "pay", revisions }]);
  await verifier.verifyThrough(sandbox.latest);
  const stored = mergeVerdicts((await store.list({ limit: 10 })).items);
  return { cwd, exportDir, sandbox, database, store, stored, start, revisions };
}

test("an outsider with a manifest and an export, and no store or key, gets the stored verdicts", async () => {
  const { cwd, exportDir, stored } = await installation();
  const manifest = await runCli(["manifest"], { cwd });
  expect(manifest.stdout, manifest.stderr).not.toContain("k3y");
  expect(parse(manifest.stdout).workers).toMatchObject([{ id: "pay", role: "verify" }]);

  const outside = folderOf([["pay.yaml", manifest.stdout]]);
  const result = await runCli(["verify", "--config", "pay.yaml", exportDir], { cwd: outside });
  expect(result.stderr).toContain(`2 fired, 1 late, 1 missed\nfingerprint ${fingerprintVerdicts(stored)}`);
  expect(records(result)).toEqual(
    stored.map((verdict) => ({
      ...verdict,
      network: undefined,
      basis: "self-declared",
      coverage: { ledgers: expect.any(Number), anchored: 0 },
    })),
  );
});

test("an export whose newest ledgers cannot be decoded gives the verdicts of the ones before", async () => {
  const { cwd, sandbox, stored, start, revisions } = await installation();
  const { sequence: last } = await sandbox.closeLedgers(2);
  const store = storeOf(sandbox, start, last, last - 1);
  const verify = (...flags) => runCli(["verify", store, "--fingerprint", ...flags], { cwd });
  const fingerprint = `${fingerprintVerdicts(stored)}\n`;
  expect(await verify("--to", `${last - 2}`)).toMatchObject({ code: 0, stdout: fingerprint });
  expect(await verify()).toMatchObject({
    stdout: fingerprint,
    stderr: expect.stringContaining(`The ledgers after ${last - 2} are left out`),
  });
  expect(await verify("--to", `${last}`)).toMatchObject({ code: 1, stdout: "" });

  const report = await verifyWindows({ revisions, history: await openExport([store]) });
  expect(report).toMatchObject({ fingerprint: fingerprintVerdicts(stored), gaps: [{ from: last - 1, to: last }] });
});

test("an archive node, behind a balancer and a rate limit, gives the same verdicts", async () => {
  const { cwd, sandbox, stored, start } = await installation();
  sandbox.node.faults = { retention: 8, datastore: {} };
  for (const flags of [
    ["--from", `${start}`],
    ["--since", "1d"],
  ]) {
    sandbox.node.failNext({ lag: 3 }, { method: "getHealth" });
    sandbox.node.failNext({ rateLimit: { code: -32005 } }, { method: "getLedgers", times: 3 });
    const { stdout, stderr } = await runCli(["verify", ...flags, "--fingerprint"], { cwd });
    expect(stdout, stderr).toBe(`${fingerprintVerdicts(stored)}\n`);
    expect(stderr).toContain("Waiting out a rate limit");
  }
});

test("a config alone is verified from its own endpoints, and a later start is pointed out", async () => {
  const { cwd, start, stored } = await installation();
  const later = await runCli(["verify", "--from", `${start + 25}`, "--fingerprint"], { cwd });
  expect(later.stderr).toContain(`assumed to have owed nothing before ${start + 25}`);
  expect(later.stdout).toBe(`${fingerprintVerdicts(stored.slice(2))}\n`);

  rmSync(join(cwd, "sidereal.db"));
  const unregistered = await runCli(["verify", "--since", "3m"], { cwd });
  expect(unregistered.stderr).toContain(`taken to start at ledger ${start + 8}`);
  expect(records(unregistered).map(({ status }) => status)).toEqual(["fired", "late", "missed", "fired"]);
});

test.each(["verify", "score"])("%s says so when --since is earlier than the source holds", async (command) => {
  const { cwd, sandbox, start } = await installation();
  const store = storeOf(sandbox, start + 25, sandbox.latest.sequence);
  const closed = new Date((sandbox.latest.closeTime - 19 * 5) * 1000).toISOString().replace(".000", "");
  expect(await runCli([command, store, "--since", "2020-01-01"], { cwd })).toMatchObject({
    code: 0,
    stderr: expect.stringContaining(
      `as far as --since: it starts with ledger ${start + 25}, which closed at ${closed}.`,
    ),
  });
  const within = await runCli([command, store, "--since", "1m"], { cwd });
  expect(within).toMatchObject({ code: 0, stderr: expect.not.stringContaining("--since") });
});

test("score shows the same score from the store and from the ledgers, and what only the store knows", async () => {
  const { cwd, exportDir, database, store, stored } = await installation();
  const { windowId, operator, deadlineLedger: ledger, conditionTime } = stored[2];
  await store.excuse([{ windowId, ledger, code: 3, reason: "refused" }]);
  const breakers = new SqlBreakerStore(database);
  const trip = {
    workerId: "pay",
    operator,
    ledger,
    occurredAtUnix: conditionTime,
    windowId,
    reason: "stale",
    message: "",
  };
  await breakers.recordTrip(trip, 1);
  await breakers.reenable("pay", { reenabledBy: "ops", reenabledAtUnix: conditionTime + 9, rationale: "feed is back" });

  // Three successes and a miss within minutes of each other: 700 × 3/4 + 300.
  const table = await runCli(["score", "--min-samples", "3", "--format", "table"], { cwd });
  expect(table.stdout, table.stderr).toMatch(
    new RegExp(`local +${operator} +825 +1000 +2 +1 +1 +0 +1 +1 +1 +self-declared\n`),
  );
  expect(table.stdout).toMatch(new RegExp(`-175.0 +miss +\\S+ +${windowId}`));
  expect(records(await runCli(["score", exportDir, "--min-samples", "3"], { cwd }))).toMatchObject([
    { operatorId: operator, score: 825, adjustedScore: null, formulaVersion: "1.0.0" },
  ]);
});

test("--since 90d for a daily worker reads fewer than 1,000 of its 1.4 million ledgers", async () => {
  const [operator, target, last] = [account("operator"), contract("payroll"), 2_000_000];
  // About 5.5 s a ledger, drifting slowly and jittering.
  const closeTime = (n) => 1_760_000_000 + Math.floor(5.5 * n + 3000 * Math.sin(n / 20_000) + ((n * 7919) % 3));
  const day = (n) => Math.floor(closeTime(n) / 86_400);
  let reads = 0;
  const server = createServer((request, response) => {
    const sequence = Number(/--(\d+)\.xdr\.zst$/.exec(request.url)?.[1]);
    const calls =
      day(sequence - 2) > day(sequence - 3) ? [{ source: operator, operations: [call(target, "disburse")] }] : [];
    const held = sequence >= 2 && sequence <= last;
    const ledgers = held ? [buildLedger({ sequence, closeTime: closeTime(sequence), transactions: calls })] : [];
    const body = storeObjects(ledgers, { perPartition: 64_000 }).get(request.url.slice(1));
    reads++;
    response.writeHead(body ? 200 : 404).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const trigger = { kind: "time", schedule: { kind: "cron", expression: "0 0 * * *", timezone: "UTC" } };
  const worker = {
    id: "daily",
    network: "testnet",
    operator,
    targetContractId: target,
    functionName: "disburse",
    trigger,
  };
  const config = { networks: { testnet: {} }, workers: [{ ...worker, activeFrom: 100 }] };

  const url = `http://127.0.0.1:${server.address().port}`;
  const result = await runCli(["verify", url, "--since", "90d"], {
    cwd: folderOf([["sidereal.yaml", JSON.stringify(config)]]),
  });
  expect(result.stderr).toMatch(/ledgers 58\d{4} to 2000000: 90 fired\n/);
  expect(new Set(records(result).map(({ latencyLedgers }) => latencyLedgers))).toEqual(new Set([2]));
  expect(reads).toBeLessThan(1000);
});

test("reads lengths of time and dates, and refuses what could be misread", () => {
  expect(["90d", "1.5h", "30m", "45S", "2w"].map(parseDuration)).toEqual([7776e6, 54e5, 18e5, 45e3, 12096e5]);
  expect(parseSince("2026-03-01")).toEqual({ atMs: Date.UTC(2026, 2, 1) });
  expect(parseSince("2026-03-01 12:00")).toEqual({ atMs: Date.UTC(2026, 2, 1, 12) });
  expect(parseSince("2026-03-01T12:00:00+02:00")).toEqual({ atMs: Date.UTC(2026, 2, 1, 10) });
  for (const text of ["90", "3M", "0d", "-1d", "2026-02-30", "2026-13-01", "03/01/2026"]) {
    expect(() => parseSince(text), text).toThrow("Give a length of time");
  }
});
