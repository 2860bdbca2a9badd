import { setTimeout as delay } from "node:timers/promises";
import { Keypair } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { readAnchor } from "../../src/verify/anchors/anchor.js";
import { MIDNIGHT, testCrowd } from "../support/crowd.js";
import { eventually, localNetwork } from "../support/daemon.js";
import { untilConcerns } from "../support/health.js";
import { testSigner } from "../support/signers.js";

async function stage(options) {
  const crowd = await testCrowd(options);
  const { sandbox, target } = crowd;
  const signer = testSigner(crowd.operator);
  return {
    ...crowd,
    signer,
    run: (own = signer) => crowd.start({ leaseMs: 500 }, { env: {}, signers: { local: own } }),
    comeDue: () => sandbox.closeLedger({ seconds: MIDNIGHT - sandbox.latest.closeTime }),
    total: () => sandbox.view(target, "total"),
    told: async () => (await crowd.notices("")).map(({ type }) => type).filter((type) => !type.includes("channels")),
  };
}

const away = () => Promise.reject(Object.assign(new Error("token=abc"), { code: "ECONNRESET" }));

test("an outage is told once across a restart, and so is its end, and every window gets its one call", async () => {
  const { signer, run, comeDue, total, told, notices, advancing, sent } = await stage({ count: 3 });
  const first = await run();
  signer.before = away;
  await comeDue();
  await eventually(told).toEqual(["operator.signer_down"]);
  expect(first.problems()).toEqual(["local: The signer threw ECONNRESET"]);
  expect(JSON.stringify(await notices(""))).toContain("ECONNRESET");
  await untilConcerns(first, "operator.signer_down", "ECONNRESET");
  await first.stop();

  const asked = signer.asked.length;
  const second = await run();
  await advancing(second, () => signer.asked.length).toBeGreaterThan(asked + 5);
  await untilConcerns(second, "operator.signer_down", "ECONNRESET");
  expect(sent()).toBe(0);
  signer.before = () => {};
  await advancing(second, total).toBe(3);
  await eventually(async () => (await told()).filter((type) => type !== "worker.missed")).toEqual([
    "operator.signer_down",
    "operator.signer_recovered",
  ]);
  expect(second.problems()).toEqual([]);
  await untilConcerns(second, "operator.signer_down");
});

test("a signer that takes longer than a usual claim lasts is asked once", async () => {
  const { signer, run, comeDue, total, land } = await stage({ count: 1 });
  await run();
  signer.before = () => delay(1_800);
  await comeDue();
  await land(1);
  expect([await total(), signer.asked.length]).toEqual([1, 1]);
});

test("a call that someone else lands while the signer works is not made again", async () => {
  const { sandbox, target, signer, start, workersOf, comeDue, total, sent, advancing } = await stage({ count: 1 });
  const workers = workersOf(1, { functionName: "tick", args: [] });
  const daemon = await start({ workers }, { env: {}, signers: { local: signer } });
  const signing = {};
  const answer = new Promise((resolve) => Object.assign(signing, { answer: resolve }));
  signer.before = () => answer;
  await comeDue();
  await eventually(() => signer.asked.length).toBe(1);
  await sandbox.confirm(await sandbox.invoke(sandbox.createAccount(), target, "tick", []));
  await eventually(() => daemon.network.context.tip.latest.sequence).toBe(sandbox.latest.sequence);
  const before = sent();
  signing.answer();
  await eventually(() => daemon.network.workers.runner.status().inFlight).toBe(0);
  const end = sandbox.latest.sequence + 3;
  await advancing(daemon, () => sandbox.latest.sequence).toBe(end);
  expect([await total(), sent()]).toEqual([1, before]);
});

test("a replica whose signer hangs stops without waiting, and another makes the call", async () => {
  const { operator, signer, run, comeDue, total, land } = await stage({ count: 1 });
  const stuck = await run(Object.assign(signer, { timeoutMs: 25_000 }));
  let given: AbortSignal;
  signer.before = (signal) => new Promise(() => (given = signal));
  await comeDue();
  await eventually(() => given).toBeDefined();
  await stuck.stop();
  expect([given.aborted, stuck.daemon.context.signers.get("local").problem]).toEqual([true, undefined]);
  await run(testSigner(operator));
  await land(1);
  expect(await total()).toBe(1);
});

test("a Signer finds the channels that its key made as a variable, without the store, and anchors", async () => {
  const { sandbox, operator, signer, start, channels, advancing } = await stage();
  const first = await start();
  await advancing(first, channels).toHaveLength(4);
  await first.stop();
  const networks = localNetwork(sandbox, { anchor: true });
  const second = await start({ store: ":memory:", networks }, { env: {}, signers: { local: signer } });
  const accounts = [...(await channels()), operator.publicKey()];
  await advancing(second, () => second.network.workers.channels.accounts()).toEqual(accounts);
  const { client } = second.network.context;
  const anchor = async () => (await readAnchor(client, operator.publicKey(), {})).anchor;
  await advancing(second, anchor).toBeDefined();
});

test("signers must name networks that have none, and a config cannot hold one", async () => {
  const { sandbox, signer, start } = await stage({ count: 0 });
  await expect(start({}, { signers: { locl: signer } })).rejects.toThrow('no network "locl"');
  const named = { networks: localNetwork(sandbox, { signer: { env: "KEY" } }) };
  await expect(start(named, { signers: { local: signer } })).rejects.toThrow("a signer in the config too");
  await expect(start(named, { env: { KEY: Keypair.random().publicKey() } })).rejects.toThrow(
    "networks.local.signer: KEY holds a public key",
  );
  await expect(start({ networks: localNetwork(sandbox, { signer }) })).rejects.toThrow(
    "holds a secret key or a signer",
  );
});
