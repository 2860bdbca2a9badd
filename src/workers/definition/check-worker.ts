import { xdr } from "@stellar/stellar-sdk";
import { InputError, SiderealError } from "../../base/errors.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { assertCanMatch, createDecoder } from "../../decode/decoder.js";
import { compileExpression } from "../../decode/expressions/expression.js";
import { callable } from "../../decode/specs/asset-spec.js";
import { loadSpec } from "../../decode/specs/load-spec.js";
import { eventSpec, functionSpec } from "../../decode/specs/smallest-spec.js";
import type { FunctionPlan, Shape, Spec } from "../../decode/specs/spec.js";
import { refuseSecrets } from "../../submit/signers/secret-scan.js";
import { compileCondition } from "../triggers/computation.js";
import { assertFirstTopic, eventSubscription } from "../triggers/event.js";
import { nextDue } from "../triggers/schedule.js";
import { windowIdOf } from "../windows/window.js";
import { argumentEncoder, compileArgs, expressionIn, requireFunction, variablesFor } from "./arguments.js";
import type { ChainState, EventTrigger } from "./definition.js";
import { createRevision, type Terms } from "./revision.js";
import type { Worker } from "./worker-schema.js";

export interface CheckContext {
  readonly networkPassphrase: string;
  readonly tip: LedgerStamp;
  specOf(contractId: string): Promise<Spec>;
}

/** A worker's promise with its types filled in, ready to be given a range. */
export type CheckedTerms = Omit<Terms, "activeFrom" | "activeUntil">;

/** What `buildArgs` would be given if the worker's next time or computation window opened in this ledger. */
export function stateAt({ id, trigger }: Pick<Worker, "id" | "trigger">, ledger: LedgerStamp): ChainState {
  const nowMs = ledger.closeTime * 1000;
  const schedule = trigger.kind === "time" ? trigger.schedule : undefined;
  const dueMs = schedule && (schedule.kind === "after-last" ? nowMs : (nextDue(schedule, nowMs) ?? nowMs));
  const windowId = windowIdOf(id, { ledger, dueMs });
  return { ledgerSequence: ledger.sequence, closeTimeUnix: ledger.closeTime, windowId, dueMs };
}

function expressionsIn(item: unknown): string[] {
  if (typeof item !== "object" || item === null) return [];
  const source = expressionIn(item);
  return source === undefined ? Object.values(item).flatMap(expressionsIn) : [source];
}

/** A worker's expressions compare values as they are, for every verifier, so a misspelt literal is never made good. */
function assertWellSpelt(sources: readonly string[], variables: Record<string, Shape>): void {
  const [mistake] = sources.flatMap((source) => compileExpression(source, variables).mistakes);
  if (mistake) throw new InputError("cannot_match", mistake);
}

/** There is no event to try the expressions on, so only the count, the names and the literals are checked. */
function checkLiterals(plan: FunctionPlan, { args = [], buildArgs, trigger }: Worker): void {
  if (buildArgs) return;
  compileArgs(args, trigger);
  if (expressionIn(args) !== undefined) return;
  const entries = Object.entries(args).map(([key, item]) => [
    key,
    expressionsIn(item).length > 0 ? xdr.ScVal.scvVoid() : item,
  ]);
  plan.encode(Array.isArray(args) ? entries.map(([, item]) => item) : Object.fromEntries(entries));
}

async function typedTrigger(trigger: EventTrigger, context: CheckContext, isOwn: boolean): Promise<EventTrigger> {
  const declared = trigger.spec
    ? await loadSpec(trigger.spec)
    : await context.specOf(trigger.contractId).catch((error: unknown) => {
        if (!(error instanceof SiderealError && error.code === "no_spec")) throw error;
      });
  if (isOwn && declared) assertFirstTopic(trigger.eventTopic, declared);
  // Most contracts do not declare their events, which are then read raw.
  const typed =
    declared && (trigger.spec || callable(declared)?.events.some(({ name }) => name === trigger.eventTopic));
  const result = typed ? { ...trigger, spec: eventSpec(declared, trigger.eventTopic) } : trigger;
  const decoder = await createDecoder([await eventSubscription("trigger", result)], context);
  if (isOwn) assertCanMatch(decoder);
  return result;
}

/** Checks a worker's function, arguments and trigger against the contracts' specs. */
export async function checkTerms(worker: Worker, context: CheckContext): Promise<CheckedTerms> {
  const { targetContractId, functionName } = worker;
  const target = await (worker.spec ? loadSpec(worker.spec) : context.specOf(targetContractId));
  const plan = requireFunction(target, targetContractId, functionName);
  let { trigger } = worker;
  // Another operator's worker is verified on the terms that it really has, however they are spelt.
  const isOwn = worker.role !== "verify";
  if (trigger.kind === "computation") {
    const spec = await context.specOf(trigger.contractId);
    compileCondition(trigger, spec);
    const { result } = requireFunction(spec, trigger.contractId, trigger.functionName);
    if (isOwn) assertWellSpelt([trigger.when], { result: result.shape });
  }
  if (trigger.kind === "event") trigger = await typedTrigger(trigger, context, isOwn);
  if (isOwn) assertWellSpelt(expressionsIn(worker.args), variablesFor(trigger));
  const terms = { ...worker, trigger, spec: functionSpec(target, functionName) };

  if (trigger.kind === "event") checkLiterals(plan, worker);
  else {
    const state = stateAt(worker, context.tip);
    // The encoder's errors quote the value that does not fit.
    if (worker.buildArgs) refuseSecrets(worker.buildArgs(state), "The list of arguments");
    (await argumentEncoder(createRevision(worker.id, { ...terms, activeFrom: 1 })))(state);
  }
  // Without parameters there is nothing to build, so anyone can verify even a program's worker.
  return plan.params.length > 0 ? terms : { ...terms, args: undefined, buildArgs: undefined, spec: undefined };
}

/** Checks what holds between a network's workers, and between them and the daemon's key. */
export function checkTogether(workers: readonly Worker[], operator: string | undefined): void {
  const refuse = (worker: Worker, problem: string, hint?: string) =>
    new InputError("invalid_worker", `Worker ${worker.id}: ${problem}`, { hint });
  const byId = new Map<string, Worker>();
  for (const worker of workers) {
    if (byId.has(worker.id)) throw refuse(worker, "another worker has the same id");
    byId.set(worker.id, worker);
    if (worker.role !== "run") continue;
    if (worker.revisions) throw refuse(worker, "revisions belong to a published worker, which has role: verify");
    if (worker.operator === operator) continue;
    const key = operator ? `the key is ${operator}` : "there is no key: set SIDEREAL_OPERATOR_SECRET";
    throw refuse(
      worker,
      `its operator is ${worker.operator}, and ${key}`,
      "Give another operator's worker role: verify.",
    );
  }
  for (const worker of workers) {
    const line = new Set<Worker>();
    for (let next: Worker | undefined = worker; next?.after !== undefined; next = byId.get(next.after)) {
      if (!byId.has(next.after)) throw refuse(next, `after names ${next.after}, which is not a worker on this network`);
      if (line.has(next)) throw refuse(next, "after leads back to this worker");
      line.add(next);
    }
  }
}
