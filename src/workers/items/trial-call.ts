import { SiderealError } from "../../base/errors.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { type CheckedTerms, sampleArgs } from "../definition/check-worker.js";
import { createRevision, type Revision } from "../definition/revision.js";
import { kindOf } from "../triggers/kinds.js";
import type { Cause, CheckContext, Polled } from "../triggers/trigger-kind.js";
import { Timetable } from "../windows/timetable.js";

/** The arguments with which to try a worker's call now, or why it cannot be tried. */
export type Trial = { readonly warning?: string } & (
  | { readonly encodedArgs: string[] }
  | { readonly status: "not-simulated" | "failed"; readonly reason: string }
);

const UNKNOWN = { status: "not-simulated", reason: "Its arguments are known only when a window opens" } as const;

function firstCause({ causes, listing }: Polled, ledger: Cause["ledger"]): Cause | undefined {
  if (!listing) return causes[0];
  const [first] = listing.items;
  return first && { ledger, key: first[0], read: { result: listing.result, item: first[1] } };
}

async function trialOf(revision: Revision, polled: Polled, { tip }: CheckContext): Promise<Trial> {
  const cause = firstCause(polled, tip);
  const warning = polled.listing?.problem;
  if (!cause && polled.listing) return { status: "not-simulated", reason: "Its list has no item now", warning };
  if (!cause || (revision.builderHash && !revision.buildArgs)) return { ...UNKNOWN, warning };
  const { args, problem } = (await Timetable.of([revision])).window(revision, cause);
  if (problem === undefined) return { encodedArgs: [...args], warning };
  return { status: "failed", reason: `Cannot build the arguments: ${problem}`, warning };
}

/** Makes a polled trigger's read-only call, and gives the call of the first window that it would open. */
export async function trialCall(
  workerId: string,
  terms: CheckedTerms,
  context: CheckContext,
  { client, signal }: { client: SorobanRpcClient; signal?: AbortSignal },
): Promise<Trial> {
  const { trigger, operator } = terms;
  const kind = kindOf(trigger);
  const encodedArgs = await sampleArgs(workerId, terms, context.tip);
  const poll = await kind.poller?.(trigger, (contractId) => context.specOf(contractId));
  if (!poll) return encodedArgs ? { encodedArgs } : UNKNOWN;
  try {
    const past = { lastCallLedger: undefined, clearedLedger: 0, hasUnsettled: false };
    const polled = await poll({ client, operator, ledger: context.tip, ...past, signal });
    if (encodedArgs && !polled.listing) return { encodedArgs };
    return await trialOf(createRevision(workerId, { ...terms, activeFrom: 1 }), polled, context);
  } catch (error) {
    if (!(error instanceof SiderealError) || error.retryable) throw error;
    // A call that needs nothing of the result can still be tried.
    if (encodedArgs && kind.sample) return { encodedArgs, warning: error.message };
    return { status: "failed", reason: error.message };
  }
}
