import { xdr } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { ContractError, defineContract, emitter, type Sandbox } from "../../src/sandbox/index.js";
import { SqlBreakerStore } from "../../src/store/workers/breaker-store.js";
import { WorkerControls } from "../../src/store/workers/worker-controls.js";
import { eventually, localNetwork } from "../support/daemon.js";
import { healthDaemon } from "../support/health.js";
import { testPagerDuty } from "../support/pagerduty.js";
import { counter, deployPayroll, testSandbox } from "../support/sandbox.js";
import { guardedWorker } from "../web/scene.js";

/** Once, in the second ledger from now. */
function soon(sandbox: Sandbox) {
  const startAt = (sandbox.latest.closeTime + 10) * 1000;
  return { kind: "time", schedule: { kind: "interval", everyMs: 86_400_000, startAt, timezone: "UTC" } };
}

async function stage() {
  const sandbox = await testSandbox();
  const key = sandbox.createAccount();
  const pager = await testPagerDuty();
  const usual = {
    id: "job",
    network: "local",
    operator: key.publicKey(),
    catchUp: "fire-all",
    targetContractId: sandbox.deploy(counter),
    functionName: "tick",
  };
  const start = (workers: object[], settings = {}) => {
    const networks = localNetwork(sandbox, { notify: ["pager"], channels: [], ...settings });
    return healthDaemon(sandbox, { networks, sinks: { pager: pager.settings }, workers }, key);
  };
  const paged = () => [...pager.open.values()].map(({ payload }) => String(payload.class)).sort();
  return { sandbox, key, pager, usual, start, paged };
}

test("an empty payroll shows the contract's error until it is funded, and its miss until that is acknowledged", async () => {
  const { sandbox, usual, start, paged, pager } = await stage();
  const payroll = await deployPayroll(sandbox, { period: 1, funds: 0n });
  const terms = { targetContractId: payroll.id, functionName: "disburse", latencyBoundLedgers: 2, graceLedgers: 2 };
  const { concerns, untilIds, pass, daemon, noticeTypes } = await start([
    { ...usual, ...terms, trigger: soon(sandbox) },
  ]);
  await untilIds(["worker.rejected:job", "worker.missed:job"]);
  expect(await concerns()).toMatchObject([
    {
      severity: "critical",
      subject: { kind: "worker", id: "job" },
      message: expect.stringMatching(/Insufficient|Balance/),
    },
    { acknowledgeable: true, message: expect.stringMatching(/missed window .* Cause: .*InsufficientBalance/) },
  ]);
  await eventually(paged).toEqual(["worker.missed", "worker.rejected"]);

  sandbox.fund(payroll.id, 1_000n);
  await untilIds(["worker.missed:job"]);
  await pass(6);
  await eventually(paged).toEqual(["worker.missed"]);
  await daemon.concernList.acknowledge(["worker.missed:job"]);
  expect(await concerns()).toEqual([]);
  await pass(6);
  await eventually(paged).toEqual([]);
  expect(pager.pages).toBe(2);
  const told = (await noticeTypes()).filter((type) => type.startsWith("worker."));
  expect(told.sort()).toEqual(["worker.missed", "worker.rejected"]);
});

test("a window that is missed during a pause says so", async () => {
  const { sandbox, key, usual, start } = await stage();
  const { concerns, untilIds, daemon } = await start([
    { ...usual, trigger: soon(sandbox), latencyBoundLedgers: 2, graceLedgers: 2 },
  ]);
  await new WorkerControls(daemon.context.database, [key.publicKey()]).pause("job", { reason: "upgrade", at: 1_000 });
  await untilIds(["worker.missed:job", "worker.paused:job"]);
  expect((await concerns())[0].message).toMatch(/Cause: The worker was paused/);
});

test("arguments that cannot be built are a concern until the worker is mended", async () => {
  const { sandbox, usual, start } = await stage();
  const source = sandbox.deploy(emitter);
  const trigger = { kind: "event", contractId: source, eventTopic: "ping" };
  const bump = (expr: string) => [{ ...usual, functionName: "bump", trigger, args: [{ expr }] }];
  const { concerns, untilIds, reload } = await start(bump("string(1 / (ledgerSequence - ledgerSequence))"));
  await sandbox.confirm(await sandbox.emit(source, [xdr.ScVal.scvSymbol("ping")], xdr.ScVal.scvU32(1)));
  await untilIds(["worker.unbuildable:job:past"]);
  expect((await concerns())[0].message).toMatch(/Cannot build the arguments of job:.*by zero/i);
  await reload({ workers: bump("windowId") });
  expect(await concerns()).toEqual([]);
});

