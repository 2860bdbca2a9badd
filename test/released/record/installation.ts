// What the operator of a recording has set up: a config, and resources that are made through the API.

import { type Contracts, neighbour, operator, PASSPHRASE } from "../scene.js";

export const FIRST = { ledger: 1000, closeTime: Date.parse("2026-01-01T00:00:00Z") / 1000 };
const LEDGER_MS = 5_000;
const LEDGERS_A_DAY = 17_280;

function every(ledgers: number, { from }: { from: number }) {
  const startAt = FIRST.closeTime * 1000 + (from - FIRST.ledger) * LEDGER_MS;
  return { kind: "time", schedule: { kind: "interval", everyMs: ledgers * LEDGER_MS, startAt, timezone: "UTC" } };
}

function worker({ desk }: Contracts, id: string, functionName: string, fields: object) {
  const target = { targetContractId: desk, functionName };
  const bounds = { latencyBoundLedgers: 2, graceLedgers: 2 };
  return { id, network: "local", operator: operator.publicKey(), ...target, ...bounds, ...fields };
}

/** At `first` the config has one worker. At `edited` the payroll has a tighter bound than at `full`. */
export type Edition = "first" | "full" | "edited";

export function configOf(contracts: Contracts, edition: Edition) {
  const { desk, primaryOracle, secondaryOracle } = contracts;
  const audit = worker(contracts, "audit", "audit", { trigger: every(LEDGERS_A_DAY, { from: 1002 }) });
  const others = [
    worker(contracts, "payroll", "pay", {
      trigger: every(8, { from: 1010 }),
      catchUp: "fire-all",
      latencyBoundLedgers: edition === "edited" ? 2 : 3,
      notify: ["accepting"],
    }),
    worker(contracts, "orders", "settle", {
      trigger: { kind: "event", contractId: desk, eventTopic: "placed", where: "args.amount >= 100" },
      args: { order: { expr: "event.args.order" } },
      catchUp: "fire-all",
    }),
    worker(contracts, "sweeper", "sweep", {
      trigger: { kind: "computation", contractId: desk, functionName: "needs_sweep", when: "result" },
    }),
    worker(contracts, "closing", "close_day", {
      trigger: { kind: "time", schedule: { kind: "cron", expression: "50 1 1 * * *", timezone: "Europe/Rome" } },
      activeUntil: 1023,
    }),
    worker(contracts, "guarded", "rebalance", {
      trigger: every(12, { from: 1012 }),
      activeUntil: 1024,
      catchUp: "fire-all",
      guards: {
        primary: { contractId: primaryOracle, asset: "XLM" },
        secondary: { contractId: secondaryOracle, asset: "XLM" },
        staleness: { maxAgeSeconds: 600 },
        deviation: { maxDivergenceBps: 100 },
        breaker: { maxConsecutiveTrips: 1 },
      },
    }),
  ];
  return {
    store: "${STORE}",
    server: { port: 0, requestsPerMinute: 1_000_000 },
    // With the default, a daemon that starts a week after the recording would prune its delivered alerts.
    retentionDays: 36_500,
    networks: { local: { passphrase: PASSPHRASE, rpc: [{ name: "node", url: "${RPC_URL}" }], validForLedgers: 3 } },
    sinks: {
      accepting: { type: "webhook", url: "${HOOK_URL}/accepting" },
      refusing: { type: "webhook", url: "${HOOK_URL}/refusing", maxAttempts: 1 },
      away: { type: "webhook", url: "${HOOK_URL}/away" },
    },
    monitors: [
      {
        id: "placed",
        network: "local",
        select: { events: ["placed"], addresses: [desk] },
        where: "args.amount > 0",
        notify: ["accepting", "refusing", "away"],
        maxBacklog: 1,
      },
    ],
    workers: edition === "first" ? [audit] : [audit, ...others],
  };
}

/** In the order of their making. No monitor notifies the sink, so nothing is ever sent to it. */
export function resourcesOf(contracts: Contracts): [kind: string, body: object][] {
  const cover = { workerId: "neighbour", tier: "time-insensitive", graceLedgers: 1 };
  return [
    ["specs", { id: "orders", spec: { events: { placed: { topics: { order: "u64" }, data: { amount: "i128" } } } } }],
    ["sinks", { id: "chat", type: "slack", url: "https://chat.invalid/hook", template: "{{name}} – «{{args.to}}»" }],
    ["monitors", { id: "payments", network: "local", select: { operations: ["Payment"] } }],
    [
      "workers",
      worker(contracts, "reopen", "reopen", {
        trigger: { kind: "time", schedule: { kind: "after-last", everyMs: 86_400_000 } },
      }),
    ],
    [
      "workers",
      worker(contracts, "neighbour", "harvest", {
        role: "verify",
        operator: neighbour.publicKey(),
        trigger: every(LEDGERS_A_DAY, { from: 1013 }),
        latencyBoundLedgers: 1,
        graceLedgers: 1,
      }),
    ],
    ["backstops", { subscriptionId: "cover", ...cover }],
    ["backstops", { subscriptionId: "dropped", ...cover }],
  ];
}
