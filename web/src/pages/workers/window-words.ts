import type { TimelineEntry, Verdict, Window } from "../../api/types.js";
import { formatCount, plural } from "../../format/amount.js";
import type { Tone } from "../../ui/badge.js";
import type { IconName } from "../../ui/icon.js";

export interface Look {
  readonly label: string;
  readonly tone: Tone;
  readonly icon: IconName;
}

export const VERDICTS: Record<Verdict["status"], Look> = {
  fired: { label: "Fired", tone: "good", icon: "check" },
  late: { label: "Late", tone: "warn", icon: "clock" },
  missed: { label: "Missed", tone: "bad", icon: "cross" },
  "not-due": { label: "Not due", tone: "quiet", icon: "dash" },
  pending: { label: "Pending", tone: "info", icon: "dots" },
  unverifiable: { label: "Unverifiable", tone: "quiet", icon: "question" },
};

const OWED: Look & { meaning: string } = {
  label: "Owed",
  tone: "info",
  icon: "dots",
  meaning: "It waits to be fired.",
};

/** What the runner has done with a window. */
export const STATES: Record<Window["state"], Look & { meaning: string }> = {
  pending: { label: "Pending", tone: "info", icon: "clock", meaning: "Its event has come, and its due time has not." },
  owed: OWED,
  claimed: OWED,
  "in-flight": { label: "Sending", tone: "info", icon: "dots", meaning: "Its transaction is on its way." },
  settled: { label: "Landed", tone: "good", icon: "check", meaning: "Its call landed." },
  dropped: { label: "Dropped", tone: "quiet", icon: "dash", meaning: "It was dropped without a call." },
  cancelled: { label: "Cancelled", tone: "quiet", icon: "dash", meaning: "An event cancelled it before its call." },
  cleared: { label: "Cleared", tone: "quiet", icon: "dash", meaning: "The contract wants no call for it." },
  lapsed: { label: "Lapsed", tone: "quiet", icon: "dash", meaning: "Its condition ended before it was fired." },
  held: { label: "Held", tone: "bad", icon: "pause", meaning: "It is not fired until you resolve it." },
  unknown: {
    label: "Unknown",
    tone: "bad",
    icon: "question",
    meaning: "Its call may have been made, so it is not fired until you resolve it.",
  },
  unbuildable: {
    label: "Unbuildable",
    tone: "bad",
    icon: "alert",
    meaning: "Its call could not be built. Mend the worker, then resolve it.",
  },
  "given-up": { label: "Given up", tone: "bad", icon: "cross", meaning: "It is tried no more, unless you retry it." },
};

const CLOSED: Look = { label: "Closed", tone: "quiet", icon: "dash" };

/** The least that says how to draw a window. */
export interface Glance extends Partial<Pick<Verdict, "status" | "reason">> {
  readonly state?: Window["state"];
  /** A person settled it without a call. */
  readonly closed?: boolean;
}

export function glanceAt({ verdict, window }: TimelineEntry): Glance {
  const closed = window?.state === "settled" && !window.settlement;
  return { status: verdict?.status, reason: verdict?.reason, state: window?.state, closed };
}

/** Its verdict, unless the ledger cannot give one and the runner knows what happened. */
export function lookOf({ status, reason, state, closed }: Glance): Look {
  const runnerKnowsMore = !status || reason === "computation" || (reason === "arguments" && state === "unbuildable");
  if (state && runnerKnowsMore) return closed ? CLOSED : STATES[state];
  return VERDICTS[status ?? "pending"];
}

const REASONS: Record<NonNullable<Verdict["reason"]>, string> = {
  "settled-by-other": "Someone else made the call.",
  coalesced: "One call settled it together with an older window, which is the one judged.",
  cancelled: "An event cancelled it before its call was made.",
  "grace-ended": "Its grace ended without a call.",
  gap: "A ledger that it depends on is missing or cannot be read.",
  indirect: "It may have been called through another contract, which this node does not record.",
  arguments: "Its arguments or its due time cannot be rebuilt.",
  computation: "Its condition was simulated, so outsiders cannot verify it and it is not scored.",
};

function explainVerdict(verdict: Verdict): string {
  const { status, reason, latencyLedgers = 0, conditionLedger, deadlineLedger, settlement } = verdict;
  const bound = deadlineLedger - conditionLedger;
  if (status === "fired")
    return `The operator's call landed after ${plural(latencyLedgers, "ledger")}, within the bound of ${bound}.`;
  if (status === "late")
    return `The operator's call landed ${plural(latencyLedgers - bound, "ledger")} after the deadline, within grace.`;
  if (reason === "grace-ended" && settlement) return `${REASONS[reason]} It was settled later.`;
  return reason ? REASONS[reason] : `Not settled yet. Its deadline is ledger ${formatCount(deadlineLedger)}.`;
}

function explainState({ state, settlement, conditionLedger }: Window): string {
  if (state !== "settled") return STATES[state].meaning;
  if (!settlement) return "It was closed as settled, and is not fired.";
  return `Its call landed after ${plural(settlement.ledger - conditionLedger, "ledger")}.`;
}

export function explain({ verdict, window }: TimelineEntry): string {
  const ofState = window ? explainState(window) : "";
  if (!verdict || (verdict.status === "pending" && window?.state === "pending")) return ofState;
  if (verdict.reason === "arguments" && window?.state === "unbuildable") return ofState;
  if (verdict.reason === "computation") return `${ofState} ${REASONS.computation}`.trim();
  const isRepeat =
    verdict.settlement !== undefined || window?.settlement !== undefined || window?.state === "cancelled";
  return `${explainVerdict(verdict)} ${isRepeat ? "" : ofState}`.trim();
}

type Outcome = Window["tries"][string]["outcome"];

export const OUTCOMES: Record<Outcome, string> = {
  contract_rejected: "Refused",
  failed: "Failed",
  guarded: "Held back",
  over_budget: "Over budget",
};

/** By whichever operator. */
export function lastTryOf({ tries }: Window) {
  const made = Object.values(tries).filter(({ count }) => count > 0);
  return made.toSorted((a, b) => (b.at ?? 0) - (a.at ?? 0))[0];
}

/** When it came due, or will, in Unix milliseconds. */
export function dueMsOf({ verdict, window }: TimelineEntry): number {
  const waitsUntil = window?.state === "pending" ? window.dueMs : undefined;
  return waitsUntil ?? ((window ?? verdict)?.conditionTime ?? 0) * 1000;
}

const LABELS = new Set([...Object.values(VERDICTS), ...Object.values(STATES), CLOSED].map(({ label }) => label));

/** Such as "18 fired, 1 late, 2 missed". */
export function tally(windows: readonly Glance[]): string {
  const labels = windows.map((window) => lookOf(window).label);
  return [...LABELS]
    .map((label) => [labels.filter((other) => other === label).length, label] as const)
    .flatMap(([count, label]) => (count > 0 ? `${count} ${label.toLowerCase()}` : []))
    .join(", ");
}

export function windowLink(windowId: string): string {
  return `#/workers/${windowId.split(":", 1)[0]}?${new URLSearchParams({ window: windowId }).toString()}`;
}
