import type { ContractCall } from "../../chain/ledger/views.js";
import { graceEnd, type OwedWindow } from "../../workers/windows/window.js";
import type { BookChange } from "../../workers/windows/window-book.js";
import { type Ruling, verdictFor, type WindowVerdict } from "./window-verdict.js";

/** What the judge remembers of an unsettled window. Plain JSON. */
export interface OpenCase extends Pick<Ruling, "status" | "reason"> {
  readonly windowId: string;
  /** The close time of the ledger after the condition ledger, in Unix seconds. */
  readonly firstChanceTime?: number;
}

const GRACE_ENDED = { status: "missed", reason: "grace-ended" } as const;
const GAP = { status: "unverifiable", reason: "gap" } as const;

function rule(window: OwedWindow, call: ContractCall, firstChanceTime: number | undefined): Ruling {
  const onTime = call.ledger <= window.deadlineLedger;
  if (call.by !== window.operator) return { status: onTime ? "not-due" : "missed", reason: "settled-by-other" };
  if (firstChanceTime === undefined) return GAP;
  return {
    status: onTime ? "fired" : "late",
    latencyLedgers: call.ledger - window.conditionLedger,
    latencyMs: (call.closeTime - firstChanceTime) * 1000,
  };
}

/** Turns what happens in a worker's book into verdicts. */
export class Judge {
  /** The latest verdict of each window that this judge opened, decided or saw settled. */
  readonly verdicts = new Map<string, WindowVerdict>();
  private readonly cases: Map<string, OpenCase>;
  private readonly pending: Map<string, OwedWindow>;

  constructor(unsettled: readonly OwedWindow[], cases: readonly OpenCase[]) {
    this.cases = new Map(cases.map((open) => [open.windowId, open]));
    const pending = unsettled.filter(({ windowId }) => this.cases.get(windowId)?.status === "pending");
    this.pending = new Map(pending.map((window) => [window.windowId, window]));
  }

  /** What to carry over for the windows that are still in the book. */
  casesFor(unsettled: readonly OwedWindow[]): OpenCase[] {
    return unsettled.flatMap(({ windowId }) => this.cases.get(windowId) ?? []);
  }

  /** The ledgers up to `through` whose close time a latency may have to count from, and is not yet known. */
  untimed(through: number): Set<number> {
    const windows = [...this.pending.values()].filter(
      (window) => window.conditionLedger < through && this.cases.get(window.windowId)?.firstChanceTime === undefined,
    );
    return new Set(windows.map((window) => window.conditionLedger + 1));
  }

  time(sequence: number, firstChanceTime: number): void {
    for (const { windowId, conditionLedger } of this.pending.values()) {
      if (conditionLedger + 1 === sequence) this.cases.set(windowId, { windowId, status: "pending", firstChanceTime });
    }
  }

  /** Takes what changed as the book moved on to the ledger `through`. */
  hear(changes: readonly BookChange[], through: number): void {
    for (const change of changes) {
      if (change.kind === "opened") {
        this.open(change.window);
      } else if (change.kind === "settled") {
        this.expire(change.call.ledger - 1);
        this.settle(change.windows, change.call);
      } else {
        this.expire(change.span.from - 1);
        for (const window of change.windows) if (this.pending.has(window.windowId)) this.decide(window, GAP);
      }
    }
    this.expire(through);
  }

  private open(window: OwedWindow): void {
    if (window.problem !== undefined) this.decide(window, { status: "unverifiable", reason: "arguments" });
    else this.decide(window, window.doubted ? GAP : { status: "pending" });
  }

  private expire(through: number): void {
    for (const window of this.pending.values()) if (graceEnd(window) <= through) this.decide(window, GRACE_ENDED);
  }

  private settle(windows: readonly OwedWindow[], call: ContractCall): void {
    const settlement = { ledger: call.ledger, txHash: call.txHash, by: call.by };
    const judged = windows.find(({ windowId }) => this.pending.has(windowId));
    for (const window of windows) {
      const { status, reason, firstChanceTime } = this.cases.get(window.windowId) ?? { ...GAP, firstChanceTime: 0 };
      let ruling: Ruling = { status, reason };
      if (window === judged) ruling = rule(window, call, firstChanceTime);
      else if (status === "pending") ruling = { status: "not-due", reason: "coalesced" };
      this.decide(window, { ...ruling, settlement });
      this.cases.delete(window.windowId);
    }
  }

  private decide(window: OwedWindow, ruling: Ruling): void {
    const { windowId } = window;
    const { status, reason } = ruling;
    this.verdicts.set(windowId, verdictFor(window, ruling));
    this.cases.set(windowId, { windowId, status, ...(reason && { reason }) });
    if (status === "pending") this.pending.set(windowId, window);
    else this.pending.delete(windowId);
  }
}
