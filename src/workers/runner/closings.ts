// A call does not say which of several windows with the same arguments it was made for. Say that A and B are held, one
// call is made by hand, A is closed as settled and B is released. Reading back, the runner gives that call to B. If A
// was the one paid, B is still owed; if A was only given up, firing B would pay it twice. So the call passes to A only
// when a person has named its transaction, and otherwise A is held until they say. A hash that is wrong would
// pass nothing on and leave B unpaid, so a named transaction that no window has taken is looked up.

import { breathe } from "../../base/breathe.js";
import { getOrAdd } from "../../base/get-or-add.js";
import type { ContractCall } from "../../chain/ledger/views.js";
import { targetOf } from "../definition/revision.js";
import { lookUp, type NamedTransaction } from "../firing/named-transaction.js";
import type { RunnerContext } from "../runner-context.js";
import { PresentTerms } from "../windows/present-terms.js";
import { type Call, callKey, firstLedgerOf, sameTarget } from "../windows/settlement.js";
import type { Timetable } from "../windows/timetable.js";
import { type OwedWindow, queueOf } from "../windows/window.js";
import type { Closing, ClosingChanges, Taker } from "../worker-store.js";

/** Each may take a download, so the events and transactions of closed windows are read over several updates. */
const READS_AN_UPDATE = 20;
const CALLS_NAMED = 3;

/** Ends an examination that a later update takes up again. */
class Unfinished extends Error {}

type Confirmed = ClosingChanges["confirmed"][number];

type Finding =
  | { readonly kind: "passed"; readonly taker: Taker }
  | ({ readonly kind: "confirmed" } & Confirmed)
  | { readonly kind: "held"; readonly reason: string };

/** One examination, and what it has given to closed windows so far. */
interface Round extends Omit<ClosingChanges, "held"> {
  /** Calls have been read up to this ledger. */
  readonly read: number;
  readonly tip: number;
  readonly signal: AbortSignal | undefined;
  takers: readonly Taker[];
}

/** The revision whose call a window had when it was settled. */
const termsOf = ({ window, approved }: Taker) => approved ?? window.revision;

const readingsOf = (call: ContractCall): Call[] =>
  call.otherArgs ? [call, { ...call, args: call.otherArgs }] : [call];

/** A window that came due in lost ledgers has a later condition ledger than its true one. */
const opensAt = (window: OwedWindow) => (window.dueInGap ? 0 : firstLedgerOf(window));

function wrongHash(tx: string, fault: string): Finding {
  const reason =
    `It was closed as settled by transaction ${tx}, which ${fault}. ` +
    "Resolve it with the right `--tx`, or `--as unsettled` to have it fired, or `--as dropped`";
  return { kind: "held", reason };
}

function questionAbout(takers: readonly Taker[]): string {
  const named = takers
    .slice(0, CALLS_NAMED)
    .map(({ settlement, window }) => `${settlement.txHash} (${window.windowId})`);
  const more = takers.length > CALLS_NAMED ? ` and ${takers.length - CALLS_NAMED} more` : "";
  return (
    `It was closed as settled, but a call that may be its own has settled another window: ${named.join(", ")}${more}. ` +
    "If that call was made for it, resolve it with `--as settled --tx HASH`, and the window that took that call is fired. " +
    "If not, use `--as dropped`"
  );
}

/** Finds the calls by hand that were made for one worker's closed windows, and have settled others. */
export class Closings {
  private readonly terms: Map<string, PresentTerms>;
  /** The key of a closed window's call on a revision's terms, or undefined if it cannot be built. */
  private readonly calls = new Map<string, string | undefined>();
  /** Kept until an examination has finished. */
  private readonly transactions = new Map<string, NamedTransaction>();
  private readsLeft = 0;

  constructor(
    private readonly context: RunnerContext,
    private readonly workerId: string,
    private readonly timetable: Timetable,
  ) {
    this.terms = new Map(timetable.revisions.map((each) => [each.hash, new PresentTerms(timetable, each)]));
  }

