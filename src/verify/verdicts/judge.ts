import { getOrAdd } from "../../base/get-or-add.js";
import type { UnseenCall } from "../../chain/ledger/calls/call-finder.js";
import type { ContractCall } from "../../chain/ledger/views.js";
import type { Cancellation } from "../../workers/events/cancellation.js";
import { callKey, follows } from "../../workers/windows/settlement.js";
import { graceEnd, type OwedWindow } from "../../workers/windows/window.js";
import type { BookChange } from "../../workers/windows/window-book.js";
import { type Ruling, verdictFor, type WindowStatus, type WindowVerdict } from "./window-verdict.js";

/** What the judge remembers of an unsettled window. Plain JSON. */
export interface OpenCase extends Pick<Ruling, "status" | "reason"> {
  readonly windowId: string;
  /** The close time of the ledger after the condition ledger, in Unix seconds. */
  readonly firstChanceTime?: number;
  /** A call that the source did not record may have settled it. */
  readonly indirect?: true;
}

/** A verdict that has changed, with the status that it had before, if it had one. */
export interface Revised {
  readonly verdict: WindowVerdict;
  readonly before: WindowStatus | undefined;
}

const GRACE_ENDED = { status: "missed", reason: "grace-ended" } as const;
const GAP = { status: "unverifiable", reason: "gap" } as const;
const INDIRECT = { status: "unverifiable", reason: "indirect" } as const;

function rule(window: OwedWindow, call: ContractCall, { firstChanceTime, indirect }: Partial<OpenCase>): Ruling {
  const onTime = call.ledger <= window.deadlineLedger;
  if (call.by !== window.operator) {
    if (onTime) return { status: "not-due", reason: "settled-by-other" };
    return indirect ? INDIRECT : { status: "missed", reason: "settled-by-other" };
  }
  const latencyLedgers = call.ledger - window.conditionLedger;
  const from = latencyLedgers === 0 ? call.closeTime : firstChanceTime;
  if (from === undefined) return GAP;
  return { status: onTime ? "fired" : "late", latencyLedgers, latencyMs: (call.closeTime - from) * 1000 };
}

/** Turns what happens in a worker's book into verdicts. */
export class Judge {
  readonly pending = new Map<string, OwedWindow>();
  private readonly cases: Map<string, OpenCase>;
  /** Pending windows whose `firstChanceTime` is not known, by the ledger that has it. */
  private readonly awaitingTime = new Map<number, string[]>();
  private revised = new Map<string, Revised>();
  private touched = new Set<string>();
  /** No pending window's grace ends before this ledger. */
  private nextExpiry = Infinity;

  /** A missed window gets its settlement only if `isFollowed`. */
  constructor(
    unsettled: Iterable<OwedWindow>,
    cases: readonly OpenCase[],
    private readonly isFollowed: (window: OwedWindow) => boolean,
  ) {
    this.cases = new Map(cases.map((open) => [open.windowId, open]));
    for (const window of unsettled) if (this.cases.get(window.windowId)?.status === "pending") this.await(window);
  }

  caseOf(windowId: string): OpenCase | undefined {
    return this.cases.get(windowId);
  }

  /** Gives what has changed since the last time: verdicts, and the ids of the windows whose case has. */
  takeChanges(): { revised: Revised[]; touched: Set<string> } {
    const changes = { revised: [...this.revised.values()], touched: this.touched };
    this.revised = new Map();
    this.touched = new Set();
    return changes;
  }

  /** The ledgers up to `through` whose close time a latency may have to count from, and is not yet known. */
  untimed(through: number): number[] {
    const isNeeded = (windowId: string) => this.pending.has(windowId);
    for (const [sequence, ids] of this.awaitingTime) if (!ids.some(isNeeded)) this.awaitingTime.delete(sequence);
    return [...this.awaitingTime.keys()].filter((sequence) => sequence <= through);
  }

  time(sequence: number, firstChanceTime: number): void {
    for (const windowId of this.awaitingTime.get(sequence) ?? []) this.amend(windowId, { firstChanceTime });
    this.awaitingTime.delete(sequence);
  }

  /** Takes what changed as the book moved on to `through`. Gives the windows that it found may have been settled unseen. */
  hear(changes: readonly BookChange[], through: number): OwedWindow[] {
    const doubtful: OwedWindow[] = [];
    for (const change of changes) {
      if (change.kind === "opened") {
        this.open(change.window);
        if (change.window.doubted) doubtful.push(change.window);
      } else if (change.kind === "queued") {
        this.touched.add(change.window.windowId);
      } else if (change.kind === "cancelled") {
        this.expire(change.by.ledger.sequence - 1, doubtful);
        this.cancel(change.windows, change.by);
      } else if (change.kind === "gap") {
        for (const { windowId } of change.waiting) this.touched.add(windowId);
        this.expire(change.span.from - 1, doubtful);
        for (const window of change.windows) {
          if (this.pending.has(window.windowId)) this.decide(window, GAP);
          this.touched.add(window.windowId);
          doubtful.push(window);
        }
      } else if (change.kind !== "unmatched") {
        this.expire(change.call.ledger - 1, doubtful);
        if (change.kind === "settled") this.settle(change.windows, change.call);
        else this.suspect(change.call);
      }
    }
    this.expire(through, doubtful);
    return doubtful;
  }

