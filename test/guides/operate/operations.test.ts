import { renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Networks } from "@stellar/stellar-sdk";
import { expect, onTestFinished, test } from "vitest";
import { launch } from "../../../src/app/engine/run.js";
import { SorobanRpcClient } from "../../../src/chain/rpc/client.js";
import { anchoredScene } from "../../support/anchors.js";
import { runHere } from "../../support/cli.js";
import { eventually } from "../../support/daemon.js";
import { named, resolveLocally, testProxy, useProxy } from "../../support/proxy.js";
import { testReceiver } from "../../support/receiver.js";
import { recipe } from "../../support/recipes.js";
import { testSandbox } from "../../support/sandbox.js";
import { tempDir } from "../../support/temp-dir.js";

const section = (heading: string) => recipe("docs/operate/operations.md", heading);

test("the mainnet config reads ledgers that the nodes have dropped from its archive, and reports no gap", async () => {
  const folder = tempDir();
  const exportDir = join(folder, "ledgers");
  const sandbox = await testSandbox({ networkPassphrase: Networks.PUBLIC, exportDir });
  const slack = await testReceiver();
  const [config] = section("Run on mainnet").blocks("yaml");
  const local = config
    .replace("https://spare.example.com", `${sandbox.url}?spare`)
    .replace("s3://my-ledgers/pubnet", exportDir);
  const monitor = "{ id: paid, network: mainnet, select: { operations: [payment] }, notify: [ops] }";
  const path = join(folder, "sidereal.yaml");
  writeFileSync(path, `${local}monitors: [${monitor}]\nserver: false\n`);
  const start = async () => {
    const engine = await launch(path, { env: { RPC_URL: sandbox.url, SLACK_URL: slack.url } });
    onTestFinished(() => engine.stop());
    await sandbox.closeLedger();
    const { source } = engine.daemon.networks.get("mainnet").monitors;
    await eventually(() => source.status().cursor).toBe(sandbox.latest.sequence);
    return engine;
  };

  await (await start()).stop();
  const { hash } = await sandbox.confirm(
    await sandbox.pay(sandbox.createAccount(), sandbox.createAccount().publicKey(), 500n),
  );
  await sandbox.closeLedgers(10);
  sandbox.node.faults = { retention: 4 };
  await start();
  await eventually(() => slack.accepted().map(({ body }) => body)).toEqual([expect.stringContaining(hash)]);
});

test("with the proxy's variables, only hosts outside NO_PROXY are reached through it", async () => {
  const [sandbox, proxy] = [await testSandbox(), await testProxy()];
  const lines = section("Use a proxy").linesOf("export");
  const { HTTPS_PROXY, NO_PROXY } = Object.fromEntries(lines.map(([word]) => word.split("=")));
  useProxy({ HTTPS_PROXY: HTTPS_PROXY.replace("proxy.example.com:3128", new URL(proxy.url).host), NO_PROXY });
  resolveLocally();
  proxy.refusal = 407;
  const failureAt = (host: string) => {
    const url = named(sandbox.url, host).replace("http:", "https:");
    return new SorobanRpcClient({ url, attempts: 1 }).getHealth().catch(({ message }) => message);
  };

  expect(await failureAt("node.corp.example.com")).toContain("ENOTFOUND");
  expect(proxy.requests).toEqual([]);
  expect(await failureAt("node.test")).toContain("no connection through the proxy in HTTPS_PROXY (HTTP 407)");
  expect([...proxy.logins]).toEqual(["user:password"]);
});

test("a backup of a running daemon, once restored, does not fire a settled window again", async () => {
  const { job, start, advance, advanceTo, calls } = await anchoredScene();
  const config = { workers: [job()], store: join(tempDir(), "sidereal.db") };
  const beside = (name: string) => join(dirname(config.store), name);
  const daemon = await start(config);
  await advance(2);
  const [words] = section("Back up and restore").commands();
  expect(await runHere(words.map((word) => (word.endsWith(".db") ? beside(word) : word)))).toMatchObject({ code: 0 });
  await advanceTo(0, 4);
  await daemon.stop();

  for (const ending of ["", "-wal", "-shm"]) rmSync(config.store + ending, { force: true });
  renameSync(beside("backup.db"), config.store);
  const restored = await start(config);
  await advance(4);
  await advanceTo(0, 4);
  expect([await calls(), await restored.statuses()]).toEqual([2, ["fired", "fired"]]);
});
