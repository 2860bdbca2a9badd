import type { LedgerSpan } from "../../chain/ledger/history.js";
import type { ContractCall, LedgerStamp } from "../../chain/ledger/views.js";
import type { Occurrence } from "../../watch/decode/occurrence.js";
import type { Revision } from "../revision.js";
import { dueTimes, nextDue } from "../triggers/schedule.js";
import { isCallFor, sameTarget, settledBy } from "./settlement.js";
import type { Timetable } from "./timetable.js";
import { eventCause, type OwedWindow } from "./window.js";

type Target = Pick<ContractCall, "contractId" | "functionName">;
type LastCall = Target & Pick<ContractCall, "ledger" | "closeTime">;

/** How far a worker's windows are known. Plain JSON. */
export interface BookPosition {
  /** Every window and settlement up to this ledger is accounted for. */
  readonly through: LedgerStamp;
  /** `through` was unreadable, and has the close time of the last ledger that was not. */
  readonly blind?: boolean;
  /** Set when `through` was moved back to read calls again: windows up to this ledger are open already. */
  readonly openedThrough?: number;
  /** The last call that settled a window: what `after-last` counts from. */
  readonly lastCall?: LastCall;
}

/** All that is needed to carry on from a ledger, so it serves as a checkpoint. */
export interface BookState extends BookPosition {
  /** Oldest first. */
  readonly unsettled: readonly OwedWindow[];
}

export type BookChange =
  | { readonly kind: "opened"; readonly window: OwedWindow }
  | { readonly kind: "settled"; readonly windows: readonly OwedWindow[]; readonly call: ContractCall }
  | {
      readonly kind: "gap";
      readonly span: LedgerSpan;
      readonly reason: string;
      readonly windows: readonly OwedWindow[];
    };

const targetOf = (revision: Revision) => ({
  contractId: revision.targetContractId,
  functionName: revision.functionName,
});

/**
 * One worker's account with the chain: which windows have opened, and which calls settled them. It is pure, and both
 * the runner and the verifier keep one, so that they cannot disagree about what is owed.
 */
export class WindowBook {
  private position: BookPosition;
  private owed: OwedWindow[];

  /**
   * `used` holds the hashes of calls after `state.through` that have already settled a window. A window that
   * `givesWay` takes only a call that no other window can.
   */
  constructor(
    readonly timetable: Timetable,
    { unsettled, ...position }: BookState,
    private readonly used: ReadonlySet<string> = new Set(),
    private readonly givesWay: (window: OwedWindow) => boolean = () => false,
  ) {
    this.position = position;
    this.owed = [...unsettled];
  }

  get state(): BookState {
    return { ...this.position, unsettled: [...this.owed] };
  }

  get through(): LedgerStamp {
    return this.position.through;
  }

  get blind(): boolean {
    return this.position.blind ?? false;
  }

  get unsettled(): readonly OwedWindow[] {
    return this.owed;
  }

  /** When a time revision next comes due, in Unix milliseconds; 0 for an `after-last` that is due at once. */
  nextDue(revision: Revision): number | undefined {
    if (revision.trigger.kind !== "time") return undefined;
    const { schedule } = revision.trigger;
    if (schedule.kind !== "after-last") return nextDue(schedule, this.through.closeTime * 1000);
    const target = targetOf(revision);
    if (this.owed.some((window) => sameTarget(window, target))) return undefined;
    const { lastCall } = this.position;
    return lastCall && sameTarget(lastCall, target) ? lastCall.closeTime * 1000 + schedule.everyMs : 0;
  }

  /** The functions whose calls matter in this ledger. With none, the ledger need not be read. */
  targetsAt(ledger: LedgerStamp): Target[] {
    const targets: Target[] = [];
    const revision = this.timetable.at(ledger.sequence);
    if (revision && this.cooldownDue(revision, ledger) !== undefined) targets.push(targetOf(revision));
    for (const window of this.owed) {
      if (targets.some((target) => sameTarget(target, window))) continue;
      targets.push({ contractId: window.contractId, functionName: window.functionName });
    }
    return targets;
  }

