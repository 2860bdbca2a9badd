// What `after: {worker, require: success}` makes of the windows of the worker that goes first. Pure.
import type { Worker } from "../definition/worker-schema.js";
import type { EventTrigger } from "../triggers/event.js";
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
  dropped: "was dropped",
  cancelled: "was cancelled",
  lapsed: "has lapsed",
  unbuildable: "could not be built",
};

/**
 * Windows with the same call are fired in the order in which they came due. So step two's must come due in step one's
 * order, or one whose step one is a week away would hold up the rest.
 */
function delayProblem(id: string, one: EventTrigger, two: Worker["trigger"]): string | undefined {
  if (one.dueAt === undefined && one.delayMs === undefined) return undefined;
  if (two.kind !== "event" || two.contractId !== one.contractId || two.eventTopic !== one.eventTopic) {
    return `needs this worker to have the same event as ${id}, whose windows are delayed`;
  }
  if (one.dueAt === undefined) {
    return (two.delayMs ?? 0) >= (one.delayMs ?? 0) ? undefined : `needs a delayMs at least as long as that of ${id}`;
  }
  const [first, second] = [one.dueAt, two.dueAt ?? ""].map((text) => text.replace(/\s/g, ""));
  const isInStep = first === second || first === second?.replace(/\+\d+$/, "");
  return isInStep ? undefined : `needs the same dueAt as ${id}, to which a number of seconds may be added`;
}

/** No spec says which events a function emits, so this goes by the two signs that step one's is among step two's cancelOn. */
function cancelProblem({ id, trigger: one, targetContractId, functionName }: Worker, two: EventTrigger) {
  const topicsOf = ({ cancelOn, eventTopic }: EventTrigger) =>
    [...new Set([cancelOn?.eventTopic ?? []].flat())].filter((topic) => topic !== eventTopic);
  const ofCall = ["", "d", "ed"].map((ending) => functionName.toLowerCase() + ending);
  const own = topicsOf(two).find(
    (topic) => two.contractId === targetContractId && ofCall.includes(topic.toLowerCase()),
  );
  if (own !== undefined) return `cannot go with ${own} under cancelOn: the call of ${id} would cancel its own step two`;
  const ofOne = one.kind === "event" && one.contractId === two.contractId ? topicsOf(one) : [];
  const shared = topicsOf(two).filter((topic) => ofOne.includes(topic));
  if (shared.length < 2) return undefined;
  return `allows one cancelOn topic in common with ${id}, whose own call may emit another and cancel its step two. Of ${shared.join(", ")}, keep the one that calls the work off`;
}

/** Why the second worker's windows could not each follow a call of the first, if so. */
export function pairingProblem(first: Worker, { trigger: two }: Worker): string | undefined {
  const { id, role, trigger: one } = first;
  if (role === "verify") return `needs a worker that is fired here, and ${id} has role: verify`;
  if (one.kind === "computation" && one.forEach !== undefined) {
    return `needs one call to wait for, and ${id} makes one for each item. Write "after: ${id}", or have this worker's trigger read what is ready`;
  }
  const ofDelay = one.kind === "event" ? delayProblem(id, one, two) : undefined;
  return ofDelay ?? (two.kind === "event" ? cancelProblem(first, two) : undefined);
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
      return about(
        "awaited",
        leader.id,
        isKnown ? "has had no window to follow" : "has not been read up to this ledger",
      );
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
