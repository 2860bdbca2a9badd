// How far a verdict or a score rests on terms that the chain has dated. It is pure.
import { getOrAdd } from "../../base/get-or-add.js";
import type { LedgerSpan } from "../../chain/ledger/history.js";
import type { RevisionRange } from "../../workers/definition/revision.js";
import { originOf, type Window } from "../../workers/windows/window.js";
import { TIMELY_LEDGERS } from "./anchor.js";
import { type Log, type LoggedWorker, lengthsByHash, replay, type WorkerTerms } from "./log.js";
import type { Trace } from "./trace.js";

export const BASES = ["anchored", "anchored-so-far", "self-declared"] as const;
export type Basis = (typeof BASES)[number];

export interface Assessment {
  readonly basis: Basis;
  /** The ledgers that were judged, and how many of them were under anchored terms. */
  readonly coverage: { readonly ledgers: number; readonly anchored: number };
  /** Why the basis is not `anchored`, in sentences. */
  readonly caveats: string[];
}

/** Ledgers in which a worker's terms had no anchor yet. */
interface Stretch extends LedgerSpan {
  /** It took back terms that were anchored, so it may hide windows. */
  readonly takesBack: boolean;
}

type Judged = Pick<Window, "workerId" | "conditionLedger" | "queuedLedger">;

const SHOWN_NAMES = 5;

const overlaps = (a: LedgerSpan, b: LedgerSpan) => Math.max(a.from, b.from) <= Math.min(a.to, b.to);
const spanOf = ({ activeFrom: from, activeUntil: to = Infinity }: RevisionRange) => ({ from, to });

function named(ids: readonly string[]): string {
  const more = ids.length > SHOWN_NAMES ? ` and ${ids.length - SHOWN_NAMES} more` : "";
  return `${ids.slice(0, SHOWN_NAMES).join(", ")}${more}`;
}

function ledgersOutside(span: LedgerSpan, stretches: readonly LedgerSpan[]): number {
  let [count, next] = [0, span.from];
  for (const { from, to } of [...stretches.toSorted((a, b) => a.from - b.from), { from: Infinity, to: Infinity }]) {
    if (from > to) continue;
    count += Math.max(0, Math.min(from, span.to + 1) - next);
    next = Math.max(next, to + 1);
    if (next > span.to) break;
  }
  return count;
}

/** An operator's log, with what the chain shows of it. The log has to say what the judged revisions say. */
export class Evidence {
  /** By worker. */
  private readonly stretches = new Map<string, Stretch[]>();
  private readonly workers: Map<string, LoggedWorker>;
  /** Workers with a judged window in one of their stretches. */
  private readonly unanchored = new Set<string>();
  /** For each revision, the ledger of the anchor that first stood for it. */
  private readonly anchoredIn = new Map<string, number>();
  /** Workers whose windows follow those of another operator's unanchored revision. */
  private readonly inherited = new Set<string>();
  /** The last ledger that may be scored. After it the operator anchors terms, and these are not known to be them. */
  readonly scoredThrough: number;

  /**
   * The evidence of each operator of some workers. A window that is left owing takes later calls, whoever's it is, so
   * an operator's verdicts are no better than the revisions of those who had the worker before.
   *
   * @param judgedFrom Where a worker's verification began. Revisions that had ended by then left nothing owing.
   */
  static ofOperators(
    logs: ReadonlyMap<string, { readonly log: Log; readonly trace: Trace }>,
    workers: readonly WorkerTerms[],
    judgedFrom: (workerId: string) => number,
  ): Map<string, Evidence> {
    const all = new Map([...logs].map(([operator, { log, trace }]) => [operator, new Evidence(log, trace)]));
    for (const { workerId, revisions } of workers) {
      const unproven = new Set<string>();
      for (const { operator, hash, activeUntil = Infinity } of revisions) {
        const evidence = all.get(operator);
        if (unproven.size > (unproven.has(operator) ? 1 : 0)) evidence?.inherited.add(workerId);
        const landed = evidence?.anchoredIn.get(hash) ?? Infinity;
        if (activeUntil >= judgedFrom(workerId) && landed > activeUntil + TIMELY_LEDGERS) unproven.add(operator);
      }
    }
    return all;
  }

  constructor(
    log: Log,
    private readonly trace: Trace,
  ) {
    const lengths = lengthsByHash(log);
    const { anchors, newer } = trace;
    let next = 0;
    this.workers = replay(log, ({ worker, from, takesBack }, index) => {
      while (index >= (lengths.get(anchors[next]?.hash ?? "") ?? Infinity)) next++;
      const entry = log.entries[index];
      const landed = anchors[next]?.ledger ?? Infinity;
      if (entry?.type === "revision") getOrAdd(this.anchoredIn, entry.revision, () => landed);
      if (landed <= from + TIMELY_LEDGERS) return;
      const wasAnchored = takesBack.some((hash) => this.anchoredIn.get(hash) !== landed);
      getOrAdd(this.stretches, worker, () => []).push({ from, to: landed - 1, takesBack: wasAnchored });
    });
    this.scoredThrough = (anchors.length === 0 ? newer[0]?.ledger : undefined) ?? Infinity;
  }

