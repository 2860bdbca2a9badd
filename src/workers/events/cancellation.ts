import { messageOf } from "../../base/errors.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { CancelMatch } from "../triggers/deferral.js";
import { Lines } from "../windows/unsettled.js";
import type { OwedWindow } from "../windows/window.js";

/** An event that a revision's `cancelOn` names. */
export interface Cancellation {
  /** The hash of the revision whose windows it can cancel. */
  readonly revision: string;
  /** The id that a window of this event would have. Those of earlier events sort before it. */
  readonly before: string;
  readonly ledger: LedgerStamp;
  /** The place of its transaction in the ledger. */
  readonly order: number;
  readonly txHash: string;
  /** Which windows it cancels, or why that cannot be told. */
  readonly match: CancelMatch | { readonly problem: string };
}

/** What a trigger finds in a ledger: a window, or a cancellation. */
export type Finding = OwedWindow | Cancellation;

export const isWindow = (finding: Finding): finding is OwedWindow => "windowId" in finding;

export function ledgerOf(finding: Finding): LedgerStamp {
  return isWindow(finding) ? { sequence: finding.conditionLedger, closeTime: finding.conditionTime } : finding.ledger;
}

export const unmatchable = (error: unknown) => `An event of cancelOn cannot be matched: ${messageOf(error)}`;

const lineOf = (revision: string, key: string) => `${revision} ${key}`;

/** The windows that an event can still cancel. */
export class Cancellable {
  private readonly lines = new Lines();

  get isEmpty(): boolean {
    return this.lines.byKey.size === 0;
  }

  /** Adds a window, or replaces it. One that nothing can cancel is passed over. */
  set(window: OwedWindow): void {
    if (window.cancelKey !== undefined) this.lines.set(lineOf(window.revision, window.cancelKey), window);
  }

  delete(window: OwedWindow): void {
    if (window.cancelKey !== undefined) this.lines.delete(lineOf(window.revision, window.cancelKey), window);
  }

  /** `problem` says why it may cancel more than `windows`. */
  cancelledBy({ revision, before, match }: Cancellation): { windows: OwedWindow[]; problem?: string } {
    if ("problem" in match) return { windows: [], problem: match.problem };
    const windows: OwedWindow[] = [];
    let problem: string | undefined;
    for (const window of this.lines.get(lineOf(revision, match.key))) {
      try {
        if (window.windowId < before && match.cancels(window)) windows.push(window);
      } catch (error) {
        problem ??= unmatchable(error);
      }
    }
    return { windows, problem };
  }
}
