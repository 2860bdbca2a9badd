import { InputError } from "../../base/errors.js";
import type { CheckedTerms } from "./check-worker.js";
import { createRevision, hasTerms, type Revision } from "./revision.js";
import type { Worker } from "./worker-schema.js";

/** Ends the revisions at a ledger. One that had not begun by then never will. */
export function endedAt(revisions: readonly Revision[], ledger: number): Revision[] {
  return revisions
    .filter((revision) => revision.activeFrom <= ledger)
    .map((revision) => ({ ...revision, activeUntil: Math.min(revision.activeUntil ?? Infinity, ledger) }));
}

/** The revisions after a worker is registered at the tip. Nothing up to that ledger is rewritten. */
export function withEdit(
  revisions: readonly Revision[],
  worker: Pick<Worker, "id" | "activeFrom" | "activeUntil">,
  terms: CheckedTerms,
  tip: number,
): readonly Revision[] {
  const { activeUntil } = worker;
  // This replica's node may be behind that of the one that made the last edit.
  const now = Math.max(tip, revisions.at(-2)?.activeUntil ?? 0);
  const last = revisions.at(-1);
  const activeFrom = last ? Math.max(now + 1, worker.activeFrom ?? 0) : (worker.activeFrom ?? now + 1);
  const over = activeUntil !== undefined && activeUntil < activeFrom;
  if (!last && over) {
    throw new InputError(
      "invalid_worker",
      `Worker ${worker.id}: activeUntil, ledger ${activeUntil}, has already passed`,
    );
  }
  const running = last && last.activeFrom <= now && (last.activeUntil ?? Infinity) >= now;
  if (running && activeFrom === now + 1 && hasTerms(last, terms)) {
    return [...revisions.slice(0, -1), { ...last, activeUntil: over ? now : activeUntil }];
  }
  const past = endedAt(revisions, now);
  if (over) return past.length > 0 ? past : revisions;
  return [...past, createRevision(worker.id, { ...terms, activeFrom, activeUntil })];
}

/** Another operator's published revisions, which may add to those that are stored but not rewrite them. */
export function withPublished(
  stored: readonly Revision[],
  published: readonly Revision[],
  now: number,
): readonly Revision[] {
  const changed = stored.find(
    (revision, index) => revision.activeFrom <= now && published[index]?.hash !== revision.hash,
  );
  if (!changed) return published;
  const message = `Worker ${changed.workerId}: its manifest lacks the stored revision from ledger ${changed.activeFrom}`;
  throw new InputError("invalid_worker", message, { hint: "Use the operator's newest manifest, or a new store." });
}
