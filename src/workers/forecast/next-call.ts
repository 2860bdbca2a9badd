import type { LedgerStamp } from "../../chain/ledger/views.js";
import { lastDue } from "../triggers/edit-warning.js";
import type { Schedule } from "../triggers/schedule.js";
import { headroomOf, paysAhead } from "./keeping.js";
import { type RentedEntry, SIMULATION_MARGIN } from "./rent.js";
import { ledgersIn } from "./rent-settings.js";
import type { Survey } from "./survey.js";

/** For the work of a call that cannot be simulated yet, in stroops. The reference payroll's costs about 20,000. */
export const ASSUMED_WORK_FEE = 30_000;

export interface NextCall {
  readonly tip: LedgerStamp;
  readonly dueMs: number;
  /** From the due time before it. */
  readonly periodMs: number;
  /** An earlier call may still be made, and that one pays the rent that has run up so far. */
  readonly owing: boolean;
}

export interface FeeForecast {
  readonly dueMs: number;
  /** The resource fee that simulation is expected to give, in stroops. */
  readonly resourceFee: number;
  /** Some of it is for entries that will have been archived, unless someone extends them first. */
  readonly restores: boolean;
  /** False if only the target's own instance and code were counted. */
  readonly whole: boolean;
  /** The target is listed under `keepAlive`. */
  readonly kept: boolean;
}

/** The time from the due time before `dueMs`. For a cron it takes a search, which is worth caching. */
export function periodBefore(schedule: Schedule, dueMs: number): number {
  return schedule.kind === "cron" ? dueMs - (lastDue(schedule, dueMs - 1) ?? dueMs) : schedule.everyMs;
}

/**
 * No node can simulate a later time, so this assumes what contracts commonly do: each call tops its entries' TTL up,
 * and so pays the rent since the call before. At 48 stroops a ledger a weekly call pays 120,960 × 48, or 0.58 XLM.
 */
export function forecastFee({ settings, entries, whole, feeNow, kept }: Survey, call: NextCall): FeeForecast {
  const { tip, dueMs, periodMs, owing } = call;
  const { minPersistentTtl, maxEntryTtl } = settings;
  const ahead = ledgersIn(dueMs - tip.closeTime * 1000, settings);
  const period = ledgersIn(periodMs, settings);
  const keptKeys = new Set(kept?.contract.entries.map(({ key }) => key));
  const leftToCall =
    kept && paysAhead(kept.contract, kept.terms, periodMs) ? headroomOf(kept.contract, kept.terms) : Infinity;
  const dueLedger = tip.sequence + ahead;
  const calledMeanwhile = owing && feeNow !== undefined;
  const willBeArchived = ({ key, liveUntil, toppedUp }: RentedEntry) =>
    !keptKeys.has(key) && liveUntil < dueLedger && !(calledMeanwhile && (toppedUp || liveUntil === 0));

  /** What an entry adds to the fee if it was last topped up `since` ledgers before the call. */
  const feeFor = (entry: RentedEntry, since: number) => {
    const rent = (ledgers: number) =>
      (entry.rentPerLedger * Math.min(ledgers, maxEntryTtl) + entry.extensionFee) * SIMULATION_MARGIN;
    const unpaid = keptKeys.has(entry.key) ? Math.min(since, leftToCall) : since;
    if (!willBeArchived(entry)) return entry.toppedUp ? rent(unpaid) : 0;
    // Once restored, it is extended to the life that its last top-up gave it.
    const life = entry.toppedUp ? entry.liveUntil - (dueLedger - since) : 0;
    return entry.restorationFee + rent(Math.max(minPersistentTtl, entry.liveUntil > 0 ? life : 0));
  };
  const total = (counted: readonly RentedEntry[], since: number) =>
    counted.reduce((sum, entry) => sum + feeFor(entry, since), 0);

  // A simulation has the call's own work, the rent up to now and the restoring of what is archived already.
  const live = entries.filter(({ liveUntil }) => liveUntil > 0);
  // Where that rent is paid ahead, the call will not have to pay it.
  const simulated = feeNow !== undefined && !owing && leftToCall === Infinity;
  const fromSimulation = simulated ? feeNow + total(live, ahead) : 0;
  const work = Math.min(ASSUMED_WORK_FEE, feeNow ?? Infinity);
  const fromSchedule = work + total(entries, Math.max(ahead, period));
  const resourceFee = Math.ceil(Math.max(fromSimulation, fromSchedule));
  return { dueMs, resourceFee, restores: entries.some(willBeArchived), whole, kept: kept !== undefined };
}