  /** Forgets windows that have left the book without a call. */
  drop(windows: Iterable<OwedWindow>): void {
    for (const { windowId } of windows) {
      this.cases.delete(windowId);
      this.touched.add(windowId);
    }
  }

  private open(window: OwedWindow): void {
    if (window.problem === undefined) return this.decide(window, window.doubted ? GAP : { status: "pending" });
    this.decide(window, { status: "unverifiable", reason: "arguments" });
    this.drop([window]);
  }

  private expire(through: number, doubtful: OwedWindow[]): void {
    if (through < this.nextExpiry) return;
    this.nextExpiry = Infinity;
    for (const window of this.pending.values()) {
      if (graceEnd(window) > through) {
        this.nextExpiry = Math.min(this.nextExpiry, graceEnd(window));
      } else if (this.cases.get(window.windowId)?.indirect) {
        this.decide(window, INDIRECT);
        doubtful.push(window);
      } else {
        this.decide(window, GRACE_ENDED);
      }
    }
  }

  private suspect(call: UnseenCall, isAffected = (window: OwedWindow) => window.contractId === call.contractId): void {
    for (const window of this.pending.values()) {
      const isNew = !this.cases.get(window.windowId)?.indirect;
      if (isNew && isAffected(window) && follows(call, window)) this.amend(window.windowId, { indirect: true });
    }
  }

  private settle(windows: readonly OwedWindow[], call: ContractCall): void {
    const settlement = { ledger: call.ledger, txHash: call.txHash, by: call.by };
    const judged = windows.find(({ windowId }) => this.pending.has(windowId));
    const mayHaveBeenSettled = judged && this.cases.get(judged.windowId)?.indirect;
    for (const window of windows) {
      const open = this.cases.get(window.windowId) ?? GAP;
      if (window === judged) this.decide(window, { ...rule(window, call, open), settlement });
      else if (open.status === "pending") this.decide(window, { status: "not-due", reason: "coalesced", settlement });
      else if (this.isFollowed(window)) this.decide(window, { status: open.status, reason: open.reason, settlement });
    }
    this.drop(windows);
    // If an unseen call had settled that window, this one was meant for the next with its arguments.
    if (mayHaveBeenSettled) this.suspect(call, (window) => callKey(window) === callKey(call));
  }

  /** A cancellation after the deadline excuses nothing, as someone else's call then would not. */
  private cancel(windows: readonly OwedWindow[], { ledger, txHash }: Cancellation): void {
    const cancelled = { reason: "cancelled", cancellation: { ledger: ledger.sequence, txHash } } as const;
    for (const window of windows) {
      // One that was still waiting has no case.
      const { status = "pending", indirect } = this.cases.get(window.windowId) ?? {};
      if (status !== "pending") continue;
      if (ledger.sequence <= window.deadlineLedger) this.decide(window, { status: "not-due", ...cancelled });
      else this.decide(window, indirect ? INDIRECT : { status: "missed", ...cancelled });
    }
    this.drop(windows);
  }

  private amend(windowId: string, fields: Partial<OpenCase>): void {
    const open = this.cases.get(windowId);
    if (open?.status !== "pending") return;
    this.cases.set(windowId, { ...open, ...fields });
    this.touched.add(windowId);
  }

  private decide(window: OwedWindow, ruling: Ruling): void {
    const { windowId } = window;
    const { status, reason } = ruling;
    const before = this.revised.has(windowId) ? this.revised.get(windowId)?.before : this.cases.get(windowId)?.status;
    this.revised.set(windowId, { verdict: verdictFor(window, ruling), before });
    this.cases.set(windowId, { windowId, status, ...(reason && { reason }) });
    this.touched.add(windowId);
    if (status === "pending") this.await(window);
    else this.pending.delete(windowId);
  }

  private await(window: OwedWindow): void {
    const { windowId, conditionLedger } = window;
    this.pending.set(windowId, window);
    this.nextExpiry = Math.min(this.nextExpiry, graceEnd(window));
    if (this.cases.get(windowId)?.firstChanceTime !== undefined) return;
    getOrAdd(this.awaitingTime, conditionLedger + 1, () => []).push(windowId);
  }
}
