import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { scan } from "../../src/index.js";
import type { Sandbox } from "../../src/sandbox/index.js";
import { openDatabase } from "../../src/store/database/database.js";
import { eventually } from "../support/daemon.js";
import { testReceiver } from "../support/receiver.js";
import { START_TIME, testSandbox } from "../support/sandbox.js";
import { parseLines } from "./questions.js";
import { onPostgres, output, recordings } from "./recording.js";
import { alice } from "./scene.js";
import { startSilentServer } from "./silent-server.js";

const valuesOf = (items: any[], key: string) => [...new Set(items.map((item) => item[key]))];

/** Lists are newest first, so whatever a later daemon adds comes before what it found. */
const oldest = (items: any[], count: number) => items.slice(-count);

/** Alice is the only other caller. The daemon sends from the operator's account or from a channel that it has made. */
async function operatorsCalls(sandbox: Sandbox, contract: string, from: number) {
  const hashes: string[] = [];
  for await (const { kind, tx } of scan({ rpc: sandbox.url, from, addresses: [contract] })) {
    if (kind === "function_call" && tx.source !== alice.publicKey()) hashes.push(tx.hash);
  }
  return hashes;
}

describe.each(recordings)("the store of version $version", (recording) => {
  const { desk } = recording.facts.contracts;

  /** A daemon that can neither send a transaction nor deliver an alert, and so leaves the store as it finds it. */
  async function stalledDaemon(sandbox: Sandbox) {
    sandbox.node.faults.onRequest = ({ method }) => ({ hang: method === "sendTransaction" });
    const silent = await startSilentServer();
    onTestFinished(silent.stop);
    return recording.daemon({ store: await recording.store(), rpc: sandbox.url, hook: silent.url });
  }

  test("has rows in every table, and windows, deliveries and workers in the states that matter", () => {
    const tablesAfter = (words: string) => {
      const statements = recording.dump().matchAll(new RegExp(`^${words} (?:IF NOT EXISTS )?"?([\\w.]+)`, "gm"));
      return new Set([...statements].map(([, table]) => table).filter((table) => table !== "sqlite_sequence"));
    };
    expect(tablesAfter("CREATE TABLE").size).toBeGreaterThan(20);
    expect(tablesAfter("INSERT INTO")).toEqual(tablesAfter("CREATE TABLE"));

    const including = (...values: string[]) => expect.arrayContaining(values);
    expect(valuesOf(recording.listed("windows"), "state")).toEqual(
      including("settled", "owed", "unknown", "in-flight"),
    );
    expect(valuesOf(recording.listed("verdicts"), "status")).toEqual(including("fired", "late", "missed", "pending"));
    expect(valuesOf(recording.listed("deliveries"), "state")).toEqual(including("delivered", "pending", "dead"));
    const statuses = recording
      .answers()
      .get("/v1/workers")!
      .map(({ status }) => status);
    expect(valuesOf(statuses, "state")).toEqual(including("ended", "breaker-open"));
    const { workers } = parse(recording.text("manifest.yaml"));
    expect(workers.some(({ revisions }: any) => revisions.length > 1)).toBe(true);
  });

  test("has each window state the kind of its worker's trigger, for the runner and the verifier", async () => {
    const database = await openDatabase(await recording.store());
    onTestFinished(() => database.close());
    const { workers } = parse(recording.text("manifest.yaml"));
    const kindsInManifest = new Map(workers.map(({ id, trigger }) => [id, trigger.kind]));
    const bodiesOf = async (table) =>
      (await database.tables().selectFrom(table).select("body").execute()).map(({ body }) => JSON.parse(body));
    const [owed, judged] = [await bodiesOf("windows"), (await bodiesOf("window_cases")).map(({ window }) => window)];
    expect(new Set(valuesOf(owed, "kind"))).toEqual(new Set(["computation", "event", "time"]));
    expect(judged.length).toBeGreaterThan(0);
    const windows = [...owed, ...judged].filter(({ workerId }) => kindsInManifest.has(workerId));
    expect(windows.map(({ kind }) => kind)).toEqual(windows.map(({ workerId }) => kindsInManifest.get(workerId)));
  });

  test("gives the API and the manifest all that they said then, and no worker counts as edited", async () => {
    const daemon = await stalledDaemon(await recording.chain());
    await eventually(async () => (await daemon.items("/v1/networks"))[0].cursor).toBeDefined();

    for (const [path, items] of recording.answers()) {
      expect.soft(oldest(await daemon.items(path), items.length), path).toMatchObject(items);
    }
    const { stdout } = await daemon.command("manifest");
    expect(parse(stdout)).toMatchObject(parse(recording.text("manifest.yaml")));
  });

  test("halts on a chain that was started again, and has grown past its cursor", async () => {
    const restarted = await testSandbox({ startTime: START_TIME + 86_400 });
    await restarted.closeLedgers(40);
    const daemon = await stalledDaemon(restarted);
    await eventually(() => daemon.items("/v1/networks")).toMatchObject([
      { state: "halted", problem: { code: "network_reset" } },
    ]);
  });

  test("has its matches found by transaction, address, ledger and time", async () => {
    const daemon = await stalledDaemon(await recording.chain());
    const matches = recording.listed("matches");
    expect(matches.length).toBeGreaterThan(2);
    for (const { id, timestamp, data } of matches) {
      const { tx, address, block } = data.occurrence;
      const search = `tx=${tx.hash}&address=${address}&ledger=${block.number}&until=${timestamp}`;
      expect(valuesOf(await daemon.items(`/v1/matches?${search}`), "id")).toContain(id);
    }
  });

  test("still has the spec that it imported, and a cancelled backstop's id", async () => {
    // The contract is not on this chain, so the monitor's filter can be typed only from the store.
    const daemon = await stalledDaemon(await recording.replay());
    const { body } = await daemon.post("/v1/monitors/placed/dry-run", {});
    const matches = recording.listed("matches").filter(({ data }) => data.monitor === "placed");
    expect(body).toMatchObject({ matches: matches.map(({ data }) => data.occurrence) });

    const backstop = { subscriptionId: "dropped", workerId: "neighbour", tier: "time-insensitive", graceLedgers: 1 };
    expect((await daemon.post("/v1/backstops", backstop)).body).toMatchObject({ error: { code: "cancelled" } });
  });

  test("lets a daemon finish what was under way, and repeat no call and no alert", async () => {
    const [sandbox, receiver] = [await recording.chain(), await testReceiver()];
    const from = sandbox.latest.sequence + 1;
    const daemon = await recording.daemon({ store: await recording.store(), rpc: sandbox.url, hook: receiver.url });
    const list = (name: string) => daemon.items(`/v1/${name}?limit=200`);
    const recorded = valuesOf(recording.listed("windows"), "windowId");
    const inFlight = recording.listed("windows").find(({ state }) => state === "in-flight").windowId;

    await sandbox.invoke(alice, desk, "place", [3n, 100n]);
    const isFinished = async () => {
      const settled = (await list("verdicts")).filter(({ settlement }) => settlement);
      const isNewOrder = ({ workerId, windowId }: any) => workerId === "orders" && !recorded.includes(windowId);
      return settled.some(({ windowId }) => windowId === inFlight) && settled.some(isNewOrder);
    };
    const advance = async () => {
      await sandbox.closeLedger({ seconds: 1 });
      return isFinished();
    };
    await expect.poll(advance, { timeout: 20_000, interval: 100 }).toBe(true);

    const calls = await operatorsCalls(sandbox, desk, from);
    const submissions = await list("submissions");
    const called = calls.map((call) => submissions.find(({ hashes }) => hashes.includes(call)).windowId);
    expect(called.filter((windowId) => recorded.includes(windowId))).toEqual([inFlight]);

    const decided = recording.listed("verdicts").filter(({ status }) => status !== "pending");
    const verdicts = await list("verdicts");
    const decidedNow = decided.map(({ windowId }) => verdicts.find((verdict) => verdict.windowId === windowId));
    expect(decidedNow).toMatchObject(decided);

    const sent = ({ sink, messageId }: any) =>
      receiver.requests.filter(({ path, headers }) => path === `/${sink}` && headers["webhook-id"] === messageId);
    const deliveries = recording.listed("deliveries");
    const owed = deliveries.map(({ state, body }) => (state === "pending" ? [{ json: body }] : []));
    await eventually(() => deliveries.map(sent)).toMatchObject(owed);
  });

  test("gives a finished backfill's verdicts without reading a ledger again", async () => {
    const flags = [...recording.facts.backfills.store, "--store", await recording.store()];
    const { stdout, stderr } = await output(["backfill", recording.ledgers(), ...flags]);
    expect(parseLines(stdout)).toMatchObject(recording.records("stored-activity.jsonl"));
    expect(stderr).toMatch(/\b0 ledgers/);
  });

  test.runIf(onPostgres)("lets a distributed backfill go on from where its machine died", async () => {
    const flags = [...recording.facts.backfills.distributed, "--store", await recording.store()];
    const { stdout, stderr } = await output(["backfill", recording.ledgers(), ...flags]);
    const verdicts = recording.records("distributed-activity.jsonl");
    expect(parseLines(stdout)).toMatchObject(verdicts);
    const { startLedger, endLedger } = verdicts.at(-1).partial;
    expect(stderr).toContain(` ${endLedger - startLedger} ledgers`);
  });
});
