import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli, runHere } from "../../../../test/support/cli.js";
import { counter, testSandbox } from "../../../../test/support/sandbox.js";
import { tempDir } from "../../../../test/support/temp-dir.js";
import { scan } from "../../../index.js";
import { defineContract } from "../../../sandbox/index.js";

test("lists a contract on the chain", async () => {
  const sandbox = await testSandbox();
  const { stdout } = await runCli(["spec", sandbox.deploy(counter), "--rpc", sandbox.url, "--format", "table"]);
  expect(stdout).toMatch(/^KIND +SIGNATURE\nfunction +bump\(window: String\)/);
});

async function moduleOf(...args) {
  const file = join(tempDir(), "types.ts");
  writeFileSync(file, (await runHere(["spec", ...args, "--typescript"])).stdout);
  return import(file);
}

test("a program decodes with the spec that its types were printed from, also after an upgrade", async () => {
  const sandbox = await testSandbox();
  const id = sandbox.deploy(counter);
  const caller = sandbox.createAccount();
  const { spec } = await moduleOf(id, "--rpc", sandbox.url);
  await sandbox.call(caller, id, "bump", ["first"]);
  const changed = defineContract({ functions: { bump: { inputs: { window: "u32" }, run() {} } } });
  await sandbox.confirm(await sandbox.upgrade(id, changed));
  await sandbox.call(caller, id, "bump", [2]);

  const found = [];
  const options = { rpc: sandbox.url, specs: [spec], addresses: [id], functions: ["bump"], onProblem() {} };
  for await (const { schema, args } of scan(options)) found.push([schema, args]);
  expect(found).toEqual([
    ["bump", { window: "first" }],
    [null, { values: [2] }],
  ]);
});

test("an asset's contract has the catalog as its spec", async () => {
  const sandbox = await testSandbox();
  expect((await moduleOf(sandbox.deployAsset(), "--rpc", sandbox.url)).spec).toBe("stellar-asset");
});
