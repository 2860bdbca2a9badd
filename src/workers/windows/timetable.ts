import { messageOf } from "../../base/errors.js";
import { type CallTarget, targetKey } from "../../chain/ledger/calls/call-finder.js";
import { MAY_BE_NEWER } from "../../chain/protocol.js";
import type { ChainState } from "../../submit/call-definition.js";
import { argumentEncoder } from "../definition/arguments.js";
import { defers, hashOf, type Revision, revisionAt, targetOf } from "../definition/revision.js";
import type { Deferral } from "../triggers/deferral.js";
import { kindOf } from "../triggers/kinds.js";
import type { Cause } from "../triggers/trigger-kind.js";
import { type OwedWindow, windowIdOf } from "./window.js";

/** A worker's revisions, compiled so that they can open windows. */
export class Timetable {
  /** Every function that the worker has promised to call. */
  readonly targets: readonly CallTarget[];
  private callTerms: ReadonlyMap<string, string> | undefined;

  private constructor(
    readonly revisions: readonly Revision[],
    private readonly encoders: ReadonlyMap<string, (state: ChainState) => string[]>,
    /** By hash, for the revisions that have a delay or a cancellation. */
    readonly deferrals: ReadonlyMap<string, Deferral | undefined>,
  ) {
    this.targets = [...new Map(revisions.map(targetOf).map((target) => [targetKey(target), target])).values()];
  }

  /** Takes one worker's revisions, oldest first. */
  static async of(revisions: readonly Revision[]): Promise<Timetable> {
    const deferrals = new Map<string, Deferral | undefined>();
    for (const { hash, trigger } of revisions.filter(defers))
      deferrals.set(hash, await kindOf(trigger).deferral?.(trigger));
    const encoders = revisions.map(async (revision) => [revision.hash, await argumentEncoder(revision)] as const);
    return new Timetable(revisions, new Map(await Promise.all(encoders)), deferrals);
  }

  at(ledger: number): Revision | undefined {
    return revisionAt(this.revisions, ledger);
  }

  /** The revision in force at a ledger, or else the next to start. */
  atOrAfter(ledger: number): Revision | undefined {
    return this.revisions.find(({ activeUntil = Infinity }) => ledger <= activeUntil);
  }

  /** Whether the revision with this hash builds its calls as another does, whatever else was edited. */
  makesSameCalls(hash: string, other: Revision): boolean {
    if (hash === other.hash) return true;
    this.callTerms ??= new Map(
      this.revisions.map((each) => [each.hash, hashOf([targetOf(each), each.args, each.builderHash, each.spec])]),
    );
    return this.callTerms.get(hash) === this.callTerms.get(other.hash);
  }

  window(
    revision: Revision,
    cause: Cause,
    windowId = windowIdOf(revision.workerId, revision.trigger, cause),
  ): OwedWindow {
    const { ledger, dueMs, event, conditionOrder } = cause;
    const window = {
      windowId,
      workerId: revision.workerId,
      conditionLedger: ledger.sequence,
      deadlineLedger: ledger.sequence + revision.latencyBoundLedgers,
      kind: revision.trigger.kind,
      revision: revision.hash,
      operator: revision.operator,
      graceLedgers: revision.graceLedgers,
      catchUp: revision.catchUp,
      conditionTime: ledger.closeTime,
      ...(dueMs !== undefined && { dueMs }),
      ...(conditionOrder !== undefined && { conditionOrder }),
      ...targetOf(revision),
    };
    const state = { ledgerSequence: ledger.sequence, closeTimeUnix: ledger.closeTime, windowId, dueMs, event };
    if (event?.unreadable !== undefined) {
      return { ...window, args: [], problem: `Its event cannot be read: ${event.unreadable}. ${MAY_BE_NEWER}` };
    }
    try {
      const encode = this.encoders.get(revision.hash);
      if (!encode) throw new Error("Its revision is not in this timetable");
      // Spread, each window would get a shape of its own in V8, which makes a pass over many slow.
      return Object.assign(window, { args: encode(Object.assign(state, cause.read)) });
    } catch (error) {
      return { ...window, args: [], problem: messageOf(error) };
    }
  }
}
