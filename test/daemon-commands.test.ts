import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { runCli, startCli } from "./support/cli.js";
import { eventually, localNetwork } from "./support/daemon.js";
import { testReceiver } from "./support/receiver.js";
import { deployPayroll, guarded, testSandbox } from "./support/sandbox.js";
import { tempDir } from "./support/temp-dir.js";

const records = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test("init writes a config that check accepts, and never overwrites one", async () => {
  const cwd = tempDir();
  expect((await runCli(["init"], { cwd })).code).toBe(0);
  const written = readFileSync(join(cwd, "sidereal.yaml"), "utf8");
  writeFileSync(join(cwd, "sidereal.yaml"), `${written}# mine\n`);
  expect(await runCli(["init"], { cwd })).toMatchObject({ code: 2, stderr: expect.stringContaining("already there") });
  expect(readFileSync(join(cwd, "sidereal.yaml"), "utf8")).toContain("# mine");
  expect((await runCli(["check", "--offline"], { cwd })).code).toBe(0);
});

test("check dry-runs workers without a key, and sends nothing", async () => {
  const sandbox = await testSandbox();
  const { id, owner } = await deployPayroll(sandbox);
  const trigger = { kind: "time", schedule: { kind: "cron", expression: "0 0 * * *", timezone: "UTC" } };
  const worker = { network: "local", operator: owner.publicKey(), trigger, catchUp: "fire-all" };
  const workers = [
    { ...worker, id: "pay", targetContractId: id, functionName: "disburse", notDueErrors: [3] },
    {
      ...worker,
      id: "greedy",
      targetContractId: sandbox.deploy(guarded),
      functionName: "act",
      args: [owner.publicKey()],
    },
  ];
  const cwd = tempDir();
  writeFileSync(join(cwd, "sidereal.yaml"), stringify({ networks: localNetwork(sandbox), workers }));
  const { code, stdout } = await runCli(["check"], { cwd });
  expect(code).toBe(1);
  expect(records(stdout).slice(-2)).toMatchObject([
    { subject: "worker pay", status: "ok", detail: expect.stringMatching(/NotDue.*next due 2026-01-02T00:00/) },
    { subject: "worker greedy", status: "error", detail: expect.stringContaining("authorization") },
  ]);
  expect(sandbox.node.count("sendTransaction")).toBe(0);
});

test("run reloads on SIGHUP, keeps the old config over a bad one, delivers a replay, and stops on SIGTERM", async () => {
  const sandbox = await testSandbox();
  let down = true;
  const receiver = await testReceiver(() => (down ? 500 : 200));
  const cwd = tempDir();
  const sinks = { hook: { type: "webhook", url: "${HOOK}", maxAttempts: 1 } };
  const config = { server: { port: 0 }, networks: localNetwork(sandbox), sinks };
  writeFileSync(join(cwd, "sidereal.yaml"), stringify(config));
  const daemon = startCli(["run"], { cwd, env: { HOOK: receiver.url } });
  const reloadWith = (monitor, logged) => {
    writeFileSync(
      join(cwd, "sidereal.yaml"),
      stringify({ ...config, monitors: [{ id: "m", network: "local", ...monitor }] }),
    );
    daemon.child.kill("SIGHUP");
    return daemon.waitFor(logged);
  };
  await daemon.waitFor(/Sidereal is running/);
  await reloadWith({ select: { operations: ["payment"] }, notify: ["hook"] }, /Reloaded the config/);
  await reloadWith({ notfy: [] }, /sidereal.yaml:\d+.*the old one stays/);

  await sandbox.confirm(await sandbox.pay(sandbox.createAccount(), sandbox.createAccount().publicKey(), 7n));
  await daemon.waitFor(/dead letter/);
  const [letter] = records((await runCli(["deliveries"], { cwd })).stdout);
  expect(letter).toMatchObject({ stream: "m", error: "HTTP 500", body: { type: "monitor.match" } });
  down = false;
  expect((await runCli(["deliveries", "replay", "--id", String(letter.id)], { cwd })).stderr).toContain("Queued 1 ");
  await eventually(() => receiver.accepted().map(({ headers }) => headers["webhook-id"])).toEqual([letter.messageId]);

  daemon.child.kill("SIGTERM");
  const { code, stderr } = await daemon.exited;
  expect(code).toBe(0);
  expect(records(stderr).at(-1)).toMatchObject({ level: "info", msg: "Stopped" });
  expect(stderr).not.toContain(sandbox.url);
  expect(stderr).not.toContain(receiver.url);
});
