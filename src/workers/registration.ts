import { setImmediate as nextTurn } from "node:timers/promises";
import type { LedgerHistory } from "../chain/ledger/history.js";
import type { LedgerStamp } from "../chain/ledger/views.js";
import { InputError, messageOf, SiderealError } from "../errors.js";
import type { Logger } from "../logger.js";
import type { SpecRegistry } from "../watch/decode/specs/import-spec.js";
import type { Spec } from "../watch/decode/specs/spec.js";
import { withEdit, withPublished } from "./amend-revisions.js";
import { type CheckContext, type CheckedTerms, checkTerms, checkTogether } from "./check-worker.js";
import { createRevision, hasCooldown, hashOf, type Revision, revisionAt } from "./revision.js";
import type { Amendment, WorkerRecord, WorkerStore } from "./runner/worker-store.js";
import { emptyBook } from "./windows/empty-book.js";
import { Timetable } from "./windows/timetable.js";
import type { BookPosition } from "./windows/window-book.js";
import { revisionsOf, type Worker } from "./worker-schema.js";

export interface RegisteredWorker {
  readonly worker: Worker;
  /** Oldest first. */
  readonly revisions: readonly Revision[];
  /** How far its windows were known when it was registered. */
  readonly position: BookPosition;
}

export interface Registrar {
  readonly network: string;
  readonly store: WorkerStore;
  readonly history: LedgerHistory;
  readonly specs: Pick<SpecRegistry, "refresh">;
  /** The account of the daemon's key, if it has one. */
  readonly operator: string | undefined;
  readonly logger: Logger;
}

/** A stored revision lacks the program's `buildArgs`, and gets it back if the source is still the same. */
export function withBuilder(revisions: readonly Revision[], { buildArgs }: Worker): readonly Revision[] {
  const builderHash = buildArgs && hashOf(String(buildArgs));
  return revisions.map((revision) =>
    builderHash && revision.builderHash === builderHash ? { ...revision, buildArgs } : revision,
  );
}

/** Imports each contract's spec afresh, once. */
export async function checkContext(
  { history, specs }: Pick<Registrar, "history" | "specs">,
  tip: LedgerStamp,
  signal?: AbortSignal,
): Promise<CheckContext> {
  const imported = new Map<string, Promise<Spec>>();
  const specOf = (contractId: string) => {
    const spec = imported.get(contractId) ?? specs.refresh(contractId, { signal });
    imported.set(contractId, spec);
    return spec;
  };
  return { networkPassphrase: await history.networkPassphrase(signal), tip, specOf };
}

/** Whether the worker says what its stored revision says, leaving aside the types that were filled in. */
export function isUnedited(worker: Worker, last: Revision): boolean {
  const untyped = (terms: CheckedTerms) => {
    const trigger = { ...terms.trigger, spec: undefined };
    const builder = last.builderHash ? terms : { buildArgs: undefined };
    return createRevision(worker.id, { ...terms, ...builder, trigger, spec: undefined, activeFrom: 1 }).hash;
  };
  return untyped(worker) === untyped(last);
}

async function termsOf(worker: Worker, last: Revision | undefined, context: CheckContext, logger: Logger) {
  try {
    return await checkTerms(worker, context);
  } catch (cause) {
    const message = `Worker ${worker.id}: ${messageOf(cause)}`;
    if (cause instanceof SiderealError && cause.retryable) throw cause;
    // A contract that was upgraded or has expired under one worker must not keep the others from starting.
    if (last && isUnedited(worker, last)) {
      logger.warn({ workerId: worker.id }, message);
      return last;
    }
    throw new InputError("invalid_worker", message, {
      hint: cause instanceof SiderealError ? cause.hint : undefined,
      cause,
    });
  }
}

/** Checks workers and stores their new revisions, all or none. A worker that is left out keeps its revision open. */
export async function registerWorkers(
  registrar: Registrar,
  workers: readonly Worker[],
  tip: LedgerStamp,
  signal?: AbortSignal,
): Promise<RegisteredWorker[]> {
  const { network, store, history, logger } = registrar;
  checkTogether(workers, registrar.operator);
  const context = await checkContext(registrar, tip, signal);
  const records = new Map((await store.workers(network)).map((record) => [record.workerId, record]));
  const starts = new Map<number, BookPosition>();
  const amendments = new Map<string, Amendment>();

  for (const [index, worker] of workers.entries()) {
    // Checking thousands of workers takes seconds, in which windows still come due.
    if (index % 100 === 99) await nextTurn();
    const known = records.get(worker.id);
    const runs = worker.role === "run";
    if (known?.owned && !runs) continue;
    const terms = worker.revisions ? undefined : await termsOf(worker, known?.revisions.at(-1), context, logger);
    if (!terms) await Timetable.of(revisionsOf(worker));
    const revise = (stored: WorkerRecord | undefined, now: number) => {
      if (stored?.owned && !runs) return stored.revisions;
      const revisions = stored?.revisions ?? [];
      return terms ? withEdit(revisions, worker, terms, now) : withPublished(revisions, revisionsOf(worker), now);
    };
    const revised = revise(known, tip.sequence);
    if (known && known.owned === runs && hashOf(revised) === hashOf(known.revisions)) continue;

    const from = Math.min(revised[0]?.activeFrom ?? Infinity, tip.sequence + 1);
    let position = known?.position ?? starts.get(from);
    if (!position) {
      const through = from > tip.sequence ? tip : (await emptyBook(history, from, signal)).through;
      position = { through: { sequence: through.sequence, closeTime: through.closeTime } };
      starts.set(from, position);
    }
    const first = position.through.sequence + 1;
    const cutOff = !known && first > from;
    if (cutOff) {
      const message = `Worker ${worker.id} starts at ledger ${from} and the history at ${first}: no earlier window is fired`;
      logger.warn({ workerId: worker.id }, message);
    }
    // Nothing says when a cooldown that is already running will end.
    const start = cutOff && hasCooldown(revisionAt(revised, first)) ? { ...position, blind: true } : position;
    amendments.set(worker.id, (stored, reached) => ({
      owned: runs || (stored?.owned ?? false),
      revisions: revise(stored, Math.max(tip.sequence, reached)),
      position: stored?.position ?? start,
    }));
  }

  if (amendments.size > 0)
    for (const record of await store.amend(network, amendments)) records.set(record.workerId, record);
  return workers.flatMap((worker) => {
    const record = records.get(worker.id);
    return record ? [{ worker, revisions: withBuilder(record.revisions, worker), position: record.position }] : [];
  });
}
