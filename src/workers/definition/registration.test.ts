import { Keypair } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { cooldown, guarded } from "../../../test/support/sandbox.js";
import { BUMP, every, testFleet } from "../../../test/support/workers.js";
import { SqlWorkerStore } from "../../store/workers/worker-store.js";
import { dryRunWorkers } from "../forecast/dry-run.js";
import { withEdit } from "./amend-revisions.js";
import { parseWorker, revisionsOf, toManifest, workerConfigSchema } from "./worker-schema.js";

async function registering() {
  const world = await testFleet();
  return {
    ...world,
    ...world.fleet.process({ key: world.key, database: world.database }),
    store: new SqlWorkerStore(world.database),
  };
}

test("a faulty definition is refused by name, and nothing is stored", async () => {
  const { setWorkers, worker, store, contractId } = await registering();
  const event = { kind: "event", contractId, eventTopic: "bumped" };
  const cases = [
    [{ operator: "GABC" }, /operator must be an account/],
    [{ operator: Keypair.random().publicKey() }, /its operator is G\w+, and the key is G/],
    [{ targetContractId: Keypair.random().publicKey() }, /targetContractId must be a contract/],
    [{ functionName: "tock" }, /no function tock; the nearest is tick/],
    [{ functionName: "bump" }, /window/],
    [{ functionName: "bump", args: [[1]] }, /window/],
    [{ functionName: "bump", args: [1.5] }, /not an exact integer/],
    [{ functionName: "bump", args: [{ expr: "event.id" }] }, /event/],
    [{ args: [1] }, /tick/],
    [{ trigger: { kind: "price" } }, /no trigger of kind "price"/],
    [{ trigger: { kind: "time", schedule: { kind: "cron", expression: "0 0 * * *" } } }, /timezone is required/],
    [{ trigger: event }, /catchUp is required/],
    [{ ...BUMP, trigger: event, args: [true] }, /window/],
    [{ ...BUMP, trigger: { ...event, where: "args.cuont > 1" } }, /cuont/],
    [{ trigger: { kind: "computation", contractId, functionName: "total", when: "result + 1" } }, /true or false/],
    [{ after: "nobody" }, /after names nobody/],
    [{ id: "sound" }, /same id/],
    [{ id: "a:b" }, /id must be/],
    [{ activeUntil: 1 }, /already passed/],
    [{ signer: {} }, /signer/],
  ];
  for (const [changes, message] of cases) {
    await expect(setWorkers([worker({ id: "sound" }), worker(changes)]), JSON.stringify(changes)).rejects.toThrow(
      message,
    );
  }
  const circle = [worker({ id: "a", after: "b" }), worker({ id: "b", after: "a" })];
  await expect(setWorkers(circle)).rejects.toThrow(/leads back/);
  expect(await store.workers("local")).toEqual([]);
});

test("a secret key is refused wherever it is, without being echoed", async () => {
  const { setWorkers, worker } = await registering();
  const secret = Keypair.random().secret();
  const places = [
    { operator: secret },
    { [secret]: 1 },
    { ...BUMP, args: [secret] },
    { functionName: "bump", buildArgs: () => [secret] },
  ];
  for (const changes of places) {
    const error = await setWorkers([worker(changes)]).catch((thrown) => thrown);
    expect(error.message).toMatch(/secret/i);
    expect(error.message).not.toContain(secret.slice(0, 8));
  }
});

test("a restart or a change of limits keeps the revision, and retiring ends it", async () => {
  const { sb, setWorkers, retire, worker, store } = await registering();
  const [{ revisions }] = await setWorkers([worker(BUMP)]);
  expect(revisions).toMatchObject([{ activeFrom: sb.latest.sequence + 1 }]);
  await sb.closeLedgers(3);
  await setWorkers([worker({ ...BUMP, graceLedgers: 12, notDueErrors: [3], limits: { dailyFeeStroops: 9 } })]);
  expect(await store.revisions("job")).toEqual(revisions);
  await retire("job");
  expect(await store.revisions("job")).toEqual([{ ...revisions[0], activeUntil: sb.latest.sequence }]);
});

test("a replica whose node is behind does not move an edit back", async () => {
  const { worker } = await registering();
  const [before, after] = [parseWorker(worker()), parseWorker(worker({ graceLedgers: 1 }))];
  const edited = withEdit(withEdit([], before, before, 100), after, after, 200);
  expect(withEdit(edited, after, after, 195)).toEqual(edited);
});

