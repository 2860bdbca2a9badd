import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { loadConfig } from "../../src/app/config/load-config.js";
import { launch } from "../../src/app/engine/run.js";
import { inspect } from "../../src/app/health/inspect/inspect.js";
import { silentLogger } from "../../src/base/logger.js";
import { localNetwork } from "../support/daemon.js";
import { counter, testSandbox } from "../support/sandbox.js";
import { tempDir } from "../support/temp-dir.js";

/** A daemon on a config file, whose only sink is a program that takes a monitor's matches. */
async function stage() {
  const sandbox = await testSandbox();
  const key = sandbox.createAccount();
  const worker = {
    id: "job",
    network: "local",
    operator: key.publicKey(),
    catchUp: "fire-all",
    targetContractId: sandbox.deploy(counter),
    functionName: "tick",
    trigger: { kind: "time", schedule: { kind: "cron", expression: "0 0 1 1 *", timezone: "UTC" } },
  };
  const usual = {
    server: false,
    networks: localNetwork(sandbox, { anchor: false }),
    sinks: { books: { type: "file", path: "books.jsonl" } },
    monitors: [{ id: "deposits", network: "local", select: { payments: true }, notify: ["books"] }],
    workers: [worker],
  };
  const path = join(tempDir(), "sidereal.yaml");
  const write = (changes = {}) => writeFileSync(path, stringify({ ...usual, ...changes }));
  write();
  const warned: string[] = [];
  const logger = { ...silentLogger, warn: (_fields: unknown, message: string) => void warned.push(message) };
  const engine = await launch(path, { logger, env: { SIDEREAL_OPERATOR_SECRET: key.secret() } });
  onTestFinished(() => engine.stop());
  return { engine, path, usual, worker, write, warned };
}

test("a config file that a reload refuses is a concern, with the mistake, until a reload succeeds", async () => {
  const { engine, usual, worker, write } = await stage();
  const afterReload = async (changes = {}) => {
    write(changes);
    await engine.reload().catch(() => "the concern tells");
    return engine.daemon.concerns();
  };
  const refused = (message: RegExp, hint: RegExp) => [
    {
      id: "daemon.reload_refused:sidereal",
      message: expect.stringMatching(message),
      hint: expect.stringMatching(hint),
    },
  ];
  expect(await afterReload({ workers: [{ ...worker, functionName: "tock" }] })).toMatchObject(
    refused(/has no function tock/, /sidereal check/),
  );
  expect(await afterReload({ sinsk: {} })).toMatchObject(refused(/sidereal.yaml:\d+.*sinsk/, /sidereal check/));
  expect(await afterReload({ leaseMs: 45_000 })).toMatchObject(refused(/leaseMs needs a restart/, /^Restart/));
  expect(await afterReload()).toEqual([]);

  await expect(engine.reload({ ...usual, leaseMs: 45_000 })).rejects.toThrow("needs a restart");
  engine.daemon.concernList.outdate();
  expect(await engine.daemon.concerns()).toEqual([]);
});

test("the start and `check` warn of a worker whose trouble nobody would hear of", async () => {
  const { path, usual, worker, write, warned } = await stage();
  const unheard = (said: string[]) => said.filter((text) => /^Nobody will hear .* of job\./.test(text));
  const checked = async (changes = {}) => {
    write(changes);
    const warnings: string[] = [];
    for await (const { status, detail } of inspect(await loadConfig(path)))
      if (status === "warning") warnings.push(detail);
    return unheard(warnings);
  };
  expect(unheard(warned)).toHaveLength(1);
  expect(await checked()).toHaveLength(1);
  expect(await checked({ workers: [{ ...worker, notify: ["books"] }] })).toEqual([]);
  expect(await checked({ sinks: { ...usual.sinks, console: { type: "stdout" } } })).toEqual([]);
});
