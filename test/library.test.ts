// The public interface, used as a program would use it. Only the sandbox and test data come from elsewhere.
import { join } from "node:path";
import { Account, Keypair, Operation } from "@stellar/stellar-sdk";
import { expect, it, onTestFinished, vi } from "vitest";
import {
  assertImplementedTrigger,
  BackfillRunner,
  BackstopWatcher,
  CircuitBreaker,
  checkDeviation,
  checkPriceGuard,
  checkStaleness,
  computeVerdict,
  ExportReader,
  FeeCapExceededError,
  FileCheckpointStore,
  FileExportSource,
  FileVerdictSink,
  InMemoryCheckpointStore,
  InMemoryVerdictSink,
  LiveVerifier,
  MemoryExportSource,
  OperatorSigner,
  type PriceReading,
  registerBackstop,
  resolveFee,
  run,
  SCORE_FORMULA_VERSION,
  SorobanRpcClient,
  scan,
  scoreOperator,
  TriggerNotImplementedError,
  TxSubmitter,
  type Verdict,
  type WorkerDefinition,
  watch,
} from "../src/index.js";
import { testReceiver } from "./support/receiver.js";
import { counter, testSandbox } from "./support/sandbox.js";
import { build } from "./support/sandbox-client.js";
import { tempDir } from "./support/temp-dir.js";

/** Three ledgers, saved as a Galexie store, in the first of which Alice pays Bob 5 stroops. */
async function paymentChain() {
  const directory = tempDir();
  const sandbox = await testSandbox({ exportDir: directory, startLedger: 999 });
  const [payer, bob] = [sandbox.createAccount(), sandbox.createAccount().publicKey()];
  const hash = await sandbox.pay(payer, bob, 5n);
  await sandbox.closeLedgers(3);
  return { sandbox, directory, payer, bob, hash };
}

it("assertImplementedTrigger passes the three kinds only", () => {
  const contractId = "CAS3J7GYLGXMF6TDJBBYYSE3HQ6BBSMLNUQ34T6TZMYMW2EVH34XOWMA";
  assertImplementedTrigger({ kind: "time", schedule: { kind: "interval", everyMs: 60_000, timezone: "UTC" } });
  assertImplementedTrigger({ kind: "event", contractId, eventTopic: "transfer" });
  assertImplementedTrigger({ kind: "computation", contractId, functionName: "is_due", when: "result" });
  expect(() => assertImplementedTrigger({ kind: "price" })).toThrow(TriggerNotImplementedError);
});

it("OperatorSigner takes its key from either variable or from a seed, and never shows it", async () => {
  const sandbox = await testSandbox();
  const { networkPassphrase } = sandbox;
  const [first, second] = [sandbox.createAccount(), Keypair.random()];
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("SIDEREAL_OPERATOR_SECRET", undefined).stubEnv("ORBITAL_OPERATOR_SECRET", second.secret());
  expect(OperatorSigner.fromEnv({ networkPassphrase }).publicKey).toBe(second.publicKey());
  vi.stubEnv("SIDEREAL_OPERATOR_SECRET", first.secret());
  expect(OperatorSigner.fromEnv({ networkPassphrase }).publicKey).toBe(first.publicKey());

  const signer = OperatorSigner.fromSecret(first.secret(), { networkPassphrase });
  const transaction = build(sandbox, first, [Operation.bumpSequence({ bumpTo: "1" })], { signers: [] });
  signer.sign(transaction);
  expect(first.verify(transaction.hash(), transaction.signatures[0].signature.toBytes())).toBe(true);
  expect(signer.describe()).toBe(`operator ${first.publicKey()}`);
});

it("TxSubmitter lands a worker's call, with given or built arguments, through either form of client", async () => {
  const sandbox = await testSandbox({ ledgerMs: 20 });
  const { url, networkPassphrase } = sandbox;
  const signer = OperatorSigner.fromSecret(sandbox.createAccount().secret(), { networkPassphrase });
  const worker: WorkerDefinition<string[]> = {
    id: "counter",
    operator: signer.publicKey,
    network: networkPassphrase,
    targetContractId: sandbox.deploy(counter),
    functionName: "bump",
    buildArgs: () => ["built"],
    trigger: { kind: "time", schedule: { kind: "cron", expression: "0 0 * * *", timezone: "UTC" } },
  };
  const client = new SorobanRpcClient({ url });
  const pool = new SorobanRpcClient({ endpoints: [{ name: "primary", url, headers: { "x-key": "k" } }] });
  const loadAccount = vi.fn(async (id) => new Account(id, `${sandbox.sequence(id)}`));
  // Ledgers go by in milliseconds here.
  const shared = { signer, networkPassphrase, validForLedgers: 1000 };
  const plain = new TxSubmitter({ client, ...shared });
  const tuned = new TxSubmitter({ client: pool, ...shared, loadAccount, feeMultiplier: 2, maxFeeStroops: 9_000_000 });

  expect(await plain.submit(worker)).toMatchObject({ status: "submitted" });
  expect(await tuned.submit(worker, ["given"])).toMatchObject({ status: "submitted" });
  expect(loadAccount).toHaveBeenCalled();
  for (const window of ["built", "given"])
    expect(await sandbox.view(worker.targetContractId, "count", [window])).toBe(1);
});

