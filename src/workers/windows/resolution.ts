import { InputError, SiderealError } from "../../base/errors.js";
import type { StoredWindow, WindowState, WorkerRecord } from "../worker-store.js";
import { OPEN_STATES } from "../worker-store.js";
import type { BookPosition } from "./position.js";

/** A person's word on a window. */
export interface Resolution {
  readonly as: "settled" | "unsettled";
  readonly by: string;
  readonly reason: string;
  /** Whose call a held window gets: that of the worker's present terms, which is the default, or its own. */
  readonly terms?: "present" | "original";
}

const RESOLVABLE: readonly WindowState[] = [...OPEN_STATES, "cleared", "unbuildable"];

export interface Resolved {
  /** `owed` and `released` windows are fired, with their doubt lifted and their tries counted afresh. A `pending` one waits on. */
  readonly state: "settled" | "owed" | "released" | "pending";
  readonly approved?: string;
  /** The worker's, if it changes. */
  readonly position?: BookPosition;
}

/** What a person's word does to a window. `isUnderWay`: a call for its queue is claimed, or landed and not yet read. */
export function resolved(stored: StoredWindow, word: Resolution, worker: WorkerRecord, isUnderWay: boolean): Resolved {
  const { window, state, landed } = stored;
  if (landed || !RESOLVABLE.includes(state)) {
    throw new InputError("not_resolvable", `${window.windowId} is already ${landed ? "settled" : state}`);
  }
  if (isUnderWay) {
    throw new SiderealError("window_claimed", `A call that could settle ${window.windowId} is under way`, {
      hint: "Try again in a minute, with the daemon running.",
      retryable: true,
    });
  }
  if (word.as === "unsettled" && state === "pending") return { state };
  if (word.as === "unsettled") return reopened(stored, word, worker);
  if (state !== "owed" && state !== "unknown") return { state: "settled" };
  // Nobody knows when its call landed, so an after-last schedule counts from the latest that it could have.
  const { sequence: ledger, closeTime } = worker.position.through;
  const lastCall = { contractId: window.contractId, functionName: window.functionName, ledger, closeTime };
  return { state: "settled", position: { ...worker.position, lastCall } };
}

function reopened({ window, state }: StoredWindow, { terms }: Resolution, { revisions }: WorkerRecord): Resolved {
  const isWithheld = state === "held" || state === "unbuildable" || state === "released";
  if (terms === "present" || (terms === undefined && isWithheld)) return { state: "released" };
  if (window.problem !== undefined) {
    throw new InputError("not_resolvable", `${window.windowId} has no call of its own: ${window.problem}`, {
      hint: "It can be fired on the worker's present terms.",
    });
  }
  const isApproved = terms === "original" || state === "cleared";
  return { state: "owed", approved: isApproved ? revisions.at(-1)?.hash : undefined };
}
