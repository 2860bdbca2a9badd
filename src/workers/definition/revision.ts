import { createHash } from "node:crypto";
import type { CallTarget } from "../../chain/ledger/calls/call-finder.js";
import type { SpecInput } from "../../decode/specs/spec-input.js";
import type { ArgsTemplate } from "../../decode/specs/values/call-schemas.js";
import type { ArgBuilder } from "../../submit/call-definition.js";
import type { Trigger } from "../triggers/kinds.js";
import { kindOf } from "../triggers/kinds.js";
import { scheduleOf } from "../triggers/time.js";

export const DEFAULT_LATENCY_BOUND_LEDGERS = 12;
export const DEFAULT_GRACE_LEDGERS = 12;

/** What a worker promised over a range of ledgers. Plain JSON, but for `buildArgs`. */
export interface Revision {
  readonly workerId: string;
  /** SHA-256 of all but `activeUntil`, which is written when the revision ends. */
  readonly hash: string;
  /** The revision holds the windows whose condition ledger, or event, is in this range. Both ends are inclusive. */
  readonly activeFrom: number;
  readonly activeUntil?: number;
  readonly operator: string;
  readonly targetContractId: string;
  readonly functionName: string;
  readonly args?: ArgsTemplate;
  /** Stands for a program's `buildArgs`, which cannot be stored: the SHA-256 of its source. */
  readonly builderHash?: string;
  readonly buildArgs?: ArgBuilder;
  /** The function's argument types. A function without arguments needs none. */
  readonly spec?: SpecInput;
  readonly trigger: Trigger;
  readonly latencyBoundLedgers: number;
  readonly graceLedgers: number;
  readonly catchUp: "fire-once" | "fire-all";
}

type Defaulted = "latencyBoundLedgers" | "graceLedgers" | "catchUp";
export type Terms = Omit<Revision, "workerId" | "hash" | Defaulted> & Partial<Pick<Revision, Defaulted>>;

/** SHA-256 of JSON with sorted keys. */
export function hashOf(value: unknown): string {
  const sorted = (_key: string, item: unknown) =>
    typeof item === "object" && item !== null && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item;
  return createHash("sha256").update(JSON.stringify(value, sorted)).digest("hex");
}

export function createRevision(workerId: string, terms: Terms): Revision {
  const hashed = {
    workerId,
    activeFrom: terms.activeFrom,
    operator: terms.operator,
    targetContractId: terms.targetContractId,
    functionName: terms.functionName,
    args: terms.args && Object.keys(terms.args).length > 0 ? terms.args : undefined,
    builderHash: terms.buildArgs ? hashOf(String(terms.buildArgs)) : terms.builderHash,
    trigger: terms.trigger,
    latencyBoundLedgers: terms.latencyBoundLedgers ?? DEFAULT_LATENCY_BOUND_LEDGERS,
    graceLedgers: terms.graceLedgers ?? DEFAULT_GRACE_LEDGERS,
    catchUp: terms.catchUp ?? "fire-once",
    spec: terms.spec,
  };
  return { hash: hashOf(hashed), ...hashed, activeUntil: terms.activeUntil, buildArgs: terms.buildArgs };
}

/** Whether a revision makes this very promise, whatever its range. */
export function hasTerms(revision: Revision, terms: Omit<Terms, "activeFrom">): boolean {
  return createRevision(revision.workerId, { ...terms, activeFrom: revision.activeFrom }).hash === revision.hash;
}

export function targetOf({
  targetContractId: contractId,
  functionName,
}: Pick<Revision, "targetContractId" | "functionName">): CallTarget {
  return { contractId, functionName };
}

export function revisionAt(revisions: readonly Revision[], ledger: number): Revision | undefined {
  return revisions.findLast(({ activeFrom, activeUntil = Infinity }) => activeFrom <= ledger && ledger <= activeUntil);
}

/** The same for two lists of revisions that make the same promises. */
export function rangesOf(revisions: readonly Revision[]): string {
  return revisions.map(({ hash, activeUntil }) => `${hash}-${activeUntil}`).join();
}

export type RevisionRange = Pick<Revision, "hash" | "activeFrom" | "activeUntil">;

/** The first ledger in which two lists of revisions promise different things; Infinity if there is none. */
export function firstDifference(a: readonly RevisionRange[], b: readonly RevisionRange[]): number {
  for (let index = 0; index < Math.max(a.length, b.length); index++) {
    const [one, other] = [a[index], b[index]];
    if (!one || one.hash !== other?.hash) return Math.min(one?.activeFrom ?? Infinity, other?.activeFrom ?? Infinity);
    if (one.activeUntil !== other.activeUntil) {
      return Math.min(one.activeUntil ?? Infinity, other.activeUntil ?? Infinity) + 1;
    }
  }
  return Infinity;
}

/** Whether a revision's windows count from the last call. */
export function hasCooldown(revision: Pick<Revision, "trigger"> | undefined): boolean {
  return scheduleOf(revision?.trigger)?.kind === "after-last";
}

/** Whether a revision opens no window while another is unsettled. */
export function isOneAtATime(revision: Pick<Revision, "trigger"> | undefined): boolean {
  return revision !== undefined && kindOf(revision.trigger).oneAtATime?.(revision.trigger) === true;
}

/** Whether events open a revision's windows. */
export function listens({ trigger }: Pick<Revision, "trigger">): boolean {
  return kindOf(trigger).subscription !== undefined;
}

/** Whether a revision's windows may wait for their time, or be cancelled. */
export function defers({ trigger }: Pick<Revision, "trigger">): boolean {
  return kindOf(trigger).defers?.(trigger) === true;
}

/** Why a published list of revisions cannot be believed, if it cannot. */
export function revisionProblem(
  workerId: string,
  revisions: readonly (Terms & { hash: string })[],
): string | undefined {
  let previousEnd = 0;
  for (const [index, terms] of revisions.entries()) {
    const name = `revision ${index + 1}`;
    if (createRevision(workerId, terms).hash !== terms.hash) return `${name} does not match its hash, so it was edited`;
    if (terms.activeFrom <= previousEnd) return `${name} starts before the one before it ends`;
    previousEnd = terms.activeUntil ?? Infinity;
    if (previousEnd < terms.activeFrom) return `${name} ends before it starts`;
  }
  return undefined;
}
