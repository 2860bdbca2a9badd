import { expect, test } from "vitest";
import { runCli } from "../../test/support/cli.js";
import { storeOf } from "../../test/support/exports.js";
import { traffic } from "../../test/support/following.js";
import { testNetwork } from "../../test/support/sources.js";

test("a backfill from a slow archive node gives the verdicts that an export gives", async () => {
  const network = await testNetwork();
  const { sandbox, first, payers } = network;
  for (let n = 0; n < 6; n++) {
    await sandbox.pay(payers[0], payers[1].publicKey(), 1n);
    await traffic(network, [1]);
  }
  sandbox.node.faults = { retention: 2, datastore: {}, slow: { pageOver: 2 } };
  const verdictsFrom = async (...source) => {
    const range = ["--from", `${first}`, "--to", `${first + 5}`, "--window", "2"];
    const { code, stdout, stderr } = await runCli(["backfill", ...source, ...range]);
    expect(code, stderr).toBe(0);
    return stdout;
  };
  const expected = await verdictsFrom(storeOf(sandbox, first, first + 5));
  expect(expected).toContain(payers[1].publicKey());
  expect(await verdictsFrom("--rpc", sandbox.url)).toBe(expected);
});
