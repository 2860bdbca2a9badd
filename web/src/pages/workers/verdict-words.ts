import type { Verdict } from "../../api/types.js";
import { formatCount, plural } from "../../format/amount.js";
import type { Tone } from "../../ui/badge.js";
import type { IconName } from "../../ui/icon.js";

export const VERDICTS: Record<Verdict["status"], { label: string; tone: Tone; icon: IconName }> = {
  fired: { label: "Fired", tone: "good", icon: "check" },
  late: { label: "Late", tone: "warn", icon: "clock" },
  missed: { label: "Missed", tone: "bad", icon: "cross" },
  "not-due": { label: "Not due", tone: "quiet", icon: "dash" },
  pending: { label: "Pending", tone: "info", icon: "dots" },
  unverifiable: { label: "Unverifiable", tone: "quiet", icon: "question" },
};

const REASONS: Record<NonNullable<Verdict["reason"]>, string> = {
  "settled-by-other": "Someone else made the call.",
  coalesced: "One call settled it together with an older window, which is the one judged.",
  cancelled: "An event cancelled it before its call was made.",
  "grace-ended": "Its grace ended without a call.",
  gap: "A ledger that it depends on is missing or cannot be read.",
  indirect: "It may have been called through another contract, which this node does not record.",
  arguments: "Its arguments or its due time cannot be rebuilt.",
  computation: "Its condition was simulated, and simulation leaves no history.",
};

export function explain({
  status,
  reason,
  latencyLedgers = 0,
  conditionLedger,
  deadlineLedger,
  settlement,
}: Verdict): string {
  const bound = deadlineLedger - conditionLedger;
  if (status === "fired")
    return `The operator's call landed after ${plural(latencyLedgers, "ledger")}, within the bound of ${bound}.`;
  if (status === "late")
    return `The operator's call landed ${plural(latencyLedgers - bound, "ledger")} after the deadline, within grace.`;
  if (reason === "grace-ended" && settlement) return `${REASONS[reason]} It was settled later.`;
  return reason ? REASONS[reason] : `Not settled yet. Its deadline is ledger ${formatCount(deadlineLedger)}.`;
}

/** Such as "18 fired, 1 late, 2 missed". */
export function tally(verdicts: readonly Verdict[]): string {
  return Object.entries(VERDICTS)
    .map(([status, { label }]) => [verdicts.filter((verdict) => verdict.status === status).length, label] as const)
    .flatMap(([count, label]) => (count > 0 ? `${count} ${label.toLowerCase()}` : []))
    .join(", ");
}
