// What the watching guides' reader has: a node, an account, and receivers. Every address in it is on loopback.

import { execFile } from "node:child_process";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { Networks } from "@stellar/stellar-sdk";
import { expect, onTestFinished, vi } from "vitest";
import { loadConfig } from "../../../src/app/config/load-config.js";
import { launch } from "../../../src/app/engine/run.js";
import { apiClient } from "../../support/api.js";
import { runHere } from "../../support/cli.js";
import { eventually } from "../../support/daemon.js";
import { ROUTING_KEY } from "../../support/pagerduty.js";
import { testReceiver } from "../../support/receiver.js";
import { testSandbox } from "../../support/sandbox.js";
import { tempDir } from "../../support/temp-dir.js";

export const XLM = 10_000_000n;

export const recordsIn = (stdout: string) => stdout.match(/.+/g)?.map((line) => JSON.parse(line)) ?? [];

/** Runs a command that must succeed, and gives what it printed. */
export async function printed(words: string[]) {
  const { code, stdout, stderr } = await runHere(words);
  expect(code, stderr).toBe(0);
  return stdout;
}

export async function scene(options = {}) {
  const LEDGERS = join(tempDir(), "ledgers");
  const sandbox = await testSandbox({ networkPassphrase: Networks.PUBLIC, exportDir: LEDGERS, ...options });
  const backend = { status: 200 };
  const hook = await testReceiver(() => backend.status);
  const slack = await testReceiver();
  const [owner, payer] = [sandbox.createAccount(), sandbox.createAccount()];
  const env: Record<string, string> = {
    RPC_URL: sandbox.url,
    LEDGERS,
    ACCOUNT: owner.publicKey(),
    TOKEN: sandbox.deployAsset(),
    HOOK_URL: hook.url,
    HOOK_SECRET: Buffer.alloc(32, 1).toString("base64"),
    SLACK_URL: slack.url,
    PAGERDUTY_KEY: ROUTING_KEY,
  };

  /** Starts a recipe's config. `sinks` has the settings that take a sink from its service to a mock. */
  async function start(file: string, sinks: Record<string, object> = {}) {
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    onTestFinished(() => void vi.unstubAllEnvs());
    const config = await loadConfig(file, { env });
    for (const [name, settings] of Object.entries(sinks)) Object.assign(config.sinks[name], settings);
    const engine = await launch({ ...config, server: { port: 0 } }, { env: {} });
    onTestFinished(() => engine.stop());
    const { source } = engine.daemon.networks.get("mainnet").monitors;
    const toEngine = (word: string) => word.replace("http://127.0.0.1:7800", engine.url);
    return {
      ...apiClient(engine.url),
      stop: () => engine.stop(),
      status: () => source.status(),
      caughtUp: () => eventually(() => source.status().cursor).toBe(sandbox.latest.sequence),
      sidereal: async (words: string[]) => recordsIn(await printed([...words, "--config", file])),
      curl: (words: string[]) =>
        promisify(execFile)("curl", ["-fsS", "--noproxy", "*", ...words.map(toEngine)], { cwd: dirname(file) }),
    };
  }

  /** One payment in a ledger of its own. */
  async function pay(amount: bigint, to = env.ACCOUNT, more = {}) {
    const hash = await sandbox.pay(payer, to, amount, more);
    return { ...(await sandbox.confirm(hash)), hash };
  }
  const matches = () => hook.accepted().filter(({ json }) => json.type === "monitor.match");
  const amounts = () => matches().map(({ json }) => BigInt(json.data.occurrence.args.amount));
  return { sandbox, env, owner, payer, backend, hook, slack, start, pay, matches, amounts };
}
