import { Asset, Contract, Keypair, Networks, rpc, TransactionBuilder } from "@stellar/stellar-sdk";
import { expect, it } from "vitest";
import { runCli, startCli } from "../../../../test/support/cli.js";

it("prints its URL, closes ledgers by itself and stops cleanly", async () => {
  const cli = startCli(["sandbox", "--port", "0", "--ledger-ms", "5", "--network", "Testnet"]);
  const [url] = await cli.waitFor(/http:\S+/);
  const server = new rpc.Server(url, { allowHttp: true });
  expect((await server.getNetwork()).passphrase).toBe(Networks.TESTNET);
  await expect.poll(async () => (await server.getHealth()).latestLedger, { timeout: 30_000 }).toBeGreaterThan(1002);
  cli.child.kill("SIGTERM");
  expect(await cli.exited).toMatchObject({ code: 0, stdout: `${url}\n` });
});

it("leaves diagnostic events out of transactions with --no-diagnostics", async () => {
  const cli = startCli(["sandbox", "--port", "0", "--ledger-ms", "20", "--no-diagnostics"]);
  const [url] = await cli.waitFor(/http:\S+/);
  const server = new rpc.Server(url, { allowHttp: true });
  const caller = Keypair.random();
  const networkPassphrase = Networks.STANDALONE;
  await fetch(`${url}/friendbot?addr=${caller.publicKey()}`);
  const draft = new TransactionBuilder(await server.getAccount(caller.publicKey()), { fee: "100", networkPassphrase })
    .addOperation(new Contract(Asset.native().contractId(networkPassphrase)).call("decimals"))
    .setTimeout(0)
    .build();
  const transaction = await server.prepareTransaction(draft);
  transaction.sign(caller);
  const { hash } = await server.sendTransaction(transaction);
  await expect.poll(async () => (await server.getTransaction(hash)).status, { timeout: 30_000 }).toBe("SUCCESS");
  expect((await server.getTransaction(hash)).resultMetaXdr.v4.diagnosticEvents).toEqual([]);
});

it("exits with 2 on a replay that it cannot read", async () => {
  const { code, stderr } = await runCli(["sandbox", "--port", "0", "--replay", "no-such-folder"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("Cannot replay no-such-folder")]);
});
