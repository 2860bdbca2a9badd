import { expect, it } from "vitest";
import { refusal, testApi } from "../../../../test/support/api.js";
import { eventually } from "../../../../test/support/daemon.js";
import { counter, START_TIME, testSandbox } from "../../../../test/support/sandbox.js";
import { SqlBreakerStore } from "../../../store/workers/breaker-store.js";
import { backstopViewSchema, workerViewSchema } from "../schemas/resources.js";
import { scorecardSchema } from "../schemas/scores.js";
import { statusSchema } from "../schemas/status.js";
import * as schemas from "../schemas/windows.js";

/** A daemon with a key, and a worker that first comes due two ledgers from now. */
async function setUp() {
  const sandbox = await testSandbox();
  const key = sandbox.createAccount();
  const api = await testApi(sandbox, {}, { env: { SIDEREAL_OPERATOR_SECRET: key.secret() } });
  const dueMs = (START_TIME + 10) * 1000;
  const worker = {
    id: "ticker",
    network: "local",
    operator: key.publicKey(),
    targetContractId: sandbox.deploy(counter),
    functionName: "tick",
    trigger: { kind: "time", schedule: { kind: "interval", everyMs: 3_600_000, startAt: dueMs, timezone: "UTC" } },
    catchUp: "fire-once",
  };
  const metrics = async () => (await api.get("/metrics")).text.split("\n");
  const closeOncePosted = async () => {
    await eventually(() => sandbox.node.count("sendTransaction")).toBeGreaterThan(0);
    await sandbox.closeLedger();
  };
  return { sandbox, key, api, worker, dueMs, metrics, closeOncePosted };
}

it("follows a worker from its creation to its window, submission, verdict, score and metrics", async () => {
  const { sandbox, key, api, worker, dueMs, metrics, closeOncePosted } = await setUp();
  expect(await refusal(api.post("/v1/workers", { ...worker, functionName: "absent" }))).toEqual([
    422,
    "invalid_resource",
  ]);
  const created = workerViewSchema.parse((await api.post("/v1/workers", worker)).body);
  expect(created).toMatchObject({
    role: "run",
    status: { state: "waiting", nextDueMs: dueMs, breaker: { open: false } },
  });
  expect((await api.put("/v1/workers/ticker", created)).body.status.revision).toBe(created.status.revision);
  const changed = (await api.put("/v1/workers/ticker", { ...created, graceLedgers: 20 })).body;
  expect([changed.graceLedgers, changed.status.revision === created.status.revision]).toEqual([20, false]);
  await sandbox.closeLedgers(2);
  await closeOncePosted();

  await eventually(() => api.items("/v1/windows?workerId=ticker")).toMatchObject([
    { windowId: `ticker:t:${dueMs}`, state: "settled", verdict: { status: "fired", latencyLedgers: 1 } },
  ]);
  await eventually(() => api.items("/v1/submissions")).toMatchObject([{ status: "succeeded", latencyLedgers: 1 }]);
  schemas.windowSchema.array().parse(await api.items("/v1/windows"));
  const [submission] = schemas.submissionSchema.array().parse(await api.items("/v1/submissions"));
  expect(scorecardSchema.array().parse(await api.items("/v1/scores"))).toMatchObject([
    { operator: worker.operator, workers: ["ticker"], windows: { fired: 1 }, score: { status: "insufficient_data" } },
  ]);
  expect(await metrics()).toEqual(
    expect.arrayContaining([
      'sidereal_submissions_total{worker="ticker",outcome="submitted"} 1',
      `sidereal_fees_stroops_total{worker="ticker"} ${sandbox.transaction(submission.hash).fee}`,
      'sidereal_verdicts_total{worker="ticker",status="fired"} 1',
      'sidereal_verdicts_total{worker="ticker",status="missed"} 0',
      expect.stringMatching(/^sidereal_rpc_calls_total{network="local",endpoint="node",method="sendTransaction"} \d/),
      expect.stringMatching(/^sidereal_balance_stroops{network="local",account="G\w+"} \d/),
    ]),
  );
  const status = await api.get("/v1/status");
  expect(statusSchema.parse(status.body).networks[0].balances).toMatchObject([
    { account: worker.operator, low: false },
  ]);
  expect(status.text).not.toContain(key.secret());

  expect((await api.delete("/v1/workers/ticker")).status).toBe(204);
  expect((await metrics()).filter((line) => line.includes("ticker"))).toEqual([]);
});

