// An operator's log: what it has promised on one network, in order. Each entry holds the hash of the one before, so the
// newest hash stands for all of it. Everything here is pure.
import { InputError } from "../../base/errors.js";
import { getOrAdd } from "../../base/get-or-add.js";
import { hashOf, type Revision, type RevisionRange } from "../../workers/definition/revision.js";

export type Change =
  /** A worker has these terms from a ledger on. `revision` is their hash. */
  | { readonly type: "revision"; readonly worker: string; readonly revision: string; readonly from: number }
  /** A revision now ends in this ledger, or never. Later ones are withdrawn, and so is one that ends before it starts. */
  | { readonly type: "ending"; readonly worker: string; readonly revision: string; readonly until: number | null }
  /** While its breaker is open, nobody should make a worker's call. Its windows still count. */
  | { readonly type: "breaker"; readonly worker: string; readonly open: boolean }
  /** The log takes the place of a lost one, whose newest anchor had this value. */
  | { readonly type: "restart"; readonly replaces: string };

export type LogEntry = Change & { readonly previous: string };

/** Whose log it is. */
export interface Author {
  readonly passphrase: string;
  readonly operator: string;
}

export interface Log extends Author {
  readonly entries: readonly LogEntry[];
}

export interface LoggedWorker {
  readonly revisions: RevisionRange[];
  isStopped: boolean;
}

/** A worker as it should stand in a log. Other operators' revisions are passed over. */
export interface WorkerTerms {
  readonly workerId: string;
  readonly revisions: readonly (RevisionRange & Pick<Revision, "operator">)[];
  /** Undefined leaves the breaker as the log has it. */
  readonly isStopped?: boolean;
}

/** A worker whose key was changed is among those of both operators. */
export function byOperator<T extends WorkerTerms>(workers: Iterable<T>): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const worker of workers) {
    for (const operator of new Set(worker.revisions.map((revision) => revision.operator))) {
      getOrAdd(groups, operator, () => []).push(worker);
    }
  }
  return groups;
}

export function refusedLog({ operator }: Pick<Author, "operator">, problem: string): InputError {
  return new InputError("forged_manifest", `The log of ${operator} is refused: ${problem}`, {
    hint: "Ask the operator for the output of `sidereal manifest`, and do not edit it.",
  });
}

export function isRefusedLog(error: unknown): error is InputError {
  return error instanceof InputError && error.code === "forged_manifest";
}

/** The first entry follows from the network and the operator, so that no log can pass for another's. */
export function newestHash({ passphrase, operator, entries }: Log): string {
  return hashOf(entries.at(-1) ?? { network: passphrase, operator });
}

/** For each entry's hash, how many entries it stands for. Throws unless each entry follows from the one before. */
export function lengthsByHash(log: Log): Map<string, number> {
  const lengths = new Map<string, number>();
  let previous = newestHash({ ...log, entries: [] });
  for (const [index, entry] of log.entries.entries()) {
    if (entry.previous !== previous) {
      const cause = index === 0 ? "is another operator's or network's, or lacks its start" : "was edited";
      throw refusedLog(log, `entry ${index + 1} does not follow from what comes before it, so the log ${cause}`);
    }
    previous = hashOf(entry);
    lengths.set(previous, index + 1);
  }
  return lengths;
}

/** What one entry did to a worker's revisions. */
export interface Effect {
  readonly worker: string;
  /** The first ledger for which it changed the terms. */
  readonly from: number;
  /** The revisions that it withdrew or cut short. */
  readonly takesBack: readonly string[];
}

function end(revisions: RevisionRange[], index: number, until: number | undefined): Omit<Effect, "worker"> {
  const [ended, ...later] = revisions.splice(index) as [RevisionRange, ...RevisionRange[]];
  const [was, is] = [ended.activeUntil ?? Infinity, until ?? Infinity];
  if (is >= ended.activeFrom) revisions.push({ ...ended, activeUntil: until });
  const changedFrom = was === is ? Infinity : Math.max(ended.activeFrom, Math.min(was, is) + 1);
  return {
    from: later.reduce((first, { activeFrom }) => Math.min(first, activeFrom), changedFrom),
    takesBack: [...(is < was ? [ended] : []), ...later].map(({ hash }) => hash),
  };
}

