import { breathe } from "../../base/breathe.js";
import { InputError, messageOf, SiderealError } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";
import type { LedgerHistory } from "../../chain/ledger/history.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { Spec } from "../../decode/specs/spec.js";
import type { SpecTracker } from "../../decode/specs/spec-tracker.js";
import { assetArgument } from "../guards/oracle.js";
import type { CheckContext } from "../triggers/trigger-kind.js";
import { emptyBook } from "../windows/empty-book.js";
import { recentTriggers } from "../windows/event-windows.js";
import type { BookPosition } from "../windows/position.js";
import { Timetable } from "../windows/timetable.js";
import type { Amendment, WorkerRecord, WorkerStore } from "../worker-store.js";
import { withEdit, withPublished } from "./amend-revisions.js";
import { type CheckedTerms, checkTerms, sampleArgs } from "./check-worker.js";
import { type Origin, setsTerms } from "./ownership.js";
import { createRevision, firstDifference, hasCooldown, hashOf, type Revision, revisionAt } from "./revision.js";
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
  readonly specs: Pick<SpecTracker, "refresh">;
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

/** An edit that can still be refused must also give a call, and questions for its oracles, that can be encoded. */
async function checkProposed(worker: Worker, context: CheckContext): Promise<CheckedTerms> {
  const { id, revisions, guards } = worker;
  const published = revisions?.at(-1);
  if (published) await sampleArgs(id, published, context.tip);
  for (const { asset } of guards ? [guards.primary, guards.secondary] : []) assetArgument(asset);
  return published ?? checkTerms(worker, context);
}

async function termsOf(
  worker: Worker,
  checking: Promise<CheckedTerms>,
  fallback: Revision | undefined,
  logger: Logger,
) {
  try {
    return await checking;
  } catch (cause) {
    const message = `Worker ${worker.id}: ${messageOf(cause)}`;
    if (cause instanceof SiderealError && cause.retryable) throw cause;
    // A contract that was upgraded or has expired under one worker must not keep the others from starting.
    if (fallback && isUnedited(worker, fallback)) {
      logger.warn({ workerId: worker.id }, message);
      return fallback;
    }
    throw new InputError("invalid_worker", message, {
      hint: cause instanceof SiderealError ? cause.hint : undefined,
      cause,
    });
  }
}

/** The runner and the decoder take all workers at once, so a revision that they would refuse must be found here. */
async function compile(revisions: readonly Revision[], { tip, networkPassphrase }: CheckContext): Promise<void> {
  const events = await recentTriggers([await Timetable.of(revisions)], tip.sequence);
  if (events.subscriptions.length > 0) await events.finder(networkPassphrase);
}

/** What registering a worker would do. */
export interface Registration {
  /** As they would be if it were stored now. */
  readonly revisions: readonly Revision[];
  /** Undefined if the store has it as it is. */
  readonly amendment?: Amendment;
}

/**
 * Gives the function that checks a worker against the chain and the network's stored workers. It stores nothing, and
 * what it accepts needs no further check. With `isProposed`, a worker gets no credit for having been accepted before.
 */
export async function registrationPlanner(
  registrar: Registrar,
  records: ReadonlyMap<string, WorkerRecord>,
  tip: LedgerStamp,
  signal?: AbortSignal,
): Promise<(worker: Worker, origin?: Origin, isProposed?: boolean) => Promise<Registration>> {
  const { store, history, operator, logger } = registrar;
  const context = await checkContext(registrar, tip, signal);
  const authority = { operator, running: await store.runningOperators(registrar.network) };
  const starts = new Map<number, BookPosition>();

  const startOf = async ({ id }: Worker, revisions: readonly Revision[]): Promise<BookPosition> => {
    const from = Math.min(revisions[0]?.activeFrom ?? Infinity, tip.sequence + 1);
    let position = starts.get(from);
    if (!position) {
      const through = from > tip.sequence ? tip : (await emptyBook(history, from, signal)).through;
      position = { through: { sequence: through.sequence, closeTime: through.closeTime } };
      starts.set(from, position);
    }
    const first = position.through.sequence + 1;
    if (first <= from) return position;
    const message = `Worker ${id} starts at ledger ${from} and the history at ${first}: no earlier window is fired`;
    logger.warn({ workerId: id }, message);
    // Nothing says when a cooldown that is already running will end.
    return hasCooldown(revisionAt(revisions, first)) ? { ...position, blind: true } : position;
  };

  return async (worker, origin, isProposed) => {
    // Checking thousands of workers takes seconds, in which windows still come due.
    await breathe();
    const known = records.get(worker.id);
    const proposed = isProposed ? await termsOf(worker, checkProposed(worker, context), undefined, logger) : undefined;
    if (known && !setsTerms(worker, known, authority, origin)) {
      await compile(known.revisions, context);
      return { revisions: known.revisions };
    }
    const terms = worker.revisions
      ? undefined
      : (proposed ?? (await termsOf(worker, checkTerms(worker, context), known?.revisions.at(-1), logger)));
    const revise = (stored: WorkerRecord | undefined, now: number) => {
      const revisions = stored?.revisions ?? [];
      if (terms) return withEdit(revisions, worker, terms, now);
      return withPublished(origin?.isAnchored ? [] : revisions, revisionsOf(worker), now);
    };
    const owned = worker.role === "run";
    const revisions = revise(known, tip.sequence);
    await compile(withBuilder(revisions, worker), context);
    if (known?.owned === owned && hashOf(revisions) === hashOf(known.revisions)) return { revisions };

    const start = known?.position ?? (await startOf(worker, revisions));
    // Another operator's edit is heard of only after it has taken effect.
    const changedFrom = known && !terms ? firstDifference(known.revisions, revisions) : Infinity;
    const before = changedFrom <= tip.sequence ? (await emptyBook(history, changedFrom, signal)).through : undefined;
    const amendment: Amendment = (stored, reached, running) => {
      // Another daemon may have taken the worker on since it was read.
      if (stored && !setsTerms(worker, stored, { operator, running }, origin)) return stored;
      const revised = revise(stored, Math.max(tip.sequence, reached));
      const isLate = stored && !terms && firstDifference(stored.revisions, revised) <= reached;
      const reopenAfter = isLate ? (before ?? { sequence: tip.sequence, closeTime: tip.closeTime }) : undefined;
      return { owned, revisions: revised, position: stored?.position ?? start, reopenAfter };
    };
    return { revisions, amendment };
  };
}

export async function recordsById(store: WorkerStore, network: string): Promise<Map<string, WorkerRecord>> {
  return new Map((await store.workers(network)).map((record) => [record.workerId, record]));
}

/** Pairs workers with what the store has of them. */
export function asRegistered(
  workers: readonly Worker[],
  records: ReadonlyMap<string, WorkerRecord>,
): RegisteredWorker[] {
  return workers.flatMap((worker) => {
    const record = records.get(worker.id);
    return record ? [{ worker, revisions: withBuilder(record.revisions, worker), position: record.position }] : [];
  });
}
