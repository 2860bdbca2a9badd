// What keeps a worker from spending as much as its schedule or its history says.

import type { Database } from "../../store/database/database.js";
import { readControl, stopOf } from "../../store/workers/control-rows.js";
import { SqlWorkerStore } from "../../store/workers/worker-store.js";
import { type FeeConfig, feePolicy } from "../../submit/fees/fees.js";
import type { Worker } from "../../workers/definition/worker-schema.js";
import type { Stop } from "../../workers/firing/claims.js";
import { DEFAULT_DAILY_FEE_STROOPS } from "../../workers/firing/retries.js";
import { roughXlm } from "../../workers/forecast/fee-limits.js";
import { type Figures, MONTH_DAYS } from "./cost-row.js";

export const ENDED: Figures = { basis: "history", callsPerMonth: 0, stroopsPerMonth: 0, note: "it has ended" };

/** Why no call is being made for a worker, if none is. */
export async function stopFor(worker: Worker, database: Database | undefined, tip: number): Promise<Stop | undefined> {
  const declared = worker.revisions?.at(-1) ?? worker;
  // The config renews a worker of our own. Another operator's may have been ended since its manifest was written.
  const isTheirs = database && worker.role !== "run";
  const stored = isTheirs ? (await new SqlWorkerStore(database).revisions(worker.id)).at(-1) : undefined;
  const newer = stored && Math.sign(stored.activeFrom - (declared.activeFrom ?? 0));
  const latest = newer === 1 ? [stored] : newer === 0 ? [stored, declared] : [declared];
  if (latest.some((terms) => (terms?.activeUntil ?? Infinity) <= tip)) return "ended";
  return database && stopOf(await readControl(database, worker.id));
}

/** @param running What it would cost if it were not paused. */
export function whilePaused({ catchUp }: Worker, running: Figures): Figures {
  const { stroopsPerCall, stroopsPerMonth } = running;
  const notes = [
    "it is paused",
    stroopsPerMonth === undefined ? running.note : `once resumed it costs about ${roughXlm(stroopsPerMonth)} a month`,
    catchUp === "fire-all" && "resuming pays for each window that is owed",
  ];
  return { ...ENDED, stroopsPerCall, note: notes.filter(Boolean).join("; ") };
}

/** Holds a month's figures to the worker's daily budget, and says which limit will stop its calls. */
export function withinLimits({ role, limits, feeBump }: Worker, fees: FeeConfig, figures: Figures): Figures {
  const { basis, stroopsPerCall = 0, stroopsPerMonth = 0, callsPerMonth = 0 } = figures;
  const daily = limits?.dailyFeeStroops ?? DEFAULT_DAILY_FEE_STROOPS;
  const cap = (role === "run" ? feeBump?.maxFeeStroops : undefined) ?? feePolicy(fees).maxFeeStroops;
  const allowed = MONTH_DAYS * daily;
  const isOver = stroopsPerMonth > allowed;
  // A mean of charges has failed tries and restores in it, so it says nothing of one transaction.
  const oneCall = basis === "history" ? 0 : stroopsPerCall;
  const budget = `its limits.dailyFeeStroops of ${daily}`;
  const notes = [
    figures.note,
    isOver && `all its calls would cost ${roughXlm(stroopsPerMonth)} a month, so ${budget} will stop it each day`,
    oneCall > daily && `a call that is over ${budget} is not made`,
    oneCall > cap && `a call that is over the maxFeeStroops of ${cap} is not made`,
  ];
  const held = isOver && { stroopsPerMonth: allowed, callsPerMonth: (callsPerMonth * allowed) / stroopsPerMonth };
  return { ...figures, ...held, note: notes.filter(Boolean).join("; ") };
}
