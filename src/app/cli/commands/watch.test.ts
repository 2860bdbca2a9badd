import { expect, test } from "vitest";
import { startCli } from "../../../../test/support/cli.js";
import { counter, testSandbox } from "../../../../test/support/sandbox.js";

test("an endpoint and an address give named arguments, until it is interrupted", async () => {
  const sandbox = await testSandbox();
  const id = sandbox.deploy(counter);
  const { child, waitFor, exited } = startCli(["watch", "--rpc", sandbox.url, "--address", id]);
  await waitFor(/Watching from ledger/);
  await sandbox.call(sandbox.createAccount(), id, "bump", ["first"]);
  await waitFor(/"Bumped".*\n/);
  child.kill("SIGINT");

  const { code, stdout } = await exited;
  expect(code).toBe(0);
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).args),
  ).toEqual([{ window: "first" }, { window: "first", count: 1 }]);
});