it("shows a backstop's intervention, and counts the miss once though it is settled later", async () => {
  const { sandbox, api, worker, dueMs, metrics, closeOncePosted } = await setUp();
  const absent = { operator: sandbox.createAccount().publicKey(), role: "verify", activeFrom: sandbox.latest.sequence };
  const created = await api.post("/v1/workers", { ...worker, ...absent, latencyBoundLedgers: 1, graceLedgers: 1 });
  expect(created.body.status).toMatchObject({ state: "verifying", nextDueMs: dueMs });
  await sandbox.closeLedgers(6);
  await eventually(() => api.items("/v1/verdicts?status=missed")).toHaveLength(1);

  const backstop = { subscriptionId: "cover", workerId: "ticker", tier: "time-insensitive", graceLedgers: 1 };
  expect((await api.post("/v1/backstops", backstop)).status).toBe(201);
  await sandbox.closeLedger();
  await closeOncePosted();
  await eventually(() => api.items("/v1/verdicts")).toMatchObject([
    { status: "missed", settlement: { by: worker.operator } },
  ]);
  await eventually(() => api.items("/v1/interventions")).toMatchObject([{ result: { status: "submitted" } }]);
  schemas.interventionSchema.array().parse(await api.items("/v1/interventions?subscriptionId=cover"));
  expect(backstopViewSchema.parse((await api.get("/v1/backstops/cover")).body).status.interventions).toBe(1);
  expect(await metrics()).toContain('sidereal_verdicts_total{worker="ticker",status="missed"} 1');
  expect(await api.items("/v1/notices?workerId=ticker&type=worker.missed")).toHaveLength(1);

  expect((await api.put("/v1/backstops/cover", { ...backstop, graceLedgers: 9 })).status).toBe(200);
  expect(await api.items("/v1/backstops")).toMatchObject([{ graceLedgers: 9, readOnly: false }]);
  expect(await refusal(api.delete("/v1/workers/ticker"))).toEqual([409, "in_use"]);
  expect((await api.delete("/v1/backstops/cover")).status).toBe(204);
  expect(await refusal(api.post("/v1/backstops", backstop))).toEqual([409, "cancelled"]);
});

it("re-enables an open breaker for someone who says who and why", async () => {
  const { api, worker, metrics } = await setUp();
  await api.post("/v1/workers", worker);
  const reenable = (rationale: string) =>
    api.post("/v1/workers/ticker/breaker/reenable", { reenabledBy: "ops", rationale });
  expect(await refusal(reenable("The feed is back"))).toEqual([409, "breaker_not_open"]);
  const trip = {
    workerId: "ticker",
    operator: worker.operator,
    ledger: 1000,
    occurredAtUnix: START_TIME,
    windowId: null,
  };
  await new SqlBreakerStore(api.daemon.context.database).recordTrip({ ...trip, reason: "stale", message: "Old" }, 1);
  expect((await api.get("/v1/workers/ticker")).body.status.state).toBe("breaker-open");
  expect(await metrics()).toContain('sidereal_breaker_open{worker="ticker"} 1');

  expect(await refusal(reenable(" "))).toEqual([422, "invalid_resource"]);
  expect((await reenable("The feed is back")).body).toMatchObject({ open: false, consecutiveTrips: 0 });
  expect(schemas.breakerEventSchema.array().parse(await api.items("/v1/workers/ticker/breaker/history"))).toMatchObject(
    [
      { kind: "reenable", reenabledBy: "ops" },
      { kind: "trip", opened: true },
    ],
  );
  expect(await refusal(api.get("/v1/workers/other/breaker"))).toEqual([404, "not_found"]);
});