  /** Call it once the book has reached the tip, at `read`. It stays due in the store until it has finished. */
  async examine(read: number, signal?: AbortSignal): Promise<void> {
    const { store, alerts } = this.context;
    const tip = Math.max(read, this.context.latest().sequence);
    const found = await store.closings(this.workerId, tip);
    const round: Round = { read, tip, signal, takers: found.takers, passed: [], confirmed: [] };
    const held = new Map<string, OwedWindow[]>();
    this.readsLeft = READS_AN_UPDATE;
    try {
      // The calls that have been named go first, since they leave nothing to ask about.
      for (const closing of found.closed.toSorted((a, b) => Number(!a.tx) - Number(!b.tx))) {
        const finding = (await this.byName(closing, round)) ?? (await this.byLikeness(closing, round));
        if (finding?.kind === "held") getOrAdd(held, finding.reason, () => []).push(closing.window);
        if (finding?.kind === "confirmed") round.confirmed.push(finding);
        if (finding?.kind === "passed") {
          round.passed.push({ heir: closing.window, taker: finding.taker });
          round.takers = round.takers.filter((other) => other !== finding.taker);
        }
        await breathe();
      }
    } catch (error) {
      if (error instanceof Unfinished) return;
      throw error;
    }
    this.transactions.clear();
    // The notice goes before the write, so that a crash between the two repeats it and does not lose it.
    for (const [reason, windows] of held)
      await alerts.held(windows, reason, this.timetable.revisions.at(-1)?.hash ?? "");
    await store.endClosings(found, { passed: round.passed, confirmed: round.confirmed, held });
  }

  /** Undefined if no transaction was named, or nothing tells what it did. */
  private async byName(closing: Closing, round: Round): Promise<Finding | undefined> {
    const { window, tx, isNew } = closing;
    if (tx === undefined) return undefined;
    const taken = await this.takenFrom(tx, closing, round);
    if (taken || !isNew) return taken;
    const named = await this.transaction(tx, round);
    if (named.kind === "unreadable") return undefined;
    if (named.kind === "failed") return wrongHash(tx, "failed");
    if (named.kind === "absent") {
      const isInHistory = named.from <= opensAt(window);
      return isInHistory ? wrongHash(tx, `is not on the chain as of ledger ${named.to}`) : undefined;
    }
    // An open window may yet take its call.
    if (named.ledger > round.read) throw new Unfinished();
    if (named.ledger < opensAt(window)) return wrongHash(tx, "landed before the window opened");
    return (await this.takenFrom(named.hash, closing, round)) ?? this.untakenIn(named, tx, closing, round);
  }

  /** The closed window's call in this transaction, if another window has it and can give it up. */
  private async takenFrom(hash: string, closing: Closing, round: Round): Promise<Finding | undefined> {
    const isNamed = ({ settlement }: Taker) =>
      settlement.txHash === hash && settlement.ledger >= opensAt(closing.window);
    const rivals = await this.rivalsAmong(round.takers.filter(isNamed), closing, round);
    const [taker] = rivals;
    if (!taker) return undefined;
    if (rivals.every(({ queue }) => queue === taker.queue)) return { kind: "passed", taker };
    return { kind: "held", reason: questionAbout(rivals) };
  }

  /** Gives the closed window a call of the transaction that no window has. */
  private async untakenIn(
    named: Extract<NamedTransaction, { kind: "landed" }>,
    tx: string,
    closing: Closing,
    round: Round,
  ): Promise<Finding | undefined> {
    const { window } = closing;
    const calls = await this.ownAmong(named.calls, closing, round);
    if (calls.length === 0) return named.hasUnseen ? undefined : wrongHash(tx, "did not make this window's call");
    const stored = await this.context.store.settledIn(this.workerId, named.ledger);
    const users = [...stored, ...round.confirmed].filter(({ settlement }) => settlement?.txHash === named.hash);
    for (const { queue, call } of calls) {
      // One call does for any number of fire-once windows.
      const isShared = queue === queueOf({ ...call, catchUp: "fire-once" });
      const made = calls.filter((other) => other.queue === queue).length;
      if (isShared || made > users.filter((user) => user.queue === queue).length) {
        return { kind: "confirmed", window, settlement: call, queue };
      }
    }
    const user = users.find(({ queue }) => queue === calls[0]?.queue)?.window.windowId;
    const heir = round.passed.find(({ taker }) => taker.window.windowId === user)?.heir.windowId;
    return wrongHash(tx, `made the call of ${heir ?? user}, and no second one`);
  }

