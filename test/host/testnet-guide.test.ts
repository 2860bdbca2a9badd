import { execFile } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { Networks } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { startWasmHost } from "../../src/sandbox/index.js";
import { SIDEREAL, startCli } from "../support/cli.js";
import { eventually } from "../support/daemon.js";
import { recipe } from "../support/recipes.js";
import { testSandbox } from "../support/sandbox.js";
import { ROOT } from "../support/snippets.js";
import { tempDir } from "../support/temp-dir.js";
import { wasm } from "./real-host.js";

const STEPS = [
  "1. Choose a node",
  "2. Get a key and funds",
  "3. Deploy the payroll",
  "4. Describe the worker",
  "5. Run it",
  "6. Prove it",
];
const blocks = (language) => STEPS.flatMap((step) => recipe("docs/fire/testnet.md", step).blocks(language));

/** As much of a clone as the steps use, with the contract already built. */
function cloneLike() {
  const cwd = tempDir();
  const release = join(cwd, "contracts/payroll/target/wasm32v1-none/release");
  for (const folder of [release, join(cwd, "bin")]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(release, "payroll.wasm"), wasm.payroll);
  for (const name of ["examples", "package.json"]) cpSync(join(ROOT, name), join(cwd, name), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(cwd, "node_modules"));
  symlinkSync(SIDEREAL, join(cwd, "bin/sidereal"));
  return cwd;
}

test("the steps to a first worker end in a fired window, on a sandbox in testnet's place", async () => {
  const startTime = Math.floor(Date.now() / 1000);
  const sandbox = await testSandbox({ host: await startWasmHost(), networkPassphrase: Networks.TESTNET, startTime });
  const node = await sandbox.addNode({
    async onRequest({ method }) {
      if (method === "getTransaction") await sandbox.closeLedger();
      return undefined;
    },
  });
  const cwd = cloneLike();
  const [endpoint, key, build, deploy, check, run, prove, ...unknown] = blocks("sh");
  expect([endpoint, build, run, unknown]).toEqual([
    expect.stringMatching(/^export RPC_URL=\S+\n$/),
    expect.stringContaining("cargo build"),
    "sidereal run\n",
    [],
  ]);
  // A free port in place of 7800.
  writeFileSync(join(cwd, "sidereal.yaml"), `${blocks("yaml")[0]}server: { port: 0 }\n`);

  const env = { RPC_URL: node.url, PATH: `${join(cwd, "bin")}${delimiter}${process.env.PATH}` };
  const shell = async (script) =>
    (await promisify(execFile)("bash", ["-ec", script], { cwd, env: { ...process.env, ...env } })).stdout;
  const prepared = await shell(`${key}${deploy}${check}node -p 'JSON.stringify(process.env)'`);
  Object.assign(env, JSON.parse(prepared.trim().split("\n").at(-1)));
  expect(prepared).toContain("NotDue");

  const daemon = startCli(["run"], { cwd, env });
  await daemon.waitFor(/Sidereal is running/);
  // Its anchor.
  await eventually(() => node.count("sendTransaction")).toBe(5);
  await sandbox.closeLedger();
  await sandbox.closeLedger({ seconds: Number(env.FIRST_DUE_MS) / 1000 - sandbox.latest.closeTime });
  await eventually(() => node.count("sendTransaction")).toBe(6);
  await sandbox.closeLedger();
  await daemon.waitFor(/disbursed/);
  expect(JSON.parse(await shell(prove))).toMatchObject({
    status: "fired",
    basis: "anchored",
    settlement: { by: env.OPERATOR },
  });
});