it("resolveFee pads the resource fee and keeps to the cap", () => {
  expect(resolveFee("1000", { feeMultiplier: 1.5 })).toMatchObject({ resourceFeeStroops: 1500, totalStroops: 1600 });
  expect(() => resolveFee("1000", { maxFeeStroops: 1000 })).toThrow(FeeCapExceededError);
});

it("the price guards refuse stale and diverging readings", () => {
  const a: PriceReading = { price: 10_000n, decimals: 2, observedAtUnix: 1000, source: "a" };
  const b: PriceReading = { price: 102_000n, decimals: 3, observedAtUnix: 1000, source: "b" };
  const [staleness, deviation] = [{ maxAgeSeconds: 60 }, { maxDivergenceBps: 300 }];
  expect(checkStaleness(a, staleness, 1060)).toEqual({ ok: true });
  expect(checkStaleness(a, staleness, 1061)).toMatchObject({ ok: false, reason: "stale" });
  expect(checkDeviation(a, b, { maxDivergenceBps: 100 })).toMatchObject({ ok: false, reason: "diverging" });
  expect(checkPriceGuard(a, b, { staleness, deviation }, 1010)).toMatchObject({ ok: true });
});

it("CircuitBreaker opens after a run of trips, until a person re-enables it", () => {
  const onTrip = vi.fn();
  const breaker = new CircuitBreaker({ maxConsecutiveTrips: 2 }, onTrip);
  const trip = { workerId: "rebalance", occurredAtUnix: 1, reason: "stale" };
  breaker.recordTrip(trip);
  breaker.recordSuccess();
  breaker.recordTrip(trip);
  expect(breaker.isOpen).toBe(false);
  breaker.recordTrip(trip);
  expect([breaker.isOpen, breaker.getTrips().length, onTrip.mock.calls.length]).toEqual([true, 3, 3]);
  breaker.manualReenable("ops", 2, "The feed is back");
  expect(breaker.isOpen).toBe(false);
  expect(breaker.getReenables()).toEqual([{ reenabledBy: "ops", reenabledAtUnix: 2, rationale: "The feed is back" }]);
});

it("a registered backstop's watcher reaches each of its five outcomes", async () => {
  const wanted = { subscriptionId: "sub-1", workerId: "payroll", tier: "time-insensitive", graceLedgers: 12 };
  expect(registerBackstop({ ...wanted, tier: "latency-sensitive" })).toMatchObject({
    ok: false,
    errors: [expect.any(String)],
  });
  const [recorded, notified] = [[], []];
  const watcher = new BackstopWatcher(registerBackstop(wanted).subscription, {
    verdicts: { verdictFor: (windowId) => ({ status: windowId === "fired" ? "fired" : "missed" }) },
    claims: { claim: (windowId) => windowId !== "claimed" },
    submitter: { submit: ({ windowId }) => ({ status: windowId === "refused" ? "failed" : "submitted" }) },
    recorder: { record: ({ windowId }) => recorded.push(windowId) },
    notifier: { notify: ({ windowId }) => notified.push(windowId) },
  });
  const kinds = [];
  for (const [windowId, ledger] of Object.entries({
    early: 124,
    fired: 125,
    claimed: 125,
    missed: 125,
    refused: 125,
  })) {
    const window = { windowId, workerId: "payroll", conditionLedger: 100, deadlineLedger: 112 };
    kinds.push((await watcher.evaluate(window, ledger)).kind);
  }
  expect(kinds).toEqual(["waiting", "no-intervention", "primary-won", "intervened", "submission-failed"]);
  expect(recorded).toEqual(["missed", "refused"]);
  expect(notified).toContain("missed");
  expect(watcher.stats.windowsWatched).toBe(5);
});

