import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Keypair } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { loadModule } from "../src/app/config/load-module.js";
import { runCli, startCli } from "./support/cli.js";
import { eventually, localNetwork } from "./support/daemon.js";
import { counter, testSandbox } from "./support/sandbox.js";
import { tempDir } from "./support/temp-dir.js";
import { every } from "./support/workers.js";

const CONFIG = ["--config", "sidereal.config.ts"];

function folderWith(files) {
  const cwd = tempDir();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  return cwd;
}

test("a config in TypeScript brings its buildArgs and its sinks to every command, and is run afresh on SIGHUP", async () => {
  const sandbox = await testSandbox();
  const key = sandbox.createAccount();
  const target = sandbox.deploy(counter);
  const sinkSource = (file) => `
    import { appendFileSync } from "node:fs";
    import type { Sink } from "sidereal";
    export const file: string = "${file}";
    export const label = "from ${file}";
    export const lines = ({ path }: { path: string }): Sink => ({
      async send([alert]) { appendFileSync(path, alert.type + "\\n"); },
    });`;
  const cwd = folderWith({
    "package.json": '{ "type": "commonjs" }',
    "lines.ts": sinkSource("first.txt"),
    "sidereal.config.ts": `
      import { defineConfig } from "sidereal";
      import { file, label, lines } from "./lines.js";
      export default defineConfig({
        server: false,
        networks: ${JSON.stringify(localNetwork(sandbox))},
        components: { sinks: { lines } },
        sinks: { mine: { type: "lines", path: file } },
        monitors: [{ id: "bumps", network: "local", select: { events: ["bumped"] }, notify: ["mine"] }],
        workers: [{
          id: "bump", network: "local", operator: "${key.publicKey()}", targetContractId: "${target}", functionName: "bump",
          trigger: ${JSON.stringify(every(20))}, catchUp: "fire-once",
          buildArgs: (): string[] => [label],
        }],
      });`.replaceAll("\n", "\r\n"),
  });
  const env = { SIDEREAL_OPERATOR_SECRET: key.secret() };
  const sidereal = (...args) => runCli([...args, ...CONFIG], { cwd, env });
  const checked = await sidereal("check");
  expect([checked.code, checked.stdout]).toEqual([0, expect.stringContaining("the call would succeed now")]);

  const daemon = startCli(["run", ...CONFIG], { cwd, env });
  await daemon.waitFor(/Sidereal is running/);
  sandbox.closeEvery(100);
  const heardIn = (file) =>
    eventually(() => existsSync(join(cwd, file)) && readFileSync(join(cwd, file), "utf8")).toMatch(/^monitor.match\n/);
  await heardIn("first.txt");
  writeFileSync(join(cwd, "lines.ts"), sinkSource("second.txt"));
  daemon.child.kill("SIGHUP");
  await heardIn("second.txt");
  await eventually(() => sandbox.view(target, "count", ["from second.txt"])).toBeGreaterThan(1);
  sandbox.closeEvery(undefined);
  expect(await sandbox.view(target, "count", ["from first.txt"])).toBeGreaterThan(0);

  const manifest = await sidereal("manifest");
  expect(manifest.stdout.match(/builderHash/g)).toHaveLength(2);
  const verified = await sidereal("verify");
  expect([verified.code, verified.stdout]).toEqual([0, expect.stringMatching(/"status":"(fired|late)"/)]);
  for (const command of [
    ["deliveries", "list"],
    ["claims", "list"],
    ["sinks", "list"],
  ]) {
    expect(await sidereal(...command)).toMatchObject({ code: 0 });
  }
}, 120_000);

test("--manifest never runs a file, whatever it is called", async () => {
  const cwd = folderWith({
    "manifest.ts": 'import { writeFileSync } from "node:fs"; writeFileSync("ran", ""); export default {};',
  });
  const sandbox = await testSandbox();
  expect((await runCli(["verify", "--manifest", "manifest.ts", "--rpc", sandbox.url], { cwd })).code).toBe(2);
  expect(existsSync(join(cwd, "ran"))).toBe(false);
  expect((await runCli(["check", "--offline", "--config", "manifest.ts"], { cwd })).code).toBe(0);
  expect(existsSync(join(cwd, "ran"))).toBe(true);
});

const secret = Keypair.random().secret();

test.each([
  ["a syntax error", "\nexport default { a: 1,, };", /sidereal.config.ts:2: Unexpected token/],
  ["a failure", "const a: any = {};\n\na.b.c;", /reading 'c'.*sidereal.config.ts:3/],
  ["a Signer", "export default { networks: { a: { signer: { signHash() {} } } } };", /option `signers`/],
  ["no default export", "export const config = {};", /must end in: export default/],
  ["a type imported as a value", 'import { Sink } from "sidereal"; export default {};', /import type/],
  ["a mistyped key", "export default { monitor: [] };", /sidereal.config.ts: monitor: unknown key.*monitors/],
  [
    "a sink that is no function",
    "export default { components: { sinks: { a: 1 } } };",
    /components.sinks.a: must be a function/,
  ],
  ["a key", `export default { store: "${secret}" };`, /holds a secret key/],
  ["a key in its error", `throw new Error("${secret}");`, /holds a secret key/],
])("a config with %s is refused", async (_mistake, text, message) => {
  const { code, stderr } = await runCli(["check", "--offline", ...CONFIG], {
    cwd: folderWith({ "sidereal.config.ts": text }),
  });
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  expect(stderr).not.toContain(secret);
});

test("init writes a module that check accepts", async () => {
  const cwd = tempDir();
  expect((await runCli(["init", ...CONFIG], { cwd })).code).toBe(0);
  expect(readFileSync(join(cwd, "sidereal.config.ts"), "utf8")).toContain("url: process.env.RPC_URL ??");
  expect((await runCli(["check", "--offline", ...CONFIG], { cwd })).code).toBe(0);
});

test("a config that awaits for ever is refused", async () => {
  const path = join(folderWith({ "a.mjs": "await new Promise(() => {});" }), "a.mjs");
  await expect(loadModule(path, 100)).rejects.toThrow("still awaits something");
});

test("code that throws a secret is reported without it, is run once, and cannot keep a command alive", async () => {
  const sandbox = await testSandbox();
  const key = sandbox.createAccount();
  const cwd = folderWith({
    "sidereal.config.ts": `
      console.error("loading");
      setInterval(() => {}, 1000);
      export default {
        server: false,
        networks: ${JSON.stringify(localNetwork(sandbox))},
        components: { sinks: { queue: () => new URL("redis//u:hunter2@h") } },
        sinks: { jobs: { type: "queue" } },
        workers: [{
          id: "bump", network: "local", operator: "${key.publicKey()}", targetContractId: "${sandbox.deploy(counter)}",
          functionName: "bump", trigger: ${JSON.stringify(every(20))}, catchUp: "fire-once",
          buildArgs: () => [BigInt(process.env.SIDEREAL_OPERATOR_SECRET)],
        }],
      };`,
  });
  const said = {};
  for (const command of ["check", "run"]) {
    const env = { SIDEREAL_OPERATOR_SECRET: key.secret() };
    const { code, stdout, stderr } = await runCli([command, ...CONFIG], { cwd, env });
    expect([code, stderr.match(/loading/g)]).toEqual([2, ["loading"]]);
    expect(stdout + stderr).not.toMatch(new RegExp(`hunter2|${key.secret()}|\\n +at `));
    said[command] = stdout;
  }
  expect(said.check).toMatch(/sink jobs.*cannot open it[^]*worker bump.*holds a secret key/);
}, 120_000);
