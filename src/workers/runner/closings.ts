// A call does not say which of several windows with the same arguments it was made for. Say that A and B are held, one
// call is made by hand, A is closed as settled and B is released. Reading back, the runner gives that call to B. If A
// was the one paid, B is still owed; if A was only given up, firing B would pay it twice. So the call passes to A only
// when a person has named its transaction, and otherwise A is held until they say.

import { breathe } from "../../base/breathe.js";
import { getOrAdd } from "../../base/get-or-add.js";
import { targetOf } from "../definition/revision.js";
import type { RunnerContext } from "../runner-context.js";
import { PresentTerms } from "../windows/present-terms.js";
import { callKey, firstLedgerOf, sameTarget } from "../windows/settlement.js";
import type { Timetable } from "../windows/timetable.js";
import type { OwedWindow } from "../windows/window.js";
import type { Closing, ClosingChanges, Taker } from "../worker-store.js";

/** Each may take a download, so the events of closed windows are read over several updates. */
const EVENTS_AN_UPDATE = 20;
const CALLS_NAMED = 3;

/** The revision whose call a window had when it was settled. */
const termsOf = ({ window, approved }: Taker) => approved ?? window.revision;

function mayHaveCallOf({ window, tx, ledger }: Closing, taker: Taker): boolean {
  if (tx !== undefined) return taker.settlement.txHash === tx;
  return taker.window.conditionLedger <= ledger && taker.settlement.ledger >= firstLedgerOf(window);
}

function questionAbout(takers: readonly Taker[]): string {
  const named = takers
    .slice(0, CALLS_NAMED)
    .map(({ settlement, window }) => `${settlement.txHash} (${window.windowId})`);
  const more = takers.length > CALLS_NAMED ? ` and ${takers.length - CALLS_NAMED} more` : "";
  return (
    `It was closed as settled, but a call that may be its own has settled another window: ${named.join(", ")}${more}. ` +
    "If it was paid, resolve it with `--as settled --tx HASH`, and the window that took that call is fired. " +
    "If not, use `--as dropped`"
  );
}

/** Finds the calls by hand that were made for one worker's closed windows, and have settled others. */
export class Closings {
  private readonly terms: Map<string, PresentTerms>;
  /** The key of a closed window's call on a revision's terms, or undefined if it cannot be built. */
  private readonly calls = new Map<string, string | undefined>();
  private eventsLeft = 0;

  constructor(
    private readonly context: RunnerContext,
    private readonly workerId: string,
    private readonly timetable: Timetable,
  ) {
    this.terms = new Map(timetable.revisions.map((each) => [each.hash, new PresentTerms(timetable, each)]));
  }

  /** Call it once the book has reached the tip. It stays due in the store until it has finished. */
  async examine(tip: number, signal?: AbortSignal): Promise<void> {
    const { store, alerts } = this.context;
    const found = await store.closings(this.workerId, tip);
    const passed: ClosingChanges["passed"] = [];
    const held = new Map<string, OwedWindow[]>();
    let { takers } = found;
    this.eventsLeft = EVENTS_AN_UPDATE;
    // The calls that have been named go first, since they leave nothing to ask about.
    for (const closing of found.closed.toSorted((a, b) => Number(!a.tx) - Number(!b.tx))) {
      const rivals = await this.rivalsOf(closing, takers, signal);
      if (!rivals) return;
      const [taker] = rivals;
      if (taker && closing.tx !== undefined && rivals.every(({ queue }) => queue === taker.queue)) {
        passed.push({ heir: closing.window, taker });
        takers = takers.filter((other) => other !== taker);
      } else if (taker) {
        getOrAdd(held, questionAbout(rivals), () => []).push(closing.window);
      }
      await breathe();
    }
    // The notice goes before the write, so that a crash between the two repeats it and does not lose it.
    for (const [reason, windows] of held)
      await alerts.held(windows, reason, this.timetable.revisions.at(-1)?.hash ?? "");
    await store.endClosings(found, { passed, held });
  }

  /** The windows whose calls may be the closed one's. Undefined if this update has read its share of events. */
  private async rivalsOf(closing: Closing, takers: readonly Taker[], signal?: AbortSignal) {
    const { window, tx } = closing;
    const near = takers.filter((taker) => mayHaveCallOf(closing, taker));
    // A person's word is enough, unless the transaction made several calls.
    if (tx !== undefined && near.length === 1) return near;
    const rivals: Taker[] = [];
    for (const taker of near) {
      const key = `${window.windowId} ${termsOf(taker)}`;
      const terms = this.terms.get(termsOf(taker));
      if (terms && !this.calls.has(key)) {
        let call = this.knownCall(closing, terms);
        if (call === undefined) {
          if (this.eventsLeft-- <= 0) return undefined;
          const rebuilt = await terms.rebuild(window, this.context.history, signal);
          call = rebuilt.problem === undefined ? callKey(rebuilt) : undefined;
        }
        this.calls.set(key, call);
      }
      const call = this.calls.get(key);
      // A call that cannot be built may be any call of that function.
      const couldBeAny = call === undefined && sameTarget(taker.window, terms ? targetOf(terms.revision) : window);
      if (couldBeAny || [callKey(window), call].includes(callKey(taker.window))) rivals.push(taker);
    }
    return rivals;
  }

  /** Its call on these terms, if that can be told without reading its event. */
  private knownCall({ window, approved }: Closing, terms: PresentTerms): string | undefined {
    const isOwn = approved === undefined && this.timetable.makesSameCalls(window.revision, terms.revision);
    return isOwn && window.problem === undefined ? callKey(window) : terms.plainCall(window);
  }
}
