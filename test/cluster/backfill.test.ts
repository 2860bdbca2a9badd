import { once } from "node:events";
import { createServer } from "node:http";
import pg from "pg";
import { expect, it, onTestFinished } from "vitest";
import { fromJsonl } from "../support/activity.js";
import { runCli, startCli } from "../support/cli.js";
import { corpusPath, hasCorpus } from "../support/corpus.js";
import { postgresLocation } from "../support/database.js";
import { folderOf, plainLedger, range, storeObjects } from "../support/exports.js";

const objects = storeObjects(range(1000, 1199).map(plainLedger));
// Neither end is on a window's edge, and jobs are rounded up to 20 ledgers.
const RANGE = ["--from", "1003", "--to", "1196", "--window", "5"];

const unbroken = async () => (await runCli(["backfill", folderOf(objects), ...RANGE])).stdout;

const machine = (source, store, lease = "30") =>
  startCli(["backfill", source, ...RANGE, "--store", store, "--distributed", "--job-ledgers", "18", "--lease", lease]);

/** The store over HTTP. The first request for a ledger from `stallAt` on, and all after it, wait for `release`. */
async function stallingStore(stallAt: number) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const server = createServer(async (request, response) => {
    if (!request.headers.range && Number(/--(\d+)\.xdr/.exec(request.url)?.[1]) >= stallAt) {
      server.emit("stalled");
      await released;
    }
    const body = objects.get(request.url.slice(1));
    response.writeHead(body ? 200 : 404).end(body);
  });
  const stalled = once(server, "stalled");
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, stalled, release };
}

async function query(store, statement) {
  const client = new pg.Client(store);
  await client.connect();
  return (await client.query(statement).finally(() => client.end())).rows;
}

const shareOf = ({ stderr }) => Number(/This machine finished (\d+) ledger/.exec(stderr)[1]);

/** A machine that is stuck in its first job, with two of the job's windows stored. */
async function stuckMachine(store, lease) {
  const source = await stallingStore(1012);
  const stuck = machine(source.url, store, lease);
  await source.stalled;
  const places = () => query(store, "select last_ledger::int from backfill_checkpoints");
  await expect.poll(places, { timeout: 30_000 }).toEqual([{ last_ledger: 1009 }]);
  return { ...stuck, release: source.release };
}

it("three machines that start together read each ledger once, and each prints what one process does", async () => {
  const [store, folder, expected] = [await postgresLocation(), folderOf(objects), await unbroken()];
  const results = await Promise.all([1, 2, 3].map(() => machine(folder, store).exited));
  expect(fromJsonl(expected)).toHaveLength(40);
  for (const result of results) expect(result).toMatchObject({ code: 0, stdout: expected });
  expect(results.reduce((sum, result) => sum + shareOf(result), 0)).toBe(194);

  const again = await machine(folder, store).exited;
  expect([again.stdout, shareOf(again)]).toEqual([expected, 0]);
  expect(await query(store, "select id from graphile_worker.jobs")).toEqual([]);
});

it("the job of a machine that is killed is finished by another, from its last window", async () => {
  const store = await postgresLocation();
  (await stuckMachine(store, "2")).child.kill("SIGKILL");
  const result = await machine(folderOf(objects), store, "5").exited;
  expect(result).toMatchObject({ code: 0, stdout: await unbroken(), stderr: expect.stringContaining("gone silent") });
  expect(shareOf(result)).toBe(1196 - 1009);
});

it("a machine that is slow keeps its job, and the others wait for it", async () => {
  const store = await postgresLocation();
  const slow = await stuckMachine(store, "5");
  const other = machine(folderOf(objects), store, "5");
  const heldPastLease = () =>
    query(store, "select locked_at < now() - interval '8 seconds' as old from graphile_worker.jobs");
  await expect.poll(heldPastLease, { timeout: 60_000, interval: 200 }).toEqual([{ old: true }]);
  slow.release();
  const results = await Promise.all([slow.exited, other.exited]);
  expect(results.map(shareOf)).toEqual([17, 177]);
  expect(results.map(({ stdout }) => stdout)).toEqual(Array(2).fill(await unbroken()));
});

it("a machine that wakes after its job was taken over changes nothing", async () => {
  const [store, expected] = [await postgresLocation(), await unbroken()];
  const frozen = await stuckMachine(store, "2");
  frozen.child.kill("SIGSTOP");
  expect(await machine(folderOf(objects), store, "2").exited).toMatchObject({ code: 0, stdout: expected });
  frozen.release();
  frozen.child.kill("SIGCONT");
  expect(await frozen.exited).toMatchObject({ code: 0, stdout: expected });
  expect(await query(store, "select count(*)::int from activity_verdicts")).toEqual([{ count: 40 }]);
});

it("a machine whose connections to the store are cut goes on", async () => {
  const store = await postgresLocation();
  const cut = await stuckMachine(store, "2");
  const others = "pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()";
  expect(await query(store, `select pg_terminate_backend(pid) from ${others}`)).not.toEqual([]);
  cut.release();
  expect(await cut.exited).toMatchObject({ code: 0, stdout: await unbroken() });
});

it("a machine that lacks a ledger fails and leaves the job to one that has it", async () => {
  const store = await postgresLocation();
  const holed = folderOf([...objects].filter(([key]) => !key.includes("--1100.")));
  expect(await machine(holed, store).exited).toMatchObject({ code: 1, stderr: expect.stringContaining("Ledger 1100") });
  expect(await query(store, "select key from graphile_worker.jobs where locked_by is not null")).toEqual([]);
  expect(await machine(folderOf(objects), store).exited).toMatchObject({ code: 0, stdout: await unbroken() });
});

it.skipIf(!hasCorpus)("two machines give one process's fingerprints for every address of real ledgers", async () => {
  const args = ["backfill", corpusPath("galexie-pubnet"), "--from", "63092982", "--to", "63092996", "--window", "2"];
  const shared = [...args, "--store", await postgresLocation(), "--distributed", "--job-ledgers", "2"];
  const results = await Promise.all([args, shared, shared].map((each) => runCli(each)));
  const [alone, ...machines] = results.map(({ stdout }) => fromJsonl(stdout).map(({ fingerprint }) => fingerprint));
  expect(alone.length).toBeGreaterThan(3000);
  expect(machines).toEqual([alone, alone]);
});
