import { xdr } from "@stellar/stellar-sdk";
import { InputError } from "../../base/errors.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { compileExpression } from "../../decode/expressions/expression.js";
import { loadSpec } from "../../decode/specs/load-spec.js";
import { requireFunction } from "../../decode/specs/require-function.js";
import { functionSpec } from "../../decode/specs/smallest-spec.js";
import type { FunctionPlan } from "../../decode/specs/spec.js";
import type { ChainState } from "../../submit/call-definition.js";
import { refuseSecrets } from "../../submit/signers/secret-scan.js";
import { kindOf } from "../triggers/kinds.js";
import type { CheckContext } from "../triggers/trigger-kind.js";
import { windowIdOf } from "../windows/window.js";
import { leaderOf } from "./after.js";
import { argumentEncoder, compileArgs, expressionIn, runBuilder, variablesFor } from "./arguments.js";
import { createRevision, type Terms } from "./revision.js";
import type { Worker } from "./worker-schema.js";

/** A worker's promise with its types filled in, ready to be given a range. */
export type CheckedTerms = Omit<Terms, "activeFrom" | "activeUntil">;

/** What `buildArgs` would be given if the worker's next window opened in this ledger, as far as that can be known. */
export function stateAt({ id, trigger }: Pick<Worker, "id" | "trigger">, ledger: LedgerStamp): ChainState {
  const cause = kindOf(trigger).sample?.(trigger, ledger);
  const windowId = cause && windowIdOf(id, trigger, cause);
  return { ledgerSequence: ledger.sequence, closeTimeUnix: ledger.closeTime, windowId, dueMs: cause?.dueMs };
}

/** Runs `build` on the state of a window that opened in this ledger. Undefined if it wants a read-only call's result. */
function withSample<T>(worker: Pick<Worker, "id" | "trigger">, ledger: LedgerStamp, build: (state: ChainState) => T) {
  const state = stateAt(worker, ledger);
  let wantsResult = false;
  if ("result" in kindOf(worker.trigger).variables) {
    Object.defineProperty(state, "result", { enumerable: true, get: () => void (wantsResult = true) });
  }
  try {
    const built = build(state);
    return wantsResult ? undefined : built;
  } catch (error) {
    if (!wantsResult) throw error;
    return undefined;
  }
}

/** The arguments of a window that opened in this ledger. Undefined if they depend on its cause or on another program. */
export async function sampleArgs(workerId: string, terms: CheckedTerms, ledger: LedgerStamp) {
  const revision = createRevision(workerId, { ...terms, activeFrom: 1 });
  const { spec, trigger, builderHash, buildArgs } = revision;
  if (spec && (!kindOf(trigger).sample || (builderHash && !buildArgs))) return undefined;
  return withSample({ id: workerId, trigger }, ledger, await argumentEncoder(revision));
}

function expressionsIn(item: unknown): string[] {
  if (typeof item !== "object" || item === null) return [];
  const source = expressionIn(item);
  return source === undefined ? Object.values(item).flatMap(expressionsIn) : [source];
}

/** A worker's expressions compare values as they are, for every verifier, so a misspelt literal is never made good. */
async function assertWellSpelt({ args, trigger }: Worker, context: CheckContext): Promise<void> {
  const exact = await kindOf(trigger).shapes?.(trigger, (contractId) => context.specOf(contractId));
  const shapes = { ...variablesFor(trigger), ...exact };
  const [mistake] = expressionsIn(args).flatMap((source) => compileExpression(source, shapes).mistakes);
  if (mistake) throw new InputError("cannot_match", mistake);
}

/** Under `fire-once` one call settles every window that is due, and has the arguments of only one of their events. */
function assertNoEventIsLost({ args, trigger, catchUp }: Worker): void {
  if (catchUp !== "fire-once" || trigger.kind !== "event" || (trigger.dueAt ?? trigger.delayMs) === undefined) return;
  if (!expressionsIn(args).some((source) => compileExpression(source, variablesFor(trigger)).paths.has("event")))
    return;
  const loss =
    "Its arguments read the event, so under fire-once only one of the windows that are due would get its call";
  throw new InputError("invalid_worker", `${loss}. Write catchUp: fire-all`);
}

/** With no cause to try the expressions on, only the count, the names and the literals are checked. */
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

/** Checks a worker's function, arguments and trigger against the contracts' specs. */
export async function checkTerms(worker: Worker, context: CheckContext): Promise<CheckedTerms> {
  const { targetContractId, functionName } = worker;
  const target = await (worker.spec ? loadSpec(worker.spec) : context.specOf(targetContractId));
  const plan = requireFunction(target, targetContractId, functionName);
  const kind = kindOf(worker.trigger);
  const isOwn = worker.role !== "verify";
  const trigger = (await kind.check?.(worker.trigger, context, isOwn)) ?? worker.trigger;
  if (isOwn) await assertWellSpelt(worker, context);
  if (worker.role === "run") assertNoEventIsLost(worker);
  const terms = { ...worker, trigger, spec: functionSpec(target, functionName) };

  const encode = await argumentEncoder(createRevision(worker.id, { ...terms, activeFrom: 1 }));
  const tryArgs = (state: ChainState) => {
    // The encoder's errors quote the value that does not fit.
    if (worker.buildArgs) refuseSecrets(runBuilder(worker.buildArgs, state), "The list of arguments");
    return encode(state);
  };
  if (!kind.sample || !withSample(worker, context.tip, tryArgs)) checkLiterals(plan, worker);
  // Without parameters there is nothing to build, so anyone can verify even a program's worker.
  return plan.params.length > 0 ? terms : { ...terms, args: undefined, buildArgs: undefined, spec: undefined };
}

/** Checks what holds between a network's workers, and between them and the daemon's key. */
export function checkTogether(workers: readonly Worker[], operator: string | undefined): void {
  const refuse = (worker: Worker, problem: string, hint?: string) =>
    new InputError("invalid_worker", `Worker ${worker.id}: ${problem}`, { hint });
  const byId = new Map<string | undefined, Worker>();
  for (const worker of workers) {
    if (byId.has(worker.id)) throw refuse(worker, "another worker has the same id");
    byId.set(worker.id, worker);
    if (worker.role !== "run") continue;
    if (worker.revisions) throw refuse(worker, "revisions belong to a published worker, which has role: verify");
    if (worker.operator === operator) continue;
    const key = operator
      ? `the key is ${operator}`
      : "there is no key: set SIDEREAL_OPERATOR_SECRET, or give its network a signer";
    throw refuse(
      worker,
      `its operator is ${worker.operator}, and ${key}`,
      "Start with that operator's key. To only verify the worker, give it role: verify.",
    );
  }
  for (const worker of workers) {
    const line = new Set<Worker>();
    for (let next: Worker | undefined = worker; next?.after !== undefined; next = byId.get(leaderOf(next))) {
      // Another operator's worker may wait for one that is not listed here.
      if (!byId.has(leaderOf(next)) && next.role === "run")
        throw refuse(next, `after names ${leaderOf(next)}, which is not a worker on this network`);
      if (line.has(next)) throw refuse(next, "after leads back to this worker");
      line.add(next);
    }
  }
}
