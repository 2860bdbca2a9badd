import { isDeepStrictEqual } from "node:util";
import type { Call, Place } from "./chain-record.js";
import type { Evidence, Finding } from "./terms.js";
import type { Uptime } from "./uptime.js";
import { follows, graceEnd, groupBy, laneOf, supersederOf, type Window, windowsOf } from "./windows.js";

export interface Verdict {
  windowId: string;
  conditionLedger: number;
  workerId?: string;
  status: string;
  reason?: string;
  queuedLedger?: number;
  cancellation?: object;
  settlement?: object;
}

/** More windows of one worker in one ledger than its accounts can carry within their grace. */
const CROWD = 64;

/** The call that each window had in time: each goes to the oldest window with its arguments that is still in grace. */
function timelyCalls(windows: readonly Window[], calls: readonly Call[]): Map<Window, Call> {
  const keyOf = ({ name, args }: Window | Call) => JSON.stringify([name, args]);
  const waiting = groupBy(windows, keyOf);
  const credited = new Map<Window, Call>();
  for (const call of calls) {
    const isOpen = (window: Window) =>
      call.ledger <= graceEnd(window) && follows(call, window) && !credited.has(window);
    const window = waiting.get(keyOf(call))?.find(isOpen);
    if (window) credited.set(window, call);
  }
  return credited;
}

function statusOf(window: Window, call: Call | undefined, { chain, terms }: Evidence): string {
  if (!call) return graceEnd(window) <= chain.ledgers.at(-1).sequence ? "missed" : "pending";
  const isOnTime = call.ledger <= window.ledger + window.edition.bound;
  if (call.by === terms.operator) return isOnTime ? "fired" : "late";
  return isOnTime ? "not-due" : "missed";
}

/** The ledger of the last call before `limit` that kept a window waiting: in its lane, or ours for an older one of `lanes`. */
function turnOf(window: Window, limit: Place, { chain, terms }: Evidence, lanes?: Map<string, Window[]>): number {
  const isAhead = (call: Call) => {
    if (laneOf(call) === laneOf(window)) return true;
    if (!lanes) return false;
    const [other] = lanes.get(laneOf(call)) ?? [];
    const isOurs = call.by === terms.operator || call.by === terms.backstop;
    return isOurs && other?.edition.id === window.edition.id && !follows(other, window);
  };
  return Math.max(window.ledger, chain.calls.findLast((call) => follows(limit, call) && isAhead(call))?.ledger ?? 0);
}

/** A daemon stops reading ledgers for a missed window, so it may never learn of a call that an outsider finds. */
export function agree(stored: Verdict | undefined, verified: Verdict | undefined): boolean {
  if (stored?.status !== "missed" || stored.settlement || !verified) return isDeepStrictEqual(stored, verified);
  const { settlement: _settlement, ...rest } = verified;
  return isDeepStrictEqual(stored, rest);
}

/** The stored verdicts are an outsider's, and both have just the windows and statuses that the checker works out. */
export function checkVerdicts(evidence: Evidence, stored: Verdict[], verified: Verdict[]): Finding[] {
  const [ours, theirs] = [stored, verified].map((all) => new Map(all.map((verdict) => [verdict.windowId, verdict])));
  const windows = windowsOf(evidence);
  const credited = timelyCalls(windows, evidence.chain.calls);
  const byId = new Map(windows.map((window) => [window.id, window]));
  const findings: Finding[] = [];
  for (const id of new Set([...byId.keys(), ...ours.keys(), ...theirs.keys()])) {
    const [window, verdict] = [byId.get(id), theirs.get(id)];
    const status = window && statusOf(window, credited.get(window), evidence);
    const given = `verified ${JSON.stringify(verdict)}`;
    if (!agree(ours.get(id), verdict)) {
      findings.push({ kind: "verdict differs", detail: `${id}: stored ${JSON.stringify(ours.get(id))}, ${given}` });
    }
    if (verdict?.status !== status || verdict?.conditionLedger !== window?.ledger) {
      findings.push({ kind: "verdict wrong", detail: `${id}, opened in ${window?.ledger}, is ${status}: ${given}` });
    }
  }
  return findings;
}

/**
 * No honest window up to `through` is `missed` while a runner was up. A window is honest if its contract never refuses and it did not
 * come in a crowd. Its time ends with its grace, or sooner with an edit of its arguments or another's call for it.
 * It begins once the older windows of its lane are called, since they go one at a time. With `fromTurn` that is so for
 * all its worker's older windows, which on a busy machine can take long.
 */
export function checkMisses(
  evidence: Evidence,
  verdicts: Verdict[],
  uptime: Uptime,
  { through = Infinity, fromTurn = false } = {},
) {
  const { chain, terms } = evidence;
  const windows = windowsOf(evidence);
  const credited = timelyCalls(windows, chain.calls);
  const statuses = new Map(verdicts.map(({ windowId, status }) => [windowId, status]));
  const together = groupBy(
    windows.filter(({ ledger }) => ledger <= through),
    ({ edition, ledger }) => `${edition.id} ${ledger}`,
  );
  const honest = [...together.values()].flatMap((crowd) =>
    crowd.length > CROWD || crowd[0].name === "draw" ? [] : crowd,
  );
  const lanes = groupBy(windows, laneOf);
  const covered = honest.filter((window) => {
    const call = credited.get(window);
    const isPreempted = call && call.by !== terms.operator && call.ledger > window.ledger + window.edition.bound;
    const superseded = supersederOf(window, evidence)?.from ?? Infinity;
    const last = Math.min(graceEnd(window), superseded, isPreempted ? call.ledger : Infinity);
    const limit = call && call.ledger <= last ? call : { ledger: last, order: Infinity };
    return uptime.suffices({ ...window, ledger: turnOf(window, limit, evidence, fromTurn ? lanes : undefined) }, last);
  });
  const findings: Finding[] = covered
    .filter(({ id }) => statuses.get(id) === "missed")
    .map(({ id, ledger }) => ({ kind: "honest window missed", detail: `${id}, opened in ${ledger}` }));
  return { findings, honestWhileUp: covered.length };
}

export function countStatuses(verdicts: Verdict[]): Record<string, number> {
  const groups = groupBy(verdicts, ({ status }) => status);
  return Object.fromEntries([...groups].map(([status, { length }]) => [status, length]));
}
