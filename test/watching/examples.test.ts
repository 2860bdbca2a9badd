import { join, resolve } from "node:path";
import { Asset, Memo, Networks } from "@stellar/stellar-sdk";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../../src/app/config/load-config.js";
import { launch } from "../../src/app/engine/run.js";
import { oracle } from "../../src/sandbox/index.js";
import { apiClient } from "../support/api.js";
import { eventually } from "../support/daemon.js";
import { ROUTING_KEY, testPagerDuty } from "../support/pagerduty.js";
import { testReceiver } from "../support/receiver.js";
import { testSandbox } from "../support/sandbox.js";
import { tempDir } from "../support/temp-dir.js";

/** Runs an example as it is written, but for its store, its port, and any sinks that must go to a mock. */
async function runExample(name, sandbox, variables, sinks = {}) {
  const env = { RPC_URL: sandbox.url, ...variables };
  const config = await loadConfig(resolve(import.meta.dirname, `../../examples/${name}.yaml`), { env });
  const local = { store: join(tempDir(), "store.db"), server: { port: 0 }, sinks: { ...config.sinks, ...sinks } };
  const engine = await launch({ ...config, ...local }, { env: {} });
  onTestFinished(() => engine.stop());
  const { source } = engine.daemon.networks.get("mainnet").monitors;
  const caughtUp = () => eventually(() => source.status().cursor).toBe(sandbox.latest.sequence);
  return { ...apiClient(engine.url), caughtUp };
}

test("deposits.yaml tells the backend of customers' deposits in the listed assets, and of nothing else", async () => {
  const sandbox = await testSandbox({ networkPassphrase: Networks.PUBLIC });
  const backend = await testReceiver();
  const HOOK_SECRET = Buffer.alloc(32, 1).toString("base64");
  const api = await runExample("deposits", sandbox, { HOOK_URL: backend.url, HOOK_SECRET, SLACK_URL: backend.url });
  const [customer, sender, forger] = [0, 1, 2].map(() => sandbox.createAccount());
  const [to, from] = [customer.publicKey(), sender.publicKey()];
  const fake = new Asset("USDC", forger.publicKey());
  sandbox.fund(to, 1n, fake);
  await api.put(`/v1/lists/customers/${to}`);

  await sandbox.confirm(await sandbox.pay(sender, to, 12_500_000n, { memo: Memo.text("inv-7") }));
  expect((await sandbox.confirm(await sandbox.pay(forger, to, 2n, { asset: fake }))).status).toBe("SUCCESS");
  await sandbox.confirm(await sandbox.pay(customer, from, 3n));
  await sandbox.call(sender, sandbox.deployAsset(), "transfer", [from, to, 4n]);
  const verified = () =>
    backend.requests.map(({ body, headers }) => new Webhook(HOOK_SECRET).verify(body, headers).data.occurrence);
  await eventually(verified).toMatchObject([
    { args: { from, to, asset: "native", units: "1.25", via: "payment" }, tx: { memo: { value: "inv-7" } } },
    { args: { from, to, asset: "native", amount: "4", via: "contract" } },
  ]);
});

test("silent-oracle.yaml pages when updates stop, whoever else calls the feed, and resolves when they go on", async () => {
  const sandbox = await testSandbox({ networkPassphrase: Networks.PUBLIC });
  const pager = await testPagerDuty();
  const ORACLE = sandbox.deploy(oracle, { args: [14, 300] });
  const caller = sandbox.createAccount();
  const update = (price) =>
    sandbox.call(caller, ORACLE, "set_price", [
      { tag: "Other", values: ["BTC"] },
      price,
      BigInt(sandbox.latest.closeTime),
    ]);
  await update(5n);
  const api = await runExample(
    "silent-oracle",
    sandbox,
    { ORACLE, PAGERDUTY_KEY: ROUTING_KEY },
    { pager: pager.settings },
  );
  const open = () =>
    [...pager.open.values()].map(({ payload: { summary, severity } }) => [
      summary.match(/[\w-]+(?=: ALARM)/)?.[0],
      severity,
    ]);
  const raised = () => api.items("/v1/notices?type=monitor.alarm");

  // A new contract has just under a week to live.
  const expiring = ["oracle-expiring", "warning"];
  await eventually(open).toEqual([expiring]);
  await update(5n);
  await sandbox.closeLedgers(2, { seconds: 300 });
  await sandbox.call(caller, ORACLE, "decimals");
  await api.caughtUp();
  expect(await raised()).toHaveLength(1);
  await sandbox.closeLedger({ seconds: 60 });
  await eventually(open).toEqual([expiring, ["oracle-silent", "critical"]]);
  await update(0n);
  await sandbox.closeLedgers(12);
  await eventually(open).toEqual([expiring, ["no-btc-price", "critical"]]);
  await update(6n);
  await sandbox.closeLedgers(12);
  await eventually(open).toEqual([expiring]);
  expect(await raised()).toHaveLength(3);
});
