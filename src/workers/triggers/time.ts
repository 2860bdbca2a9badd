import { z } from "zod";
import type { FixedSchedule, Schedule } from "./schedule.js";
import { dueTimes, nextDue, scheduleSchema } from "./schedule.js";
import type { Past, TriggerKind } from "./trigger-kind.js";

export interface TimeTrigger {
  kind: "time";
  schedule: Schedule;
}

/** Undefined for another kind of trigger. */
export function scheduleOf(trigger: { kind: string; schedule?: Schedule } | undefined): Schedule | undefined {
  return trigger?.schedule;
}

export function fixedScheduleOf(trigger: Parameters<typeof scheduleOf>[0]): FixedSchedule | undefined {
  const schedule = scheduleOf(trigger);
  return schedule?.kind === "after-last" ? undefined : schedule;
}

function dueAfter({ schedule }: TimeTrigger, past: Past): number | undefined {
  if (schedule.kind !== "after-last") return nextDue(schedule, past.through.closeTime * 1000);
  const lastCallTime = past.lastCallTime();
  if (lastCallTime === "awaited") return undefined;
  return lastCallTime === undefined ? 0 : lastCallTime * 1000 + schedule.everyMs;
}

export const timeKind = {
  schema: z.strictObject({
    kind: z.literal("time").describe("Opens windows by the ledgers' close times"),
    schedule: scheduleSchema.describe("When windows come due"),
  }),
  variables: { dueMs: { kind: "integer" } },
  verifiable: true,
  serial: true,
  windowKey: ({ dueMs }) => `t:${dueMs}`,
  // A ledger's close time is fixed before its transactions run, so the window is open for all of them.
  countsAfter: () => -Infinity,
  oneAtATime: ({ schedule }) => schedule.kind === "after-last",

  crowdKey({ schedule }) {
    if (schedule.kind === "cron") return `cron ${schedule.timezone} ${schedule.expression}`;
    // Workers that count from their last call all come due when they are registered, and so stay close together.
    return schedule.kind === "interval" ? `interval ${schedule.everyMs} ${schedule.startAt ?? 0}` : "after-last";
  },

  sample({ schedule }, ledger) {
    const nowMs = ledger.closeTime * 1000;
    return { ledger, dueMs: schedule.kind === "after-last" ? nowMs : (nextDue(schedule, nowMs) ?? nowMs) };
  },

  nextDue: dueAfter,

  dueIn(trigger, ledger, past) {
    const [afterMs, closeMs] = [past.through.closeTime * 1000, ledger.closeTime * 1000];
    if (trigger.schedule.kind !== "after-last") return dueTimes(trigger.schedule, afterMs, closeMs);
    const due = dueAfter(trigger, past);
    if (due === undefined || due > closeMs) return [];
    // The first window, and one that an edit made overdue, are due when their ledger closes.
    return [due > afterMs ? due : closeMs];
  },
} satisfies TriggerKind<TimeTrigger>;