  /** Moves on to a ledger. No ledger in between may be a condition ledger or hold a call that matters. */
  apply(ledger: LedgerStamp, calls: readonly ContractCall[], events: readonly Occurrence[] = []): BookChange[] {
    const changes = calls.flatMap((call) => this.settle(call));
    for (const window of this.openedBy(ledger, calls, events)) {
      changes.push(this.add(this.blind && window.dueMs !== undefined ? { ...window, doubted: true } : window));
    }
    const through = { sequence: ledger.sequence, closeTime: ledger.closeTime };
    const { lastCall, openedThrough = 0 } = this.position;
    this.position = {
      through,
      ...(lastCall && { lastCall }),
      ...(openedThrough > ledger.sequence && { openedThrough }),
    };
    return changes;
  }

  add(window: OwedWindow): BookChange {
    if (window.problem === undefined) this.owed.push(window);
    return { kind: "opened", window };
  }

  settle(call: ContractCall): BookChange[] {
    const inLine = this.owed.toSorted((a, b) => Number(this.givesWay(a)) - Number(this.givesWay(b)));
    const windows = settledBy(call, inLine, this.used.has(call.txHash));
    if (windows.length === 0) return [];
    const settled = new Set(windows);
    this.owed = this.owed.filter((window) => !settled.has(window));
    this.countFrom(call);
    return [{ kind: "settled", windows, call }];
  }

  /** Passes over unreadable ledgers, up to `last`, and doubts every window that they could have settled. */
  lose(last: number | LedgerStamp, reason: string): BookChange[] {
    const span = { from: this.through.sequence + 1, to: typeof last === "number" ? last : last.sequence };
    this.owed = this.owed.map((window) => (window.conditionLedger < span.to ? { ...window, doubted: true } : window));
    const gap: BookChange = { kind: "gap", span, reason, windows: this.owed.filter((window) => window.doubted) };
    if (typeof last !== "number") return [gap, ...this.apply(last, [])];
    this.position = { ...this.position, through: { sequence: last, closeTime: this.through.closeTime }, blind: true };
    return [gap];
  }

  private countFrom({ contractId, functionName, ledger, closeTime }: LastCall): void {
    if (ledger < (this.position.lastCall?.ledger ?? 0)) return;
    this.position = { ...this.position, lastCall: { contractId, functionName, ledger, closeTime } };
  }

  private cooldownDue(revision: Revision, ledger: LedgerStamp): number | undefined {
    if (revision.trigger.kind !== "time" || revision.trigger.schedule.kind !== "after-last") return undefined;
    const due = this.nextDue(revision);
    if (due === undefined || due > ledger.closeTime * 1000) return undefined;
    // The first window, and one that an edit made overdue, are due when their ledger closes.
    return due > this.through.closeTime * 1000 ? due : ledger.closeTime * 1000;
  }

  private openedBy(ledger: LedgerStamp, calls: readonly ContractCall[], events: readonly Occurrence[]): OwedWindow[] {
    const { timetable } = this;
    const revision = timetable.at(ledger.sequence);
    if (!revision || ledger.sequence <= (this.position.openedThrough ?? 0)) return [];
    if (revision.trigger.kind !== "time") return events.map((event) => timetable.window(revision, eventCause(event)));
    const { schedule } = revision.trigger;
    if (schedule.kind !== "after-last") {
      const times = dueTimes(schedule, this.through.closeTime * 1000, ledger.closeTime * 1000);
      return times.map((dueMs) => timetable.window(revision, { ledger, dueMs }));
    }
    const dueMs = this.cooldownDue(revision, ledger);
    if (dueMs === undefined) return [];
    const window = timetable.window(revision, { ledger, dueMs });
    // A call sent blind can land in the very ledger that ends the cooldown. That starts the next one, and nothing is owed.
    const early = calls.find((call) => isCallFor(window, call));
    // A window that can never be settled counts as a turn, or it would open again in every ledger.
    if (early || window.problem !== undefined) {
      this.countFrom({ ...targetOf(revision), ledger: ledger.sequence, closeTime: ledger.closeTime });
    }
    return early ? [] : [window];
  }
}
