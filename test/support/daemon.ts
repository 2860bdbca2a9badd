import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import type { ConfigInput } from "../../src/app/config/config-schema.js";
import { launch, type RunOptions } from "../../src/app/engine/run.js";
import type { Sandbox } from "../../src/sandbox/index.js";
import { tempDir } from "./temp-dir.js";

/**
 * The `networks` of a config whose one network, `local`, is this sandbox. Many tests close a ledger once a number of
 * transactions has been sent, so it anchors only if `settings` say so.
 */
export function localNetwork(sandbox: Sandbox, settings = {}) {
  const rpc = [{ name: "node", url: sandbox.url }];
  return { local: { passphrase: sandbox.networkPassphrase, rpc, anchor: false, ...settings } };
}

/** Waits for a daemon, which works in the background, to make something true. */
export function eventually<T>(look: () => T) {
  return expect.poll(look, { timeout: 20_000, interval: 10 });
}

/** A daemon on a sandbox, with a new store and no server unless the config says so. It stops after the test. */
export async function testDaemon(sandbox: Sandbox, input: ConfigInput = {}, options: RunOptions = {}) {
  const config: ConfigInput = {
    store: join(tempDir(), "store.db"),
    server: false,
    networks: localNetwork(sandbox),
    ...input,
  };
  const engine = await launch(config, { env: {}, ...options });
  onTestFinished(() => engine.stop());
  const network = engine.daemon.networks.get("local")!;
  /** Resolves once the source has committed the sandbox's latest ledger. */
  const caughtUp = () => eventually(() => network.monitors.source.status().cursor).toBe(sandbox.latest.sequence);
  return { ...engine, config, network, caughtUp };
}