it("scoreOperator gives 860 for the worked example, and no score for 19 verdicts", () => {
  const asOfMs = 1_000_000;
  const verdicts: Verdict[] = Array.from({ length: 20 }, (_, index) => ({
    ...{ id: `v${index}`, operatorId: "op", at: asOfMs, latencyMs: 1000 },
    outcome: index < 16 ? "success" : "miss",
  }));
  const config = {
    formulaVersion: SCORE_FORMULA_VERSION,
    windowMs: 1000,
    halfLifeMs: 1000,
    minSamples: 20,
    latencyTargetMs: 2000,
  };
  expect(scoreOperator(verdicts, "op", config, asOfMs)).toMatchObject({
    status: "scored",
    score: 860,
    contributors: Array(4).fill({ verdict: { outcome: "miss" }, reason: expect.any(String), impact: -35 }),
    components: { availability: 0.8 },
  });
  expect(scoreOperator(verdicts.slice(1), "op", config, asOfMs)).toMatchObject({ status: "insufficient_data" });
});

it("a backfill from files, one in memory and a LiveVerifier give one verdict", async () => {
  const { sandbox, directory, payer, bob, hash } = await paymentChain();
  const { networkPassphrase, url } = sandbox;
  const plan = { range: { startLedger: 1000, endLedger: 1002 }, windowSize: 2, subjects: [bob] };
  const received = { ledger: 1000, kind: "payment_received", subject: bob, counterparty: payer.publicKey() };
  const expected = computeVerdict(bob, plan.range, [{ ...received, asset: "native", amount: 5n, txHash: hash }]);

  const dir = tempDir();
  const ledgers = [1000, 1001].map((sequence) => sandbox.ledgerXdr(sequence));
  for (const [source, sink, checkpoint] of [
    [new FileExportSource({ directory, format: "galexie" }), new FileVerdictSink(dir), new FileCheckpointStore(dir)],
    [new MemoryExportSource(ledgers, { networkPassphrase }), new InMemoryVerdictSink(), new InMemoryCheckpointStore()],
  ]) {
    const result = await new BackfillRunner({ reader: new ExportReader(source), ...plan, sink, checkpoint }).run();
    expect(result).toMatchObject({
      ledgersRead: 2,
      verdictsWritten: 1,
      resumed: false,
      provenance: { networkPassphrase },
    });
    expect(await sink.all()).toEqual([expected]);
  }

  const live = [];
  const client = new SorobanRpcClient({ url });
  for await (const verdict of new LiveVerifier(plan).follow({ client, from: 1000, to: 1001 })) live.push(verdict);
  expect(live).toEqual([{ ...expected, source: "live" }]);
});

it("scan and watch give the same occurrence, and both heed a signal", async () => {
  const { sandbox, directory, bob } = await paymentChain();
  const stop = new AbortController();
  const options = { operations: ["Payment"], from: 1000, signal: stop.signal };
  const found = [];
  for await (const occurrence of scan({ paths: [directory], ...options })) found.push(occurrence);
  expect(found).toMatchObject([{ name: "Payment", args: { destination: bob, amount: 5n } }]);
  for await (const occurrence of watch({ rpc: sandbox.url, ...options })) {
    found.push(occurrence);
    stop.abort();
  }
  expect(found).toEqual([found[0], found[0]]);
  await expect(scan({ paths: [directory], ...options }).next()).rejects.toThrow(/abort/i);
});

it("run starts a daemon from a config, and stop ends it", async () => {
  const { sandbox, hash } = await paymentChain();
  const receiver = await testReceiver();
  const engine = await run({
    store: join(tempDir(), "store.db"),
    server: { port: 0 },
    networks: {
      local: { passphrase: sandbox.networkPassphrase, rpc: [{ name: "node", url: sandbox.url }], startLedger: 1000 },
    },
    sinks: { hook: { type: "webhook", url: receiver.url } },
    monitors: [{ id: "payments", network: "local", select: { operations: ["Payment"] }, notify: ["hook"] }],
  });
  try {
    await expect.poll(() => receiver.requests[0]?.json.data.occurrence.tx.hash, { timeout: 20_000 }).toBe(hash);
    expect((await fetch(`${engine.url}/health`)).status).toBe(200);
  } finally {
    await engine.stop();
  }
  await expect(fetch(`${engine.url}/health`)).rejects.toThrow("fetch failed");
});
