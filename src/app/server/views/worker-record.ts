import type { Database } from "../../../store/database/database.js";
import { SqlVerdictStore } from "../../../store/verify/verdict-store.js";
import { SqlBreakerStore } from "../../../store/workers/breaker-store.js";
import { readControl, stopOf } from "../../../store/workers/control-rows.js";
import { costOfWorker, costsOfWindows } from "../../../store/workers/record/costs.js";
import { missCauseOf } from "../../../store/workers/record/miss-cause.js";
import { lastLanded, type NextTry, nextTryOf, triedWindows } from "../../../store/workers/record/tries.js";
import { type WindowSummary, WorkerHistory } from "../../../store/workers/record/worker-history.js";
import type { StoredVerdict } from "../../../verify/verdicts/verdict-store.js";
import type { Worker } from "../../../workers/definition/worker-schema.js";
import { DEFAULT_DAILY_FEE_STROOPS, DEFAULT_PAID_ATTEMPTS } from "../../../workers/firing/retries.js";
import type { Daemon } from "../../engine/daemon.js";
import type * as View from "../schemas/index.js";
import { workerConcerns } from "./worker-concerns.js";

/** A latency counts from the close of the ledger after the condition ledger, which is about this much later. */
const LEDGER_MS = 5_000;

export async function withCosts(database: Database, windows: readonly WindowSummary[]) {
  const windowIds = windows.map(({ windowId }) => windowId);
  const costs = await costsOfWindows(database, windowIds);
  return windows.map((window) => ({ ...window, cost: costs.get(window.windowId) }));
}

/** Joins each verdict with what the runner knows of its window. */
export async function timelineOf(
  database: Database,
  verdicts: readonly StoredVerdict[],
): Promise<View.TimelineEntry[]> {
  const windows = await new WorkerHistory(database).named(verdicts.map(({ windowId }) => windowId));
  const byId = new Map((await withCosts(database, windows)).map((window) => [window.windowId, window]));
  return verdicts.map((verdict) => ({ windowId: verdict.windowId, verdict, window: byId.get(verdict.windowId) }));
}

export async function timelineEntry(database: Database, windowId: string): Promise<View.TimelineEntry> {
  const verdict = await new SqlVerdictStore(database).get(windowId);
  const [window] = await withCosts(database, await new WorkerHistory(database).named([windowId]));
  const cause = verdict?.status === "missed" ? await missCauseOf(database, verdict) : undefined;
  return { windowId, verdict, window, cause };
}

/** Verdicts show the calls of an operator with another store. The journal shows a computation's, and a missed window's. */
async function lastFiredOf(database: Database, workerId: string): Promise<View.WorkerSummary["lastFired"]> {
  const calls = [];
  for (const status of ["fired", "late"] as const) {
    const [verdict] = (await new SqlVerdictStore(database).list({ workerId, status, limit: 1 })).items;
    if (!verdict?.settlement) continue;
    const { windowId, conditionTime, latencyLedgers, latencyMs = 0, settlement } = verdict;
    const at = conditionTime * 1000 + (latencyLedgers ? LEDGER_MS : 0) + latencyMs;
    calls.push({ windowId, ledger: settlement.ledger, txHash: settlement.txHash, at });
  }
  const landed = await lastLanded(database, workerId);
  if (landed?.ledger) calls.push({ ...landed, ledger: landed.ledger });
  return calls.sort((a, b) => b.ledger - a.ledger)[0];
}

/** What comes before any try, in the order in which a person must clear it. */
async function obstacleTo(daemon: Daemon, { id, network }: Worker, next: NextTry) {
  const { database } = daemon.context;
  if (next.kind === "in-flight") return undefined;
  const stop = stopOf(await readControl(database, id));
  if (stop) return { kind: stop };
  if ((await new SqlBreakerStore(database).get(id))?.openedAtLedger) return { kind: "breaker-open" as const };
  const isWaiting = daemon.networks.get(network)?.workers.runner.workerStatus(id)?.waitingFor !== undefined;
  return isWaiting ? { kind: "after" as const } : undefined;
}

export async function workerSummary(daemon: Daemon, worker: Worker): Promise<View.WorkerSummary> {
  const { database, clock } = daemon.context;
  const { id, limits } = worker;
  const tip = daemon.networks.get(worker.network)?.context.tip.latest;
  const tried = await triedWindows(database, id);
  const paidAttempts = limits?.paidAttemptsPerWindow ?? DEFAULT_PAID_ATTEMPTS;
  const next = await nextTryOf(database, id, { tried, tip: tip?.sequence ?? 0, paidAttempts });
  const lastFired = await lastFiredOf(database, id);
  // A window stays given up for good, and its try is old news once a later one has been fired.
  const last = tried.find(({ isOwed, tries }) => isOwed || (tries.at ?? 0) >= (lastFired?.ledger ?? 0));
  const { count = 0, outcome = "failed", reason = "", at: ledger } = last?.tries ?? {};
  const today = Math.floor((tip?.closeTime ?? clock.date() / 1000) / 86_400);
  return {
    concerns: workerConcerns(await daemon.concerns())(worker),
    lastFired,
    lastTry: last && { windowId: last.windowId, ledger, count, outcome, reason },
    nextTry: next && ((await obstacleTo(daemon, worker, next)) ?? next),
    unbuildable: await new WorkerHistory(database).unbuildable(id),
    cost: {
      total: await costOfWorker(database, id),
      today: await costOfWorker(database, id, today),
      dailyBudgetStroops: limits?.dailyFeeStroops ?? DEFAULT_DAILY_FEE_STROOPS,
    },
  };
}
