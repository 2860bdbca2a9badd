import { expect, test } from "vitest";
import { runCli } from "../../../../test/support/cli.js";
import { counter, testSandbox } from "../../../../test/support/sandbox.js";

test("lists a contract on the chain", async () => {
  const sandbox = await testSandbox();
  const { stdout } = await runCli(["spec", sandbox.deploy(counter), "--rpc", sandbox.url, "--format", "table"]);
  expect(stdout).toMatch(/^KIND +SIGNATURE\nfunction +bump\(window: String\)/);
});
