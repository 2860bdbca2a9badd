import assert from "node:assert/strict";
import type { Keypair } from "@stellar/stellar-sdk";
import type { ConfigInput } from "../../dist/app/config/config-schema.js";
import { resolveConfig } from "../../dist/app/config/resolve-config.js";
import { Daemon } from "../../dist/app/engine/daemon.js";
import type { Sandbox } from "../../dist/sandbox/index.js";
import { virtualClock } from "../../test/support/virtual-clock.js";
import { scratchPath } from "./scratch.js";
import { LEDGER_MS } from "./time-workers.js";

/** Bodies only, before any compression. */
export interface Use {
  requests: number;
  sent: number;
  received: number;
}

interface Scene {
  readonly sandbox: Sandbox;
  readonly operator?: Keypair;
  /** Brings the next ledger. Default: the sandbox closes one. */
  readonly next?: () => unknown;
}

/** A daemon in this process, on a virtual clock with a ledger every five seconds, whose RPC use is counted. */
export async function meteredDaemon(
  input: ConfigInput,
  { sandbox, operator, next = () => sandbox.closeLedger() }: Scene,
) {
  const clock = virtualClock(sandbox.latest.closeTime * 1000);
  let use: Use = { requests: 0, sent: 0, received: 0 };
  const realFetch = globalThis.fetch;
  globalThis.fetch = async (url, init) => {
    const answer = await sandbox.node.fetch(url, init);
    const { byteLength } = await answer.clone().arrayBuffer();
    use.requests++;
    use.sent += typeof init?.body === "string" ? Buffer.byteLength(init.body) : 0;
    use.received += byteLength;
    return answer;
  };
  const networks = { local: { passphrase: sandbox.networkPassphrase, rpc: [{ name: "node", url: sandbox.url }] } };
  const config = await resolveConfig(
    { store: scratchPath("store.db"), server: false, networks, ...input },
    { directory: "." },
  );
  const daemon = await Daemon.open(config, {
    env: operator ? { SIDEREAL_OPERATOR_SECRET: operator.secret() } : {},
    clock,
  });
  daemon.start();
  return {
    daemon,
    /** What the daemon asks while so many ledgers close. */
    async during(ledgers: number): Promise<Use> {
      use = { requests: 0, sent: 0, received: 0 };
      for (let left = ledgers; left > 0; left--) {
        await next();
        await clock.sleep(LEDGER_MS);
      }
      assert.deepEqual(daemon.problems(), []);
      return { ...use };
    },
    async stop() {
      await daemon.stop();
      globalThis.fetch = realFetch;
    },
  };
}
