import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Memo } from "@stellar/stellar-sdk";
import { vi } from "vitest";
import { launch } from "../../src/app/engine/run.js";
import { oracle, type Sandbox, startSandbox } from "../../src/sandbox/index.js";
import { apiClient, transfers } from "../support/api.js";
import { localNetwork } from "../support/daemon.js";
import { startReceiver } from "../support/receiver.js";
import { counter, deployPayroll, START_TIME } from "../support/sandbox.js";

const XLM = 10_000_000n;
/** In ledgers of five seconds. */
const PERIOD = 8;
const WINDOWS = 22;
const [LATE, MISSED] = [9, 15];

const until = (check: () => unknown) => vi.waitUntil(check, { timeout: 30_000, interval: 5 });

/** A trigger that first comes due some ledgers from now. */
function dueIn(sandbox: Sandbox, ledgers: number, everySeconds: number) {
  const startAt = (sandbox.latest.closeTime + ledgers * 5) * 1000;
  return {
    kind: "time",
    schedule: { kind: "interval", everyMs: everySeconds * 1000, startAt, timezone: "UTC" },
  } as const;
}

/** A worker whose oracles have no price, so that its first window, in the next ledger, opens its breaker. */
export function guardedWorker(sandbox: Sandbox, operator: string) {
  const feed = () => ({ contractId: sandbox.deploy(oracle, { args: [7, 1] }), asset: "BTC" });
  return {
    id: "rebalance",
    network: "local",
    operator,
    targetContractId: sandbox.deploy(counter),
    functionName: "tick",
    trigger: dueIn(sandbox, 1, 3600),
    catchUp: "fire-once",
    guards: {
      primary: feed(),
      secondary: feed(),
      staleness: { maxAgeSeconds: 600 },
      deviation: { maxDivergenceBps: 100 },
      breaker: { maxConsecutiveTrips: 1 },
    },
  };
}

/**
 * A daemon with a history. It has fired `payroll` 22 times, and the breaker of `rebalance` is open. Someone else runs
 * `harvest`, and of its 22 windows was late for the 10th and missed the 16th, which the backstop settled. Three large
 * transfers matched, and their webhook refused them all.
 */
export async function startScene() {
  const sandbox = await startSandbox({ startTime: START_TIME });
  const receiver = await startReceiver(() => 500);
  const directory = mkdtempSync(join(tmpdir(), "sidereal-"));
  const [key, other, payer, payee] = [1, 2, 3, 4].map(() => sandbox.createAccount(100_000n * XLM));
  const payroll = await deployPayroll(sandbox, { period: 1 });
  const farm = sandbox.deploy(counter);
  const shared = { network: "local", latencyBoundLedgers: 2, graceLedgers: 2, activeFrom: sandbox.latest.sequence };
  const engine = await launch(
    {
      store: join(directory, "store.db"),
      server: { port: 0, requestsPerMinute: 1e6 },
      networks: localNetwork(sandbox),
      sinks: { ops: { type: "webhook", url: receiver.url, maxAttempts: 1 } },
      monitors: [{ ...transfers, id: "large-transfers", where: `args.amount >= ${1000n * XLM}`, notify: ["ops"] }],
      workers: [
        {
          ...shared,
          id: "payroll",
          operator: key.publicKey(),
          targetContractId: payroll.id,
          functionName: "disburse",
          trigger: dueIn(sandbox, 3, PERIOD * 5),
          catchUp: "fire-once",
        },
        {
          ...shared,
          id: "harvest",
          role: "verify",
          operator: other.publicKey(),
          targetContractId: farm,
          functionName: "tick",
          trigger: dueIn(sandbox, 1, PERIOD * 5),
        },
        guardedWorker(sandbox, key.publicKey()),
      ],
      backstops: [{ subscriptionId: "harvest-cover", workerId: "harvest", tier: "time-insensitive", graceLedgers: 2 }],
    },
    { env: { SIDEREAL_OPERATOR_SECRET: key.secret() } },
  );
  const api = apiClient(engine.url!);
  const memos = ["invoice 2041", "rent", "café & croissants"];

  for (let window = 0; window < WINDOWS; window++) {
    for (let sinceDue = 0; sinceDue < PERIOD; sinceDue++) {
      const sent = sandbox.node.count("sendTransaction");
      await sandbox.closeLedger();
      const daemonSends = sinceDue === 2 || (window === MISSED && sinceDue === 5);
      if (daemonSends) await until(() => sandbox.node.count("sendTransaction") > sent);
      if (window !== MISSED && sinceDue === (window === LATE ? 3 : window % 5 === 3 ? 1 : 0))
        await sandbox.invoke(other, farm, "tick");
    }
    const memo = memos[window - 17];
    if (memo) await sandbox.pay(payer, payee.publicKey(), BigInt(window) * 1_255_000_000n, { memo: Memo.text(memo) });
  }
  const { monitors, workers } = engine.daemon.networks.get("local")!;
  await until(() => monitors.source.status().cursor === sandbox.latest.sequence);
  await until(() => workers.verifier.status().through === sandbox.latest.sequence);
  await until(async () => (await api.items("/v1/dead-letters")).length === memos.length);

  async function stop() {
    await engine.stop();
    receiver.stop();
    await sandbox.stop();
    rmSync(directory, { recursive: true });
  }
  return { url: engine.url!, sandbox, payroll, key, other, stop };
}
