import { join } from "node:path";
import { expect, test } from "vitest";
import { testApi } from "../../../../test/support/api.js";
import { localNetwork, testDaemon } from "../../../../test/support/daemon.js";
import { registerWorkers } from "../../../../test/support/register.js";
import { counter, testSandbox } from "../../../../test/support/sandbox.js";
import { tempDir } from "../../../../test/support/temp-dir.js";
import { every } from "../../../../test/support/workers.js";
import { openDatabase } from "../../../store/database/database.js";
import { SqlWorkerStore } from "../../../store/workers/worker-store.js";
import { parseWorker, toManifest } from "../../../workers/definition/worker-schema.js";
import { resolveConfig } from "../../config/resolve-config.js";
import { inspect } from "../../health/inspect/inspect.js";
import { workerRuleFindings } from "./worker-rules.js";

const CHOICE = /Worker job: choose its catchUp.*\ncatchUp: fire-all .*\ncatchUp: fire-once [^\n]*$/;
const IN_SECONDS = { kind: "time", schedule: { ...every(86_400).schedule, startAt: 1_767_225_600 } };
const MEANT = "write 1767225600000";

async function setUp() {
  const sandbox = await testSandbox();
  const operator = sandbox.createAccount();
  const key = { env: { SIDEREAL_OPERATOR_SECRET: operator.secret() } };
  const store = join(tempDir(), "store.db");
  const job = {
    id: "job",
    network: "local",
    operator: operator.publicKey(),
    targetContractId: sandbox.deploy(counter),
    functionName: "tick",
    trigger: every(86_400),
  };
  const start = (...workers) => testDaemon(sandbox, { store, workers }, key);
  /** Registers a worker behind the daemon's rules, as an earlier release would have. */
  const storeAsItIs = async (worker) => {
    const engine = await start();
    const { context } = engine.network;
    const registrar = { ...context, store: new SqlWorkerStore(context.database), operator: operator.publicKey() };
    const [registered] = await registerWorkers(registrar, [worker], sandbox.latest);
    await engine.stop();
    await sandbox.closeLedger();
    return registered.revisions;
  };
  const check = async (...workers) => {
    const config = await resolveConfig({ store, networks: localNetwork(sandbox), workers }, { directory: tempDir() });
    const found = [];
    for await (const one of inspect(config)) if (one.subject === "worker job" && one.status !== "ok") found.push(one);
    return found;
  };
  return { sandbox, key, store, job, start, storeAsItIs, check };
}

const revisions = ({ daemon }) => new SqlWorkerStore(daemon.context.database).revisions("job");

test("a new worker is refused until it has a catchUp, in whichever form it comes", async () => {
  const { sandbox, job, start, check } = await setUp();
  const programmed = { ...job, buildArgs: () => [] };
  const onEvent = { ...programmed, trigger: { kind: "event", contractId: job.targetContractId, eventTopic: "bumped" } };
  expect(await check(job)).toMatchObject([
    { status: "error", mistake: true, detail: expect.stringMatching(/fire-all.*fire-once/) },
  ]);
  for (const worker of [job, programmed, onEvent, parseWorker(programmed)]) {
    await expect(start(worker)).rejects.toThrow(CHOICE);
  }
  sandbox.node.faults.httpError = 503;
  await expect(start(job)).rejects.toThrow(CHOICE);
  sandbox.node.faults = {};

  const engine = await start();
  await expect(engine.reload({ ...engine.config, workers: [job] })).rejects.toThrow(CHOICE);
  expect(await revisions(engine)).toEqual([]);
  await engine.reload({ ...engine.config, workers: [parseWorker({ ...programmed, catchUp: "fire-once" })] });
  expect(await revisions(engine)).toMatchObject([{ catchUp: "fire-once" }]);
});

test("a worker that is only verified needs no catchUp until it is to be fired", async () => {
  const { job, start, check } = await setUp();
  const engine = await start({ ...job, role: "verify" });
  expect(await check({ ...job, role: "verify" })).toEqual([]);
  await expect(engine.reload({ ...engine.config, workers: [job] })).rejects.toThrow(CHOICE);
});

