import { MAY_BE_NEWER } from "../../chain/protocol.js";
import { messageOf } from "../../errors.js";
import { argumentEncoder } from "../arguments.js";
import type { ChainState } from "../definition.js";
import { type Revision, revisionAt } from "../revision.js";
import { type Cause, type OwedWindow, windowIdOf } from "./window.js";

/** A worker's revisions, compiled so that they can open windows. */
export class Timetable {
  private constructor(
    readonly revisions: readonly Revision[],
    private readonly encoders: ReadonlyMap<string, (state: ChainState) => string[]>,
  ) {}

  /** Takes one worker's revisions, oldest first. */
  static async of(revisions: readonly Revision[]): Promise<Timetable> {
    const encoders = revisions.map(async (revision) => [revision.hash, await argumentEncoder(revision)] as const);
    return new Timetable(revisions, new Map(await Promise.all(encoders)));
  }

  at(ledger: number): Revision | undefined {
    return revisionAt(this.revisions, ledger);
  }

  /** The revision in force at a ledger, or else the next to start. */
  atOrAfter(ledger: number): Revision | undefined {
    return this.revisions.find(({ activeUntil = Infinity }) => ledger <= activeUntil);
  }

  window(revision: Revision, cause: Cause): OwedWindow {
    const { ledger, dueMs, event } = cause;
    const windowId = windowIdOf(revision.workerId, cause);
    const window = {
      windowId,
      workerId: revision.workerId,
      conditionLedger: ledger.sequence,
      deadlineLedger: ledger.sequence + revision.latencyBoundLedgers,
      revision: revision.hash,
      operator: revision.operator,
      graceLedgers: revision.graceLedgers,
      catchUp: revision.catchUp,
      conditionTime: ledger.closeTime,
      ...(dueMs !== undefined && { dueMs }),
      contractId: revision.targetContractId,
      functionName: revision.functionName,
    };
    const state = { ledgerSequence: ledger.sequence, closeTimeUnix: ledger.closeTime, windowId, dueMs, event };
    if (event?.unreadable !== undefined) {
      return { ...window, args: [], problem: `Its event cannot be read: ${event.unreadable}. ${MAY_BE_NEWER}` };
    }
    try {
      const encode = this.encoders.get(revision.hash);
      if (!encode) throw new Error("Its revision is not in this timetable");
      return { ...window, args: encode(state) };
    } catch (error) {
      return { ...window, args: [], problem: messageOf(error) };
    }
  }
}
