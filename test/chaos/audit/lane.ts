import type { Call } from "./chain-record.js";
import type { Decision, Edition, Finding, Terms } from "./terms.js";
import { labelOf, type Window } from "./windows.js";

interface Debt {
  window: Window;
  released?: Decision["choice"];
}

/** What is owed in one lane, as its windows, calls and a person's decisions come in the order of the chain. */
export class Lane {
  readonly owed: Debt[] = [];
  readonly findings: Finding[] = [];
  /** Strangers' calls that settled a window, each with the window. */
  readonly taken: { call: Call; window: Window }[] = [];
  /** Calls of ours that found their window settled by a stranger after they were signed. */
  overtaken = 0;
  private last: { call: Call; window: Window; isOurs: boolean } | undefined;

  constructor(
    private readonly terms: Terms,
    private readonly editions: readonly Edition[],
  ) {}

  open(window: Window): void {
    this.owed.push({ window });
  }

  decide(window: Window, { choice }: Decision): void {
    // Calls do not say which of a lane's windows they are for, so the runner may have another left than this count.
    const debt =
      this.owed.find((each) => each.window === window) ??
      this.owed.find(({ released }) => released === "present") ??
      this.owed.find((each) => labelOf(each.window) === labelOf(window));
    if (!debt) return;
    if (choice === "drop") this.owed.splice(this.owed.indexOf(debt), 1);
    else Object.assign(debt, { window, released: choice });
  }

  call(call: Call): void {
    const { operator, backstop } = this.terms;
    const isOurs = call.by === operator || call.by === backstop;
    const own = this.owed.filter(({ window, released }) => released !== "present" && labelOf(window) === labelOf(call));
    const rebuilt = isOurs ? this.owed.find(({ released }) => released === "present") : undefined;
    const debt = own.find(({ released }) => released === "original") ?? own[0] ?? rebuilt;
    if (isOurs) this.judge(call, debt);
    if (!debt) return;
    this.owed.splice(this.owed.indexOf(debt), 1);
    this.last = { call, window: debt.window, isOurs };
    if (!isOurs) this.taken.push({ call, window: debt.window });
  }

  /** A call of ours is right if a window was owed in the last ledger that its signer knew of. */
  private judge(call: Call, debt: Debt | undefined): void {
    const { last, owed } = this;
    const signedAt = this.terms.signedAt?.get(call.hash) ?? call.maxLedger - this.terms.validForLedgers - 1;
    const what = `${call.name}(${call.args.join()}), signed at ${signedAt} and landed in ${call.ledger}`;
    const report = (kind: string, more = "") => void this.findings.push({ kind, detail: what + more });

    if (debt && debt.released !== "original" && !this.wasInForce(call, signedAt)) report("superseded call");
    // An event's window can be stored, and its call signed, before the signer's tip has reached its ledger.
    if (debt && (!last || owed.some(({ window }) => window.ledger <= signedAt))) return;
    if (!last) return report(owed.length > 0 ? "call on terms that nobody chose" : "call for no window");

    const after = `, after the call for ${last.window.id} in ${last.call.ledger}`;
    if (last.isOurs) return report("window called twice", after);
    if (last.call.ledger <= signedAt) return report("avoidable repeat", after);
    if (!debt) this.overtaken++;
    // Only one call of ours can have been in flight, so the stranger's excuses no second.
    this.last = { ...last, call, isOurs: true };
  }

  private wasInForce(call: Call, signedAt: number): boolean {
    return this.editions.some(
      ({ label, from }, index) =>
        label === labelOf(call) && from <= call.ledger && signedAt <= (this.editions[index + 1]?.knownAt ?? Infinity),
    );
  }
}
