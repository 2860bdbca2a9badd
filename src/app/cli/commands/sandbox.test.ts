import { Networks, rpc } from "@stellar/stellar-sdk";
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

it("exits with 2 on a replay that it cannot read", async () => {
  const { code, stderr } = await runCli(["sandbox", "--port", "0", "--replay", "no-such-folder"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("Cannot replay no-such-folder")]);
});
