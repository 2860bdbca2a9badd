import pLimit from "p-limit";
import { messageOf } from "../../../base/errors.js";
import { traceCalls } from "../../../chain/ledger/calls/call-trace.js";
import { contractRunOf, instancesInFootprint } from "../../../chain/ledger/calls/contract-run.js";
import type { TransactionView } from "../../../chain/ledger/views.js";
import { addressAt } from "../../../chain/xdr/address.js";
import { XdrError } from "../../../chain/xdr/walk.js";
import { contractOf } from "../../../decode/calls/error-names.js";
import { type EntryClient, importSpec } from "../../../decode/specs/imports/import-spec.js";
import { loadSpec, type SpecSource } from "../../../decode/specs/load-spec.js";
import { withImported } from "../../../decode/specs/protocols/protocol-spec.js";
import type { Spec } from "../../../decode/specs/spec.js";
import { importedContracts } from "../../../watch/monitors/subscribe.js";
import { resolveSpec } from "../../../watch/scan/scan-selection.js";
import { counted, say } from "../output/say.js";
import type { FoundTransaction } from "./find-transaction.js";

const MAX_IMPORTS = 32;
const IMPORTS_AT_ONCE = 8;
const IMPORT_SECONDS = 20;

export interface TransactionSpecs {
  readonly specs: readonly Spec[];
  readonly contractSpecs: ReadonlyMap<string, Spec>;
}

interface GivenSpecs {
  readonly sources: readonly SpecSource[] | undefined;
  readonly specs: readonly Spec[];
}

/** Loads what `--spec` names, so that a mistake in it shows before a long search. */
export async function givenSpecs(names: readonly string[] | undefined): Promise<GivenSpecs> {
  const sources = names && (await Promise.all(names.map(resolveSpec)));
  return { sources, specs: await Promise.all((sources ?? []).map(loadSpec)) };
}

/** The contracts that ran. The one that raised the error comes first, and then the others as they were called. */
function contractsIn(transaction: TransactionView): string[] {
  const found: string[] = [];
  try {
    const run = contractRunOf(transaction.envelope);
    if (!run) return [];
    const idAt = (at: number) => addressAt("contract", run.operation.bytes, at);
    if (run.callee) found.push(idAt(run.callee.contractAt));
    const { calls, error, isRecorded } = traceCalls(transaction);
    if (error?.raisedIn) found.unshift(contractOf(error.raisedIn));
    for (const call of calls) found.push(contractOf(call));
    // Without diagnostics, only the footprint shows which other contracts may have emitted its events.
    if (!isRecorded) for (const at of instancesInFootprint(run)) found.push(idAt(at));
  } catch (error) {
    // The record says what cannot be read.
    if (!(error instanceof XdrError)) throw error;
  }
  return [...new Set(found)];
}

/** Whatever goes wrong with one contract's spec leaves that contract raw, and the transaction is shown all the same. */
async function importSome(client: EntryClient, contractIds: readonly string[]): Promise<Map<string, Spec>> {
  const signal = AbortSignal.timeout(IMPORT_SECONDS * 1000);
  const outcomes = await pLimit(IMPORTS_AT_ONCE).map(contractIds.slice(0, MAX_IMPORTS), async (id) => {
    try {
      return { id, spec: (await importSpec(client, id, signal)).spec };
    } catch (error) {
      return { id, failure: signal.aborted ? `The imports took more than ${IMPORT_SECONDS} s` : messageOf(error) };
    }
  });
  const imported = new Map(outcomes.flatMap(({ id, spec }) => (spec ? [[id, spec] as const] : [])));
  const lacking = contractIds.length - imported.size;
  const reason = outcomes.find(({ failure }) => failure)?.failure ?? `At most ${MAX_IMPORTS} specs are imported`;
  if (lacking > 0)
    say(`warning: No spec was imported for ${lacking} of ${counted(contractIds.length, "contract")}. ${reason}`);
  return imported;
}

/** As in a scan, a spec file takes the place of imports, and a ready spec adds to them. */
export async function specsFor(
  { transaction }: FoundTransaction,
  { sources, specs }: GivenSpecs,
  client: EntryClient | undefined,
): Promise<TransactionSpecs> {
  const wanted = client
    ? importedContracts({ spec: sources, select: { addresses: contractsIn(transaction) } }, {})
    : [];
  const contractSpecs = client ? await importSome(client, wanted) : new Map<string, Spec>();
  return { specs: specs.map((spec) => withImported(spec, contractSpecs)), contractSpecs };
}
