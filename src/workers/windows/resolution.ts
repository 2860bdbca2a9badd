import { InputError, SiderealError } from "../../base/errors.js";
import { isOneAtATime } from "../definition/revision.js";
import { kindOf } from "../triggers/kinds.js";
import type { StoredWindow, WindowState, WorkerRecord } from "../worker-store.js";
import { OPEN_STATES, SHELVED_STATES } from "../worker-store.js";
import { type BookPosition, hasUnreadLedgers, rewoundFor, rewoundTo } from "./position.js";
import { isWaiting, type OwedWindow } from "./window.js";

export const RESOLUTIONS = ["settled", "dropped", "unsettled"] as const;

/** A person's word on a window. */
export interface Resolution {
  /** `settled` and `dropped` both close it. Only the second says that it had no call. */
  readonly as: (typeof RESOLUTIONS)[number];
  readonly by: string;
  readonly reason: string;
  /** Whose call a held window gets: that of the worker's present terms, which is the default, or its own. */
  readonly terms?: "present" | "original";
  /** With `settled`: the hash of the transaction that made its call, in lower case. */
  readonly tx?: string;
}

/** Whether it was closed as settled, and is held again because its call is in question. */
export function awaitsItsCall({ state, resolution }: { state: string; resolution?: Resolution }): boolean {
  return state === "held" && resolution?.as === "settled";
}

/** Whether another window could take the call of one that has been closed. */
export function sharesItsCall(window: OwedWindow, word: Resolution, { revisions }: WorkerRecord): boolean {
  if (word.as !== "settled" || kindOf(window).poller || isOneAtATime(revisions.at(-1))) return false;
  // A doubted window is closed for a call in ledgers that are lost.
  return word.tx !== undefined || !window.doubted;
}

const RESOLVABLE: readonly WindowState[] = [...OPEN_STATES, ...SHELVED_STATES, "cleared"];

export interface Resolved {
  /** `owed` and `released` windows are fired, with their doubt lifted and their tries counted afresh. A `pending` one waits on. */
  readonly state: "settled" | "dropped" | "owed" | "released" | "pending";
  readonly approved?: string;
  /** The worker's, if it changes. */
  readonly position?: BookPosition;
}

interface Standing {
  /** A call for its queue is claimed, or landed and not yet read. */
  readonly isUnderWay: boolean;
  /** It is pending, and its call is not the one that the present terms give. */
  readonly isOutdated: boolean;
  /** A person's last word on it. */
  readonly earlier?: Resolution;
}

/** What a person's word does to a window. */
export function resolved(stored: StoredWindow, word: Resolution, worker: WorkerRecord, standing: Standing): Resolved {
  const { window, state, landed } = stored;
  if (landed || !RESOLVABLE.includes(state)) {
    throw new InputError("not_resolvable", `${window.windowId} is already ${landed ? "settled" : state}`);
  }
  if (word.as === "unsettled" && state === "given-up") {
    throw new InputError("not_resolvable", `${window.windowId} was given up`, {
      hint: `\`sidereal worker retry ${window.workerId}\` gives it back.`,
    });
  }
  // One that is held for a wrong hash may have been paid by other means than its call.
  const isRepeated = word.as === "settled" && word.tx === undefined && standing.earlier?.tx === undefined;
  if (isRepeated && awaitsItsCall({ state, resolution: standing.earlier })) {
    throw new InputError("not_resolvable", `Another window may have taken the call of ${window.windowId}`, {
      hint: "If it was paid, name the transaction with `--tx`. If not, resolve it as dropped.",
    });
  }
  if (standing.isUnderWay) {
    throw new SiderealError("window_claimed", `A call that could settle ${window.windowId} is under way`, {
      hint: "Try again in a minute, with the daemon running.",
      retryable: true,
    });
  }
  const waitsOn = state === "pending" && !standing.isOutdated && window.problem === undefined;
  if (word.as === "unsettled" && waitsOn) return { state, approved: stored.approved };
  if (word.as === "unsettled") return reopened(stored, word, worker);
  if (state !== "owed" && state !== "unknown") return { state: word.as };
  // Nobody knows when its call landed, so an after-last schedule counts from the latest that it could have.
  const { sequence: ledger, closeTime } = worker.position.through;
  const lastCall = { contractId: window.contractId, functionName: window.functionName, ledger, closeTime };
  return { state: word.as, position: { ...worker.position, lastCall } };
}

function reopened(stored: StoredWindow, { terms }: Resolution, { revisions, position }: WorkerRecord): Resolved {
  const { window, state } = stored;
  const latest = revisions.at(-1)?.hash;
  const isWithheld = state === "held" || state === "unbuildable" || state === "released" || state === "pending";
  const mayDiffer = window.revision !== latest || window.problem !== undefined;
  const wantsRebuilding = isWithheld ? terms !== "original" : terms === "present" && mayDiffer;
  if (wantsRebuilding) return { state: "released" };
  if (window.problem !== undefined) {
    throw new InputError("not_resolvable", `${window.windowId} has no call of its own: ${window.problem}`, {
      hint: "It can be fired on the worker's present terms.",
    });
  }
  const isApproved = terms === "original" || state === "cleared";
  const approved = isApproved ? latest : stored.approved;
  return { state: isWaiting(window) ? "pending" : "owed", approved, position: readAgain(stored, position) };
}

/** The position from which the ledgers are read that nobody has read for a window, if there are any. */
function readAgain({ window, state, refusedLedger }: StoredWindow, position: BookPosition): BookPosition | undefined {
  // The person's word stands for ledgers that are lost.
  if (state === "unknown" || state === "pending") return undefined;
  if (state === "owed") return rewoundTo(position, refusedLedger ?? Infinity);
  return hasUnreadLedgers(window, position.through) ? rewoundFor(position, window) : undefined;
}