test.each([
  ["a config's", {}],
  ["a program's", { functionName: "bump", buildArgs: ({ windowId }) => [windowId] }],
])("%s stored worker keeps its catchUp, also through an edit", async (_name, fields) => {
  const { sandbox, job, start, storeAsItIs, check } = await setUp();
  const worker = { ...job, ...fields };
  const stored = await storeAsItIs({ ...worker, catchUp: "fire-all" });
  expect(await check(worker)).toEqual([]);
  const engine = await start(worker);
  expect((await revisions(engine)).map(({ hash }) => hash)).toEqual([stored[0].hash]);

  await sandbox.closeLedger();
  await engine.reload({ ...engine.config, workers: [{ ...worker, graceLedgers: 5 }] });
  expect(await revisions(engine)).toMatchObject([{ catchUp: "fire-all" }, { catchUp: "fire-all", graceLedgers: 5 }]);
});

test("the API refuses both mistakes, and shows the catchUp that a worker kept", async () => {
  const { sandbox, key, job } = await setUp();
  const api = await testApi(sandbox, {}, key);
  const chosen = { ...job, catchUp: "fire-all" };
  expect(await api.post("/v1/workers", job)).toMatchObject({
    status: 422,
    body: { error: { message: expect.stringMatching(CHOICE) } },
  });
  expect((await api.post("/v1/workers", { ...chosen, trigger: IN_SECONDS })).body.error.message).toContain(MEANT);
  expect(await api.items("/v1/workers")).toEqual([]);

  const created = await api.post("/v1/workers", chosen);
  expect((await api.put("/v1/workers/job", job)).body).toMatchObject({
    catchUp: "fire-all",
    status: { revision: created.body.status.revision },
  });
});

test("a startAt in seconds is refused in a new or edited worker, and stands in a stored one", async () => {
  const { job, start, storeAsItIs, check } = await setUp();
  const worker = { ...job, trigger: IN_SECONDS, catchUp: "fire-all" };
  const told = (status) => [{ status, detail: expect.stringContaining(MEANT) }];
  expect(await check(worker)).toMatchObject(told("error"));
  await expect(start(worker)).rejects.toThrow(MEANT);

  const stored = await storeAsItIs(worker);
  expect(await check(worker)).toMatchObject(told("warning"));
  const engine = await start({ ...worker, catchUp: undefined, notDueErrors: [3] });
  expect(await revisions(engine)).toMatchObject([{ hash: stored[0].hash }]);

  const edited = { ...worker, graceLedgers: 5 };
  expect(await check(edited)).toMatchObject(told("error"));
  await expect(engine.reload({ ...engine.config, workers: [edited] })).rejects.toThrow(MEANT);
});

test("a published manifest with a startAt in seconds is verified as it is, with a warning", async () => {
  const { job, storeAsItIs } = await setUp();
  const stored = await storeAsItIs({ ...job, trigger: IN_SECONDS });
  const manifest = toManifest(job, stored);
  const outsider = await setUp();
  expect(await outsider.check(manifest)).toMatchObject([{ status: "warning", detail: expect.stringContaining(MEANT) }]);
  expect(await revisions(await outsider.start(manifest))).toMatchObject([{ hash: stored[0].hash }]);
});

test("check tells stored workers from new ones in a store that it may not migrate", async () => {
  const { store, job, check } = await setUp();
  const database = await openDatabase(store, { format: 9 });
  const row = {
    worker_id: "job",
    network: "local",
    owned: 1,
    version: 1,
    landed_ledger: 0,
    cleared_ledger: 0,
    swept_ledger: 0,
  };
  expect(await check(job)).toMatchObject([{ status: "error" }]);
  await database
    .tables<{ workers: Record<string, unknown> }>()
    .insertInto("workers")
    .values({ ...row, revisions: JSON.stringify([{ catchUp: "fire-once" }]), position: "{}" })
    .execute()
    .finally(() => database.close());
  expect(await check(job)).toEqual([]);
});

test("without the store, a missing catchUp is only a warning", async () => {
  const { job } = await setUp();
  expect(workerRuleFindings([parseWorker(job)])).toMatchObject([
    { status: "warning", detail: expect.stringContaining("unless the store has it") },
  ]);
});
