import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../../src/app/config/load-config.js";
import { run } from "../../src/app/engine/run.js";
import { SqlWorkerStore } from "../../src/store/workers/worker-store.js";
import { MIDNIGHT, testCrowd } from "../support/crowd.js";
import { localNetwork } from "../support/daemon.js";
import { testSandbox } from "../support/sandbox.js";
import { tempDir } from "../support/temp-dir.js";

test("one network can get a key of its own while another keeps the one that they shared", async () => {
  const { sandbox, target, config, env, database, workersOf, start, land } = await testCrowd({ count: 1 });
  const other = localNetwork(await testSandbox({ networkPassphrase: "Another" })).local;
  await (await start({ networks: { ...localNetwork(sandbox), other } })).stop();

  const key = sandbox.createAccount();
  await sandbox.closeLedger();
  const folder = tempDir();
  const networks = { ...localNetwork(sandbox, { signer: { file: "operator.key" } }), other };
  const workers = workersOf(1, { operator: key.publicKey() });
  writeFileSync(join(folder, "operator.key"), `${key.secret()}\n`);
  writeFileSync(join(folder, "sidereal.json"), JSON.stringify({ ...config, networks, workers }));
  const engine = await run(join(folder, "sidereal.json"), { env });
  onTestFinished(() => engine.stop());
  expect((await new SqlWorkerStore(database).revisions("job-0")).at(-1).operator).toBe(key.publicKey());
  await sandbox.closeLedger();
  await sandbox.closeLedger({ seconds: MIDNIGHT - sandbox.latest.closeTime });
  await land(1);
  expect(await sandbox.view(target, "total")).toBe(1);
  await engine.stop();
  expect(await new SqlWorkerStore(database).runningOperators("other")).toEqual(new Set());
});

test("a signer's paths start from the config's folder", async () => {
  const folder = tempDir();
  const vault = { url: "https://vault.example.com", key: "k", token: { file: "token" } };
  const networks = { mainnet: { signer: { vault } }, testnet: { signer: { command: ["./sign", "key.pem"] } } };
  writeFileSync(join(folder, "sidereal.json"), JSON.stringify({ networks }));
  const { mainnet, testnet } = (await loadConfig(join(folder, "sidereal.json"))).networks;
  expect(mainnet.signer.vault.token).toEqual({ file: join(folder, "token") });
  expect(testnet.signer).toEqual({ command: ["./sign", "key.pem"], directory: folder });
});