  /** Takes note of a judged window. */
  add(window: Judged): void {
    const [workerId, ledger] = [window.workerId, originOf(window)];
    if (this.unanchored.has(workerId)) return;
    if (this.stretches.get(workerId)?.some(({ from, to }) => from <= ledger && ledger <= to)) {
      this.unanchored.add(workerId);
    }
  }

  /** Takes note of a window if it may be scored, and says whether it may. */
  admits(window: Judged): boolean {
    if (window.conditionLedger > this.scoredThrough) return false;
    this.add(window);
    return true;
  }

  /** The log's workers that had terms in a span, and are not among these. */
  leftOut(span: LedgerSpan, workerIds: ReadonlySet<string>): string[] {
    const others = [...this.workers.keys()].filter((id) => !workerIds.has(id));
    return others.filter((id) => this.promises(id).some((promise) => overlaps(promise, span)));
  }

  /** For the verdicts of some workers, in the ledgers that were read. */
  ofVerdicts(read: LedgerSpan, workerIds: Iterable<string>): Assessment {
    const ids = [...workerIds];
    const { anchors, newer, isNewest, unlinkedAt = 0, restartedAt = 0 } = this.trace;
    const start = ids.flatMap((id) => this.promises(id)).reduce((first, { from }) => Math.min(first, from), Infinity);
    const span = { from: Math.max(read.from, start), to: read.to };
    const unproven = [
      ...ids.flatMap((id) => this.stretches.get(id) ?? []),
      { from: 0, to: restartedAt - 1 },
      { from: anchors.length === 0 ? 0 : (newer[0]?.ledger ?? Infinity), to: Infinity },
    ];
    const coverage = { ledgers: ledgersOutside(span, []), anchored: ledgersOutside(span, unproven) };

    const declared = anchors.length === 0 ? [this.whyNoAnchor()] : this.lateChanges(read, ids);
    if (read.from < restartedAt) declared.push(`The operator replaced its log in ledger ${restartedAt}.`);
    const soFar = [
      newer[0] && `The account has a newer anchor, from ledger ${newer[0].ledger}, so there is a newer manifest.`,
      !newer[0] && !isNewest && "No node has shown that this is the account's newest anchor.",
      read.from < unlinkedAt && `The ledgers do not show what the anchor in ledger ${unlinkedAt} replaced.`,
    ].filter((caveat) => anchors.length > 0 && typeof caveat === "string") as string[];
    const basis = declared.length > 0 ? "self-declared" : soFar.length > 0 ? "anchored-so-far" : "anchored";
    return { basis, coverage, caveats: [...declared, ...soFar] };
  }

  /** A score speaks for the operator, so a choice among its workers is nobody's word but the chooser's. */
  ofScore(read: LedgerSpan, workerIds: ReadonlySet<string>): Assessment {
    const assessment = this.ofVerdicts({ from: read.from, to: Math.min(read.to, this.scoredThrough) }, workerIds);
    const leftOut = this.leftOut(read, workerIds);
    const caveats = [
      ...(leftOut.length > 0 ? [leftOutCaveat(leftOut)] : []),
      ...(this.scoredThrough < read.to ? [`Windows after ledger ${this.scoredThrough} get no score.`] : []),
    ];
    if (caveats.length === 0) return assessment;
    return { ...assessment, basis: "self-declared", caveats: [...assessment.caveats, ...caveats] };
  }

  /** Where a worker has terms, or had them until they were taken back late. */
  private promises(workerId: string): LedgerSpan[] {
    const takenBack = this.stretches.get(workerId)?.filter(({ takesBack }) => takesBack) ?? [];
    return [...(this.workers.get(workerId)?.revisions.map(spanOf) ?? []), ...takenBack];
  }

  private whyNoAnchor(): string {
    const [newer] = this.trace.newer;
    if (!newer) return "These ledgers show no anchor for the terms, which are therefore only the publisher's word.";
    return `The operator has anchored its terms since ledger ${newer.ledger}, and these are not shown to be them.`;
  }

  private lateChanges(read: LedgerSpan, ids: readonly string[]): string[] {
    const hides = (stretch: Stretch) => stretch.takesBack && overlaps(stretch, read);
    const hiding = ids.filter((id) => this.stretches.get(id)?.some(hides));
    const unanchored = ids.filter((id) => this.unanchored.has(id));
    const inherited = ids.filter((id) => this.inherited.has(id));
    return [
      ...(inherited.length > 0
        ? [`Another operator's earlier terms bear on the verdicts, and are not anchored: ${named(inherited)}.`]
        : []),
      ...(unanchored.length > 0
        ? [`Some windows came due before their terms were anchored: ${named(unanchored)}.`]
        : []),
      ...(hiding.length > 0 ? [`Anchored terms were changed with no timely anchor: ${named(hiding)}.`] : []),
    ];
  }
}

export function leftOutCaveat(workerIds: readonly string[]): string {
  return `The operator's log has other workers, which are left out: ${named(workerIds)}.`;
}

export function describeBasis({ basis, coverage }: Pick<Assessment, "basis" | "coverage">): string {
  return `${basis}, with ${coverage.anchored} of ${coverage.ledgers} ledgers under anchored terms`;
}
