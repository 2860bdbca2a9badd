// What `after: {worker, require: success}` makes of the windows of the worker that goes first. Pure.
import type { Worker } from "../definition/worker-schema.js";
import type { OwedWindow } from "../windows/window.js";
import type { StoredWindow, WindowState } from "../worker-store.js";
import type { StepOneFacts, Stop } from "./claims.js";

export interface Leader {
  readonly id: string;
  readonly stop: Stop | undefined;
  /** This process keeps its windows. */
  readonly isFollowed: boolean;
  /** This process knows that it has stored all of them up to step two's ledger. */
  readonly isLevel: boolean;
  /** Events that the source passed over are still being looked for. */
  readonly isSweeping: boolean;
}

export type StepOne = { readonly kind: "landed" } | { readonly kind: "awaited" | "never"; readonly reason: string };

const ENDED_WITHOUT_CALL: Partial<Record<WindowState, string>> = {
  "given-up": "was given up",
  cancelled: "was cancelled",
  lapsed: "has lapsed",
  unbuildable: "could not be built",
};

/** Why it could not be told which of the first worker's calls a window of the second is to wait for, if so. */
export function pairingProblem({ id, role, trigger: one }: Worker, { trigger: two }: Worker): string | undefined {
  if (role === "verify") return `needs a worker that is fired here, and ${id} has role: verify`;
  if (one.kind === "computation" && one.forEach !== undefined) {
    return `needs one call to wait for, and ${id} makes one for each item. Write "after: ${id}", or have this worker's trigger read what is ready`;
  }
  if (one.kind !== "event" || (one.dueAt === undefined && one.delayMs === undefined)) return undefined;
  const isSameEvent = two.kind === "event" && two.contractId === one.contractId && two.eventTopic === one.eventTopic;
  return isSameEvent ? undefined : `needs this worker to have the same event as ${id}, whose windows are delayed`;
}

/** `cleared` means that the contract has had the call. A window that a person has closed as settled counts too. */
function hasLanded({ state, landed }: StoredWindow): boolean {
  return landed !== undefined || state === "settled" || state === "cleared";
}

function standing({ state, tries }: StoredWindow, { stop }: Leader): string {
  if (stop) return `belongs to a worker that is ${stop}`;
  if (state !== "owed") return `is ${state}`;
  const last = Object.values(tries).at(-1);
  return last ? `has not landed: ${last.reason}` : "has not landed";
}

export function stepOneOf({ conditionLedger }: OwedWindow, facts: StepOneFacts | undefined, leader: Leader): StepOne {
  const about = (kind: "awaited" | "never", id: string, what: string) => ({ kind, reason: `Step one, ${id}, ${what}` });
  const ended = about("never", leader.id, "has ended");
  const unfollowed = about("awaited", leader.id, "is neither fired nor backstopped here");
  if (!facts) return unfollowed;
  if (!facts.hasSameCause) {
    if (facts.activeUntil < conditionLedger) return ended;
    // Until then, an earlier window's call would be taken for that of one which is about to open.
    const hasEvents = facts.eventsThrough >= conditionLedger && !leader.isSweeping;
    const isKnown = hasEvents && (leader.isLevel || facts.readThrough >= conditionLedger);
    if (!isKnown || facts.windows.length === 0) {
      if (leader.stop === "ended") return ended;
      if (!leader.isFollowed) return unfollowed;
      return about("awaited", leader.id, isKnown ? "has had no window" : "has not been read up to this ledger");
    }
  }
  const open = facts.windows.filter((stored) => !hasLanded(stored));
  for (const { window, state } of open) {
    const fate = ENDED_WITHOUT_CALL[state];
    if (fate) return about("never", window.windowId, fate);
  }
  const [first] = open;
  if (!first) return { kind: "landed" };
  return leader.stop === "ended" ? ended : about("awaited", first.window.windowId, standing(first, leader));
}
