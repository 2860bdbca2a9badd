import type { Worker } from "../definition/worker-schema.js";
import { periodBefore } from "../forecast/next-call.js";
import { nextDue } from "../triggers/schedule.js";
import { scheduleOf } from "../triggers/time.js";

/** The workers whose calls this daemon may have to pay for. */
export function paidFor(workers: readonly Worker[], backstops: readonly { workerId: string }[]): Worker[] {
  const covered = new Set(backstops.map(({ workerId }) => workerId));
  return workers.filter(({ id, role }) => role === "run" || covered.has(id));
}

/** The longest that one of these workers leaves between its last scheduled call of a contract and its next. 0 if none has a schedule. */
export function longestPeriod(
  workers: readonly Worker[],
  contractId: string,
  tip: { sequence: number; closeTime: number },
): number {
  let longest = 0;
  const seen = new Set<string>();
  for (const { targetContractId, trigger, activeUntil = Infinity } of workers) {
    const schedule = targetContractId === contractId && activeUntil > tip.sequence && scheduleOf(trigger);
    if (!schedule || seen.has(JSON.stringify(schedule))) continue;
    seen.add(JSON.stringify(schedule));
    const dueMs = schedule.kind === "cron" ? nextDue(schedule, tip.closeTime * 1000) : 0;
    if (dueMs !== undefined) longest = Math.max(longest, periodBefore(schedule, dueMs));
  }
  return longest;
}