test("a worker whose contract has lost its function does not keep the others from starting", async () => {
  const { sb, setWorkers, worker, contractId } = await registering();
  const [{ revisions }] = await setWorkers([worker(BUMP)]);
  await sb.upgrade(contractId, cooldown);
  await sb.closeLedger();
  expect((await setWorkers([worker(BUMP)]))[0].revisions).toEqual(revisions);
  await expect(setWorkers([worker({ ...BUMP, graceLedgers: 1 })])).rejects.toThrow(/no function bump/);
});

test("a manifest gives an outsider the same revisions, and shows when it was tampered with", async () => {
  const { sb, setWorkers, worker } = await registering();
  await setWorkers([worker(BUMP)]);
  await sb.closeLedgers(3);
  const [registered] = await setWorkers([worker({ ...BUMP, trigger: every(30) })]);
  const manifest = toManifest(registered.worker, registered.revisions);
  expect(revisionsOf(workerConfigSchema.parse(manifest))).toEqual(registered.revisions);
  expect(() => parseWorker({ ...manifest, functionName: "tick" })).toThrow(/other terms than the worker's own/);
  manifest.revisions[0].graceLedgers = 1000;
  expect(() => parseWorker(manifest)).toThrow(/revision 1 does not match its hash/);
});

test("a dry run finds a limit that no call fits in, and an oracle that cannot be read", async () => {
  const { sb, key, client, worker, contractId } = await registering();
  const guards = {
    primary: { contractId, asset: "BTC" },
    secondary: { contractId: sb.deploy(cooldown), asset: "BTC" },
    staleness: { maxAgeSeconds: 900 },
    deviation: { maxDivergenceBps: 100 },
  };
  const feeBump = { sourceAccount: key.publicKey(), maxFeeStroops: 200 };
  const workers = [{ feeBump }, { limits: { dailyFeeStroops: 200 } }, { guards }].map((one) =>
    parseWorker(worker(one)),
  );
  expect(await dryRunWorkers(workers, { client })).toMatchObject([
    { status: "failed", reason: expect.stringContaining("over the cap of 200") },
    { status: "failed", reason: expect.stringContaining("daily budget of 200") },
    { status: "ok", warnings: [expect.stringContaining(`The oracle ${contractId} cannot be read`)] },
  ]);
});

test("a dry run tells how each call would go, warns of an edit, and sends nothing", async () => {
  const { sb, key, client, setWorkers, worker, store, contractId } = await registering();
  const resting = { targetContractId: sb.deploy(cooldown), functionName: "distribute" };
  await sb.call(key, resting.targetContractId, "distribute", []);
  const daily = (hour) => ({
    kind: "time",
    schedule: { kind: "cron", expression: `0 ${hour} * * *`, timezone: "UTC" },
  });
  await setWorkers([worker({ trigger: daily(0) })]);
  const workers = [
    worker({ trigger: daily(8) }),
    worker({ id: "b", ...resting, notDueErrors: [1000] }),
    worker({ id: "c", ...resting }),
    worker({ id: "d", targetContractId: sb.deploy(guarded), functionName: "boom" }),
    worker({ id: "e", functionName: "tock" }),
    worker({ id: "f", ...BUMP, trigger: { kind: "event", contractId, eventTopic: "bumped" } }),
    worker({ id: "g", ...BUMP, trigger: { kind: "event", contractId, eventTopic: "bumpd" } }),
  ];
  const results = await dryRunWorkers(workers.map(parseWorker), { client, stored: await store.workers("local") });
  expect(results.map(({ status }) => status)).toEqual([
    "ok",
    "not-due",
    "rejected",
    "failed",
    "invalid",
    "not-simulated",
    "not-simulated",
  ]);
  expect([results[5].warnings, results[6].warnings]).toEqual([
    [],
    [expect.stringContaining("no event bumpd, only bumped")],
  ]);
  expect(results[0]).toMatchObject({
    nextDueMs: Date.parse("2026-01-01T08:00Z"),
    warnings: [expect.stringMatching(/second window/)],
  });
  expect(results[2].reason).toMatch(/TooSoon/);
  expect(sb.node.count("sendTransaction")).toBe(0);
});
