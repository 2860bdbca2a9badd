import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import type { Keypair } from "@stellar/stellar-sdk";
import type { ConfigInput } from "../../dist/app/config/config-schema.js";
import type { Sandbox } from "../../dist/sandbox/index.js";
import { serve, until } from "./loopback.js";
import { startCommand } from "./processes.js";
import { scratchPath } from "./scratch.js";

export function networkOf(sandbox: Sandbox, url = sandbox.url) {
  return { passphrase: sandbox.networkPassphrase, rpc: [{ name: "node", url }], channels: [] };
}

export function signedWebhook(url: string) {
  return { type: "webhook", url, secret: `whsec_${randomBytes(24).toString("base64")}` } as const;
}

async function freePort(): Promise<string> {
  const { url, stop } = await serve(() => {});
  stop();
  return new URL(url).port;
}

/** `sidereal run` in a process of its own, with its API up, by default on a new SQLite store. Resolves once it is ready. */
export async function startDaemon(
  config: ConfigInput,
  { operator, oneCore, stalls }: { operator?: Keypair; oneCore?: boolean; stalls?: boolean } = {},
) {
  const port = await freePort();
  const path = scratchPath("sidereal.yaml");
  writeFileSync(path, JSON.stringify({ store: scratchPath("store.db"), server: { port }, ...config }, null, 1));
  const env = {
    ...(operator && { SIDEREAL_OPERATOR_SECRET: operator.secret() }),
    ...(stalls && { BENCH_STALLS: "1" }),
  };
  const startedAt = performance.now();
  const { child, usageSoFar, finished } = startCommand(["run", "--config", path], "ignore", { env, oneCore });
  const ask = (route: string, init?: RequestInit) => fetch(`http://127.0.0.1:${port}${route}`, init);
  const isReady = async () => {
    if (child.exitCode !== null) assert.fail(`The daemon stopped at ${JSON.stringify(await finished())}`);
    return ask("/ready").then(
      ({ ok }) => ok,
      () => false,
    );
  };
  await until("the daemon to be ready", isReady, 100);
  const startSeconds = (performance.now() - startedAt) / 1000;
  /** With a body, it is a POST. */
  const text = async (route: string, body?: object) => {
    const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
    const response = await ask(route, body && post);
    assert(response.ok, `${route} answered ${response.status}`);
    return response.text();
  };
  return {
    startSeconds,
    configPath: path,
    usageSoFar,
    text,
    reload: () => child.kill("SIGHUP"),
    get: async <Answer>(route: string): Promise<Answer> => JSON.parse(await text(route)),
    stop() {
      child.kill("SIGTERM");
      return finished();
    },
  };
}
