import { alert } from "../../test/support/alerts.js";
import type { LargeStore } from "./large-store.js";

const BODY = alert(1).body;

/** Alerts of 100 monitors, a millisecond apart, each with one delivery. `state` and `sink` are SQL expressions of `i`. */
export async function fillAlerts(
  store: LargeStore,
  rows: number,
  { state, sink = "'hook'", fromMs }: { state: string; sink?: string; fromMs: number },
): Promise<void> {
  const stream = "'monitor-' || (i % 100)";
  const time = `${fromMs} + i`;
  await store.fill("messages", rows, {
    id: store.newMessageId,
    stream,
    type: "'monitor.match'",
    network: "'local'",
    body: `'${BODY}'`,
    created_at: time,
  });
  const message_id = "(select id from messages where seq = i)";
  await store.fill("deliveries", rows, { message_id, stream, sink, state, updated_at: time });
  const inState = (name: string) => `sum(case when state = '${name}' then 1 else 0 end)`;
  await store.run(`insert into lanes (stream, sink, pending, dead)
    select stream, sink, ${inState("pending")}, ${inState("dead")} from deliveries group by stream, sink`);
}

export const VERDICT_WORKERS = 10;

/**
 * Verdicts of ten workers, which share a time every 20 s back from `untilUnix`. One in 50 is missed, all of them by
 * `worker-0`, and one in 50 is late.
 */
export function fillVerdicts(store: LargeStore, rows: number, operator: string, untilUnix: number): Promise<void> {
  const worker = `'worker-' || (i % ${VERDICT_WORKERS})`;
  const window = `${worker} || ':t:' || i`;
  const status = "case i % 50 when 0 then 'missed' when 1 then 'late' else 'fired' end";
  const time = `(${untilUnix} - 20 * ((${rows} - i) / ${VERDICT_WORKERS}))`;
  const latency = "(case i % 50 when 1 then 61000 + 1000 * (i % 997) else 5000 * (i % 3) end)";
  const verdict = `'{"windowId":"' || ${window} || '","workerId":"' || ${worker} || '","conditionLedger":' || i
    || ',"deadlineLedger":' || (i + 12) || ',"conditionTime":' || ${time} || ',"operator":"${operator}"'
    || ',"revision":"${"ab".repeat(32)}","status":"' || ${status} || '","latencyMs":' || ${latency}
    || ',"settlement":{"ledger":' || (i + 1) || ',"txHash":"${"cd".repeat(32)}","by":"${operator}"}}'`;
  return store.fill("window_verdicts", rows, {
    window_id: window,
    worker_id: worker,
    network: "'local'",
    operator: `'${operator}'`,
    status,
    condition_ledger: "i",
    condition_ms: `${time} * 1000`,
    verdict,
  });
}

/** Windows of ten workers: those of `worker-0` have lapsed, and the rest are settled. */
export function fillWindows(store: LargeStore, rows: number): Promise<void> {
  const worker = "'worker-' || (i % 10)";
  const window = `${worker} || ':t:' || i`;
  return store.fill("windows", rows, {
    window_id: window,
    worker_id: worker,
    network: "'local'",
    queue: "''",
    condition_ledger: "i",
    body: `'{"windowId":"' || ${window} || '","workerId":"' || ${worker} || '","conditionLedger":' || i
      || ',"deadlineLedger":' || (i + 12) || ',"revision":"${"ab".repeat(32)}"}'`,
    state: "case i % 10 when 0 then 'lapsed' else 'settled' end",
    doubted: 0,
    tries: "'{}'",
    created_at: "i",
  });
}