  /** Holds a window whose call is not known, if another has taken one like it. */
  private async byLikeness(closing: Closing, round: Round): Promise<Finding | undefined> {
    const { window, ledger, tx } = closing;
    // A doubted window is closed for a call in ledgers that are lost.
    if (window.doubted) return undefined;
    const isNear = (taker: Taker) =>
      taker.window.conditionLedger <= ledger && taker.settlement.ledger >= firstLedgerOf(window);
    const rivals = await this.rivalsAmong(round.takers.filter(isNear), closing, round);
    if (rivals.length === 0) return undefined;
    const unchecked = tx === undefined ? "" : `Nothing shows that transaction ${tx} made its call. `;
    return { kind: "held", reason: unchecked + questionAbout(rivals) };
  }

  /** The windows whose calls may be the closed one's. */
  private async rivalsAmong(takers: readonly Taker[], closing: Closing, round: Round): Promise<Taker[]> {
    const rivals: Taker[] = [];
    for (const taker of takers) {
      if (await this.mayBeOwn(taker.window, closing, this.terms.get(termsOf(taker)), round)) rivals.push(taker);
    }
    return rivals;
  }

  /** The calls that the closed window has on its own terms or on later ones, each with the queue that it would settle. */
  private async ownAmong(calls: readonly ContractCall[], closing: Closing, round: Round) {
    const { revisions } = this.timetable;
    const since = revisions.slice(
      Math.max(
        0,
        revisions.findIndex(({ hash }) => hash === closing.window.revision),
      ),
    );
    const own: { call: ContractCall; queue: string }[] = [];
    for (const call of calls) {
      const tries = since
        .toReversed()
        .flatMap((revision) => readingsOf(call).map((reading) => ({ revision, reading })));
      for (const { revision, reading } of tries) {
        if (!(await this.mayBeOwn(reading, closing, this.terms.get(revision.hash), round))) continue;
        own.push({ call, queue: queueOf({ ...reading, catchUp: revision.catchUp }) });
        break;
      }
    }
    return own;
  }

  /** Whether a call is the closed window's as it stands, or may be the one that these terms give it. */
  private async mayBeOwn(call: Call, closing: Closing, terms: PresentTerms | undefined, round: Round) {
    if (callKey(call) === callKey(closing.window)) return true;
    const built = terms && (await this.callOn(terms, closing, round));
    if (built !== undefined) return built === callKey(call);
    // A call that cannot be built may be any call of that function.
    return sameTarget(call, terms ? targetOf(terms.revision) : closing.window);
  }

  private async callOn(terms: PresentTerms, closing: Closing, { signal }: Round): Promise<string | undefined> {
    const key = `${closing.window.windowId} ${terms.revision.hash}`;
    if (this.calls.has(key)) return this.calls.get(key);
    let call = this.knownCall(closing, terms);
    if (call === undefined) {
      this.spendRead();
      const rebuilt = await terms.rebuild(closing.window, this.context.history, signal);
      call = rebuilt.problem === undefined ? callKey(rebuilt) : undefined;
    }
    this.calls.set(key, call);
    return call;
  }

  private async transaction(hash: string, { tip, signal }: Round): Promise<NamedTransaction> {
    let named = this.transactions.get(hash);
    if (!named) {
      this.spendRead();
      named = await lookUp(hash, { client: this.context.client, targets: this.timetable.targets, tip, signal });
      this.transactions.set(hash, named);
    }
    return named;
  }

  private spendRead(): void {
    if (this.readsLeft-- <= 0) throw new Unfinished();
  }

  /** Its call on these terms, if that can be told without reading its event. */
  private knownCall({ window, approved }: Closing, terms: PresentTerms): string | undefined {
    const isOwn = approved === undefined && this.timetable.makesSameCalls(window.revision, terms.revision);
    return isOwn && window.problem === undefined ? callKey(window) : terms.plainCall(window);
  }
}
