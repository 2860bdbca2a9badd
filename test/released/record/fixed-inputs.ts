// Workers and schedules that the story has no room for. They are recorded beside what the release made of them.

import { alice, type Contracts, operator } from "../scene.js";

export function workersOf({ desk }: Contracts): object[] {
  const schedule = { kind: "interval", everyMs: 60_000, timezone: "UTC" };
  const plain = {
    network: "local",
    operator: operator.publicKey(),
    targetContractId: desk,
    functionName: "settle",
    activeFrom: 1000,
    trigger: { kind: "time", schedule },
  };
  const eventSpec = { events: { placed: { topics: { order: "u64" }, data: [{ amount: "i128" }] } } };
  const variants = {
    defaults: {},
    "no-arguments": { args: [] },
    "not-terms": { activeUntil: 2000, notDueErrors: [3], limits: { paidAttemptsPerWindow: 1 }, role: "verify" },
    bounds: { latencyBoundLedgers: 1, graceLedgers: 0, catchUp: "fire-all" },
    "by-position": { args: [1, "18446744073709551615", true, null, "0x00ff", alice.publicKey(), ["é", "😀\n"]] },
    "by-name": { args: { b: { 10: 1, 9: 2, Z: 3, a: 4, é: 5 }, a: { expr: "ledgerSequence + 1" } } },
    typed: {
      args: [1],
      spec: [{ function_v0: { name: "settle", inputs: [{ name: "order", type: "u64" }], outputs: [] } }],
    },
    program: { buildArgs: "(state) => [ BigInt(state.ledgerSequence) ]" },
    cron: { trigger: { kind: "time", schedule: { kind: "cron", expression: "0 9 * * MON", timezone: "Asia/Tokyo" } } },
    cooldown: { trigger: { kind: "time", schedule: { kind: "after-last", everyMs: 86_400_000 } } },
    event: {
      catchUp: "fire-once",
      trigger: { kind: "event", contractId: desk, eventTopic: "placed", where: "args.amount > 1", spec: eventSpec },
    },
    computation: {
      trigger: { kind: "computation", contractId: desk, functionName: "f", args: [1], when: "result > 1" },
    },
  };
  return Object.entries(variants).map(([id, fields]) => ({ id, ...plain, ...fields }));
}

/** A time window's id is its due time. Rome skips 02:30 on the first of these weekends, and repeats it on the second. */
export const SCHEDULES = ["2026-03-28", "2026-10-24"].flatMap((day) => {
  const span = { afterMs: Date.parse(day), untilMs: Date.parse(day) + 3 * 86_400_000 };
  return [
    { schedule: { kind: "cron", expression: "30 2 * * *", timezone: "Europe/Rome" }, ...span },
    { schedule: { kind: "interval", everyMs: 86_400_000, timezone: "Europe/Rome" }, ...span },
  ] as const;
});