/** The workers as the log leaves them. `onEffect` hears of each entry that changes terms, with the entry's index. */
export function replay(log: Log, onEffect?: (effect: Effect, index: number) => void): Map<string, LoggedWorker> {
  const workers = new Map<string, LoggedWorker>();
  for (const [index, entry] of log.entries.entries()) {
    if (entry.type === "restart") continue;
    const { worker } = entry;
    const logged = getOrAdd(workers, worker, (): LoggedWorker => ({ revisions: [], isStopped: false }));
    if (entry.type === "breaker") logged.isStopped = entry.open;
    else if (entry.type === "revision") {
      logged.revisions.push({ hash: entry.revision, activeFrom: entry.from });
      onEffect?.({ worker, from: entry.from, takesBack: [] }, index);
    } else {
      const place = logged.revisions.findLastIndex(({ hash }) => hash === entry.revision);
      if (place < 0) throw refusedLog(log, `entry ${index + 1} ends a revision that ${worker} does not have`);
      const effect = end(logged.revisions, place, entry.until ?? undefined);
      onEffect?.({ worker, ...effect }, index);
    }
  }
  return workers;
}

function* revisionChanges(
  worker: string,
  logged: readonly RevisionRange[],
  wanted: readonly RevisionRange[],
): Generator<Change> {
  const ending = (revision: string, until: number | null = null) =>
    ({ type: "ending", worker, revision, until }) as const;
  // An anchor is timely by the entry's `from`, so that has to be the start which the hash stands for.
  const isWanted = ({ hash, activeFrom }: RevisionRange, index: number) =>
    hash === wanted[index]?.hash && activeFrom === wanted[index].activeFrom;
  let kept = logged.findIndex((one, index) => !isWanted(one, index) || one.activeUntil !== wanted[index]?.activeUntil);
  const differing = logged[kept];
  if (!differing) kept = logged.length;
  else if (isWanted(differing, kept)) yield ending(differing.hash, wanted[kept++]?.activeUntil);
  else yield ending(differing.hash, differing.activeFrom - 1);
  for (const { hash, activeFrom, activeUntil } of wanted.slice(kept)) {
    yield { type: "revision", worker, revision: hash, from: activeFrom };
    if (activeUntil !== undefined) yield ending(hash, activeUntil);
  }
}

/** What a log lacks to say that these workers stand as given. It is the same whoever works it out. */
export function changesFor(log: Log, workers: readonly WorkerTerms[]): Change[] {
  const logged = replay(log);
  return workers
    .toSorted((a, b) => (a.workerId < b.workerId ? -1 : 1))
    .flatMap(({ workerId: worker, revisions, isStopped }) => {
      const own = revisions.filter(({ operator }) => operator === log.operator);
      const was = logged.get(worker) ?? { revisions: [], isStopped: false };
      const changes = [...revisionChanges(worker, was.revisions, own)];
      const hasFlipped = own.length > 0 && isStopped !== undefined && isStopped !== was.isStopped;
      return hasFlipped ? [...changes, { type: "breaker", worker, open: isStopped } as const] : changes;
    });
}

/** Gives the same object if there are no changes. */
export function withChanges<T extends Log>(log: T, changes: readonly Change[]): T {
  if (changes.length === 0) return log;
  const longer = { ...log, entries: [...log.entries] };
  for (const change of changes) longer.entries.push({ ...change, previous: newestHash(longer) });
  return longer;
}

export function withWorkers<T extends Log>(log: T, workers: readonly WorkerTerms[]): T {
  return withChanges(log, changesFor(log, workers));
}
