// The two first guides, typed into a shell as they stand, but for free ports and a quicker chain.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { SIDEREAL, startCli } from "../support/cli.js";
import { recipe } from "../support/recipes.js";
import { ROOT } from "../support/snippets.js";
import { tempDir } from "../support/temp-dir.js";

const soon = (look) => expect.poll(look, { timeout: 60_000, interval: 1000 });

/** A folder like a clone, in which the guide's first step is running. */
async function reader(page: string, ledgerMs: number) {
  const cwd = tempDir();
  mkdirSync(join(cwd, "bin"));
  for (const name of ["examples", "package.json"]) cpSync(join(ROOT, name), join(cwd, name), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(cwd, "node_modules"));
  symlinkSync(SIDEREAL, join(cwd, "bin/sidereal"));
  const env = { ...process.env, PATH: `${join(cwd, "bin")}${delimiter}${process.env.PATH}` };

  const [words] = recipe(page, "1. Start a network").commands();
  const sandbox = startCli([...words, "--port", "0", "--ledger-ms", `${ledgerMs}`], { cwd });
  writeFileSync(join(cwd, "sandbox.env"), (await sandbox.waitFor(/^export .*\n/))[0]);

  const script = (heading: string, index = 0) => recipe(page, heading).blocks("sh")[index];
  /** What it printed, whatever its exit code. */
  const type = (text: string) =>
    promisify(execFile)("bash", ["-ec", `. ./sandbox.env\n${text}`], { cwd, env }).then(
      ({ stdout }) => stdout,
      ({ stdout, stderr }) => stdout + stderr,
    );
  /** Leaves its last line running. */
  function leave(text: string) {
    const child = spawn("bash", ["-ec", text.replace(/(.*\n)$/, "exec $1")], { cwd, env });
    async function stop() {
      if (child.kill("SIGKILL")) await once(child, "close");
    }
    const terminal = { printed: "", stop };
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (terminal.printed += chunk));
    onTestFinished(stop);
    return terminal;
  }
  async function runDaemon(config: string, text: string) {
    const file = join(cwd, "sidereal.yaml");
    writeFileSync(file, `${config}server:\n  port: \${PORT:-0}\n`);
    const daemon = leave(text);
    await soon(() => daemon.printed).toContain("Sidereal is running");
    const [, port] = /127\.0\.0\.1:(\d+).*Sidereal is running/.exec(daemon.printed);
    appendFileSync(join(cwd, "sandbox.env"), `export PORT=${port}\n`);
  }
  return { script, type, leave, runDaemon };
}

test("a first monitor posts deposits, names a receiver that is away, and loses none", async () => {
  const page = "docs/watch/first-monitor.md";
  const { script, type, leave, runDaemon } = await reader(page, 200);
  const receive = (port) => leave(script("2. Start a receiver").replace("9000", port));
  const first = receive("0");
  await soon(() => first.printed).toContain("Listening");
  const [, port] = /:(\d+)/.exec(first.printed);
  const [config] = recipe(page, "3. Describe the monitor").blocks("yaml");
  await runDaemon(config.replace("9000", port), script("4. Run it"));
  await soon(() => first.printed).toMatch(/"asset":"native".*\n/);

  await first.stop();
  await soon(() => type(script("5. Break it"))).toMatch(/"hint".*/);
  expect(await type(script("5. Break it"))).toMatch(/backend.*(ECONNREFUSED|refused)/);
  const second = receive(port);
  await soon(() => type(script("5. Break it"))).not.toContain('"hint"');
  const invoices = [...`${first.printed}${second.printed}`.matchAll(/invoice (\d+)/g)].map(([, text]) => Number(text));
  const distinct = [...new Set(invoices)];
  expect(distinct.length).toBeGreaterThan(2);
  expect(distinct).toEqual(distinct.map((_, index) => distinct[0] + index));
}, 120_000);

test("a first worker is proved to have fired, says why it has stopped, and pays when refilled", async () => {
  const page = "docs/fire/first-worker.md";
  const { script, type, runDaemon } = await reader(page, 300);
  const [config] = recipe(page, "3. Describe the worker").blocks("yaml");
  await runDaemon(config, script("2. Get a key") + script("4. Run it"));
  await soon(() => type(script("5. Prove it"))).toContain('"status":"fired"');

  await soon(() => type(script("6. Let it run dry"))).toMatch(/payroll.*InsufficientBalance.*"hint"/);
  expect(await type(script("6. Let it run dry", 1))).toContain('"successful":true');
  const payouts = async () => (await type(script("5. Prove it"))).match(/"settlement"/g)?.length;
  await soon(payouts).toBeGreaterThan(5);
}, 180_000);