test("a computation whose read always fails is a concern, on a replica with no key too, until the read works", async () => {
  const { sandbox, key, usual, start } = await stage();
  const contractId = sandbox.deploy(
    defineContract({
      errors: { NoPrice: 7 },
      functions: {
        mend: { run: (env) => env.set("mended", true) },
        due: {
          output: "bool",
          run(env) {
            if (!env.get("mended")) throw new ContractError(7);
            return false;
          },
        },
      },
    }),
  );
  const job = { ...usual, trigger: { kind: "computation", contractId, functionName: "due", when: "result" } };
  const { concerns, untilIds, given } = await start([job]);
  await untilIds(["worker.condition:job"]);
  const found = await concerns();
  expect(found[0].message).toContain("NoPrice");
  const keyless = await healthDaemon(sandbox, { ...given, workers: [{ ...job, role: "verify", catchUp: undefined }] });
  expect(await keyless.concerns()).toEqual(found);
  await sandbox.call(key, contractId, "mend");
  await untilIds([]);
  expect(await keyless.concerns()).toEqual([]);
});

test("paid attempts that are used up are a concern until the window's condition no longer holds", async () => {
  const { sandbox, usual, start } = await stage();
  const outside = { isDue: true, isSent: false };
  const contractId = sandbox.deploy(
    defineContract({
      errors: { Late: 3 },
      functions: {
        due: { output: "bool", run: () => outside.isDue },
        tick: {
          run() {
            if (outside.isSent) throw new ContractError(3);
          },
        },
      },
    }),
  );
  // The call passes its simulation, and fails in the ledger.
  sandbox.node.faults.onRequest = ({ method }) => void (outside.isSent ||= method === "sendTransaction");
  const trigger = { kind: "computation", contractId, functionName: "due", when: "result" };
  const limits = { paidAttemptsPerWindow: 1 };
  const { concerns, untilIds } = await start([{ ...usual, targetContractId: contractId, trigger, limits }]);
  await untilIds(["worker.attempts:job"]);
  expect((await concerns())[0].message).toMatch(/after 1 paid attempts: .*(Late|#3)/);
  outside.isDue = false;
  await untilIds([]);
});

test("an open breaker and a pause are concerns until they are lifted", async () => {
  const { sandbox, key, start } = await stage();
  const { concerns, untilIds, daemon } = await start([guardedWorker(sandbox, key.publicKey())]);
  const { database } = daemon.context;
  await untilIds(["worker.breaker_opened:rebalance"]);
  const controls = new WorkerControls(database, [key.publicKey()]);
  await controls.pause("rebalance", { reason: "oracles are down", at: 1_000 });
  await new SqlBreakerStore(database).reenable("rebalance", {
    reenabledBy: "ops",
    rationale: "mended",
    reenabledAtUnix: 1,
  });
  expect(await concerns()).toMatchObject([
    {
      id: "worker.paused:rebalance",
      severity: "warning",
      since: 1_000,
      message: expect.stringContaining("oracles are down"),
    },
  ]);
  await controls.resume("rebalance");
  expect(await concerns()).toEqual([]);
});

test("a fee over the cap names the cap, and a low balance is given in lumens until it is topped up", async () => {
  const { sandbox, key, usual, start } = await stage();
  const lowBalanceStroops = 10 ** 15;
  const { concerns, untilIds, network } = await start([{ ...usual, trigger: soon(sandbox) }], {
    maxFeeStroops: 200,
    lowBalanceStroops,
  });
  await untilIds(["worker.failed:job", `operator.low_balance:${key.publicKey()}:local`]);
  expect(await concerns()).toMatchObject([
    { message: expect.stringMatching(/cap|maxFeeStroops/) },
    {
      subject: { kind: "account", id: key.publicKey() },
      message: expect.stringMatching(/XLM left .* of 100000000 XLM$/),
    },
  ]);
  sandbox.fund(key.publicKey(), BigInt(lowBalanceStroops));
  await sandbox.closeLedger();
  await network.workers.recheckAccounts();
  expect(await concerns()).toHaveLength(1);
});

test("many workers behind one outage are one concern and one page, and their misses a handful", async () => {
  const { sandbox, usual, start, paged, pager } = await stage();
  const terms = {
    role: "verify",
    catchUp: undefined,
    operator: sandbox.createAccount().publicKey(),
    trigger: soon(sandbox),
    latencyBoundLedgers: 1,
    graceLedgers: 1,
    functionName: "bump",
    args: [{ expr: "windowId" }],
  };
  const workers = Array.from({ length: 8 }, (_none, index) => ({ ...usual, ...terms, id: `job-${index}` }));
  const { concerns, ids, pass, daemon, caughtUp } = await start(workers);
  await caughtUp();
  sandbox.node.faults.httpError = 502;
  await eventually(concerns).toMatchObject([{ id: "network.rpc_down:local", message: expect.stringContaining("502") }]);
  await sandbox.closeLedgers(8);
  await eventually(() => pass(31).then(paged)).toEqual(["network.rpc_down"]);
  expect(await ids()).toEqual(["network.rpc_down:local"]);

  sandbox.node.faults.httpError = undefined;
  await eventually(() => pass(1).then(ids)).toEqual(workers.map(() => expect.stringMatching(/^worker\.missed:/)));
  await eventually(() => pager.requests.length).toBe(2 + workers.length);
  expect(paged()).toEqual(Array(6).fill("worker.missed"));
  await daemon.concernList.acknowledge();
  await pass(6);
  await eventually(paged).toEqual([]);
});
