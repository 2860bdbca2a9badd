import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { Keypair } from "@stellar/stellar-sdk";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { looksLikeSecret } from "../../src/submit/signers/secret-scan.js";
import { ROOT, snippets } from "../support/snippets.js";

const scratch = mkdtempSync(join(tmpdir(), "sidereal-package-"));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

const { devDependencies, allowScripts } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
// The key is in the environment of every build, as it would be on an operator's machine.
const secret = Keypair.random().secret();
const env = { ...process.env, SIDEREAL_OPERATOR_SECRET: secret };

async function run(cwd, command, ...args) {
  const { stdout } = await promisify(execFile)(command, args, { cwd, env, maxBuffer: 2 ** 26 }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

const sources = {
  async "npm pack"() {
    await run(ROOT, "npm", "pack", "--pack-destination", scratch);
    return join(
      scratch,
      readdirSync(scratch).find((name) => name.endsWith(".tgz")),
    );
  },
  "a git URL": async () => `git+${pathToFileURL(ROOT).href}`,
};

const PROGRAM = `
import { type Occurrence, scan } from "sidereal";
import { startSandbox } from "sidereal/sandbox";

const sandbox = await startSandbox();
await sandbox.confirm(await sandbox.pay(sandbox.createAccount(), sandbox.createAccount().publicKey(), 42n));
const found: Occurrence[] = [];
for await (const occurrence of scan({ rpc: [sandbox.url], operations: ["Payment"] })) found.push(occurrence);
// @ts-expect-error A ledger is a number, which shows that the types have not decayed to any.
found[0]?.block.number satisfies string | undefined;
console.log(found.map(({ args }) => String(args.amount)).join());
await sandbox.stop();
`;

describe.each(Object.keys(sources))("installed from %s", (source) => {
  const project = join(scratch, source.replaceAll(" ", "-"));
  const installed = join(project, "node_modules/sidereal");

  beforeAll(async () => {
    mkdirSync(project);
    writeFileSync(join(project, "package.json"), JSON.stringify({ type: "module", private: true, allowScripts }));
    const tools = ["typescript", "@types/node"].map((name) => `${name}@${devDependencies[name]}`);
    await run(project, "npm", "install", "--no-audit", "--no-fund", await sources[source](), ...tools);
  });

  test("the demo fires a window and serves its dashboard", async () => {
    const demo = spawn(join(project, "node_modules/.bin/sidereal"), ["demo", "--ledger-ms", "50"], { cwd: project });
    onTestFinished(() => void demo.kill("SIGKILL"));
    const lines: string[] = [];
    for (const input of [demo.stdout, demo.stderr]) createInterface({ input }).on("line", (line) => lines.push(line));
    await expect.poll(() => lines.join("\n"), { timeout: 60_000 }).toMatch(/"type":"verdict".*"status":"fired"/);

    const [url] = /http:\/\/127\.0\.0\.1:\d+/.exec(lines.find((line) => line.includes("Dashboard")));
    const page = await (await fetch(url)).text();
    const [, script] = /<script type="module"[^>]* src="([^"]+)"/.exec(page);
    const bundle = await fetch(new URL(script, url));
    expect([bundle.status, bundle.headers.get("content-type")]).toEqual([200, expect.stringContaining("javascript")]);
    demo.kill("SIGTERM");
    expect(await once(demo, "exit")).toEqual([0, null]);
  });

  test("a program that imports both entry points type-checks and runs, and the manual's programs type-check", async () => {
    writeFileSync(join(project, "program.ts"), PROGRAM);
    for (const { place, code } of snippets("ts")) writeFileSync(join(project, `${place.replace(/\W/g, "-")}.ts`), code);
    const compilerOptions = { strict: true, module: "nodenext", target: "es2023", types: ["node"], outDir: "out" };
    writeFileSync(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions }));
    await run(project, "node_modules/.bin/tsc");
    expect(await run(project, process.execPath, "out/program.js")).toBe("42\n");
  });

  test("no file holds a secret key or a test, the dashboard's bundle included", () => {
    const files = readdirSync(installed, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name))
      .filter((file) => !file.startsWith(join(installed, "node_modules")));
    expect(files).toContainEqual(expect.stringMatching(/dist\/web\/assets\/.*\.js$/));
    expect(files.filter((file) => /\.test\.|\.env$|\.db$/.test(file))).toEqual([]);
    expect(looksLikeSecret(`const key="${secret}";`)).toBe(true);
    expect(files.filter((file) => looksLikeSecret(readFileSync(file, "latin1")))).toEqual([]);
  });
});
